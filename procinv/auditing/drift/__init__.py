"""When the process changed, and how: change points in what the cases contain, by their start."""
