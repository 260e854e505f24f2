"""The commands, by job. Those on a project stand beside their twins on files."""
