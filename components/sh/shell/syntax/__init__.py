"""Text to trees, and back. Nothing here runs anything."""
