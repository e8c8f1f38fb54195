"""Getting a sandbox's packages onto this machine: resolving, fetching, building, and editing its files."""
