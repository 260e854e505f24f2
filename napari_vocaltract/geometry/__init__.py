"""Curves, rigid movements and scales. Knows nothing of anatomy or files."""
