"""Features and targets in, a predictor out."""
