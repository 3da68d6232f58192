"""A file becomes an `EventLog` or `Examples`, normalised once."""
