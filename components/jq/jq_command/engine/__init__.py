"""From a program to filters that run."""
