"""The `procinv` command: a file a command, each of which parses, calls and renders."""
