"""An index: publishing to it, its storage, its server and its web pages."""
