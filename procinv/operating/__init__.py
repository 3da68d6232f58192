"""A trained run at work on the cases that are running."""
