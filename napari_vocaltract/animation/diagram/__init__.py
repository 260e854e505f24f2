"""The filled midsagittal drawing of a model."""
