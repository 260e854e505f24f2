"""What a phonetician measures on contours, in millimetres."""
