"""The commands that show a file's bytes."""
