"""Driving a shape model with coil recordings or ultrasound."""
