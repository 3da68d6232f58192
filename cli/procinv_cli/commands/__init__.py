"""A file for each command: it parses, calls the library and shows the result."""
