"""The library for Python code that runs inside a sandbox."""
