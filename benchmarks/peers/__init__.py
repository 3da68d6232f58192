"""Other predictors, run on the splits that procinv gets."""
