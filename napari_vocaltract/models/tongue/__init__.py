"""Whole tongues from a few landmarks (Carreira-Perpiñán and others)."""
