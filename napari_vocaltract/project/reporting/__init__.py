"""What a study measures and writes."""
