"""JSON values: reading, writing, comparing and editing them."""
