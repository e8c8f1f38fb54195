"""Exchanging objects and refs with other repositories."""
