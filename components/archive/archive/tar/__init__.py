"""`tar`, on the standard library's reading and writing of headers."""
