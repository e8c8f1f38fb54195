"""What guests import from the host: a file for each interface."""
