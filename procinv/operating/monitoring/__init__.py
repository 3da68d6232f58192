"""A run held against newer cases."""
