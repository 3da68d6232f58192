"""A verdict for each attribute, with its evidence."""
