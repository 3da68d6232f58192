"""How right a predictor is, and what each attribute is worth to it."""
