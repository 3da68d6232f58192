"""Grids of independent training runs, on local processes or a cluster, that can be resumed."""
