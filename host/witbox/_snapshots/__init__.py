"""A sandbox's state in one SQLite file."""
