"""Change logs, in which each row sets one field of a case, as event logs."""
