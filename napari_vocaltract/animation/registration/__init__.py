"""Placing a session's coils in a model, and their points on its curves."""
