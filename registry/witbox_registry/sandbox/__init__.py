"""Sandboxes as files: sandbox.toml says what is wanted, sandbox.lock pins it, and a plan is both, checked."""
