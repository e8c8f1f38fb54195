"""What the standard commands share: options, error reporting, streams and patterns."""
