"""The types and options that every other package shares."""
