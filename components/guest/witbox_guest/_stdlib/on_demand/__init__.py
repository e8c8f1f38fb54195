"""Adapters that are loaded only when a program needs them. The build keeps their source."""
