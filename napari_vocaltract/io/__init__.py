"""Reading and writing: scans, tables, models, figures and films."""
