"""Packages: naming, reading, building, signing, resolving, storing and fetching them."""
