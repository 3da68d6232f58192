"""Which columns make a table an event log: by what their values show, then by their headings."""
