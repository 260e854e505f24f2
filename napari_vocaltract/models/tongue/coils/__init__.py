"""Adapting a tongue model to a speaker of whom there are only coil positions."""
