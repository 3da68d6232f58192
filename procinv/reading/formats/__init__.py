"""A parser for each format. Each hands on columns, without knowing what they mean."""
