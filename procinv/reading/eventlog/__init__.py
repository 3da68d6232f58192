"""Columns become an event log: its clock, order, lifecycle and attributes."""
