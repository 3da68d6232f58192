"""Empirical risk minimisation."""

from procinv.learning.methods.base import Method


class Erm(Method):
    """Every attribute is read, and the mean risk is lowered."""
