"""The Kalman filters, and what they learn from a recording."""
