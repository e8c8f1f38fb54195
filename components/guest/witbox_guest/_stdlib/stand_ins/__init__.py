"""Modules that stand in for those of the same name, which WASI's build of CPython lacks.

Each does what can truly be done in a sandbox, and raises for the rest.
"""
