"""Comparing lines, files and trees, and printing the differences."""
