"""Driving a shape model with coil recordings."""
