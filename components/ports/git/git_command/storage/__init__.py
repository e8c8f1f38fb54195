"""What lives in the `.git` folder: objects, refs, the index and settings."""
