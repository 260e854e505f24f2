"""Driving the whole tract with the part of the tongue that ultrasound shows."""
