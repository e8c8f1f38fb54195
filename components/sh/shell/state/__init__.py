"""All that a shell remembers: variables, options, functions and descriptors."""
