"""The seeded script that draws the synthetic speaker: `python -m sample_scans.generator`."""
