"""The working tree, and the rules that choose and convert its files."""
