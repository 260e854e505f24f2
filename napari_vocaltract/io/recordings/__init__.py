"""EMA and microbeam recordings."""
