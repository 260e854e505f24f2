"""Head alignment and shape models."""
