"""The study document: scans, tracings, results and their history, in one SQLite file."""
