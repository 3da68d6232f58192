"""Next-activity prediction that tells which attributes are spurious."""
