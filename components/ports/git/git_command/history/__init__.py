"""Naming, walking and printing commits."""
