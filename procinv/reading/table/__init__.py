"""A table's heading and footer, and which column has which role."""
