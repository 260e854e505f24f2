"""Figures, films and stills."""
