"""A sandbox's files: a private folder plus mounts. All of the host's access to them goes through here."""
