"""Attracting curves to pictures."""
