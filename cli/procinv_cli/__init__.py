"""The `procinv` command: each of its commands parses, calls the library and shows the result."""
