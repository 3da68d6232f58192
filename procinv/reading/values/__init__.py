"""Numbers, dates and zones, as people and programs write them."""
