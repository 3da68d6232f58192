"""The commands, by the sections of `procinv --help`. Imports are late: that needs no pandas."""
