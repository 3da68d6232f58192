"""What a user chooses when reading, preparing and training. Light enough for `--help`."""
