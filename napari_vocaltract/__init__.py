"""Trace the vocal tract in MRI and ultrasound, model it, and animate it with EMA."""
