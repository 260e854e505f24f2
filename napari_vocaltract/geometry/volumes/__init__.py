"""Planes through a volume, and finding its midline."""
