"""Findings as values, and pages made from them."""
