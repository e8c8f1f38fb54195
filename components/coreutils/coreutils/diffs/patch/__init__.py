"""`patch`: reading differences, and fitting them to files that may have changed since."""
