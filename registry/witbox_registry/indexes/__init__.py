"""Reading indexes: which there are, what is in them, and whether to believe it."""
