"""Head and probe alignment, the model of the whole tract, and the tongue models."""
