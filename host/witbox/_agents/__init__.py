"""A sandbox as a model sees it: a prompt, and a set of tools."""
