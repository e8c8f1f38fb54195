"""WIT: its types as Python values, and its text."""
