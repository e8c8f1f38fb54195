"""What the generated Python calls."""
