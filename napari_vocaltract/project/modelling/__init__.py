"""A study's alignments, palates and models, and what drives them."""
