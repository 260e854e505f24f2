"""The synthetic speaker's files, and the script that generates them."""
