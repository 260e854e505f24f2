"""The parts of the Animate page."""
