"""Open a file, unpack it within the limits, and turn its bytes into text."""
