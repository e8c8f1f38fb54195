"""Compiling words into functions that expand them."""
