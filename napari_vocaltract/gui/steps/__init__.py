"""The panel's pages, in the order of the work."""
