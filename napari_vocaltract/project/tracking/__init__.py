"""Snapping and tracking scans, on one machine or many, and reviewing the result."""
