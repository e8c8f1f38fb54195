"""Compiling commands into functions, and running them."""
