"""Three-way merges, and the operations that replay commits with them."""
