"""From a tree to Python source."""
