"""From awk source to a tree."""
