"""Predictions over HTTP. This needs the `server` extra."""
