"""What a descriptor points to: pipes, files, devices, and the two ends of a run."""
