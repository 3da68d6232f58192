"""Attributes that were written after the fact, found from the data."""
