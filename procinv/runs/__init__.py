"""Train, store, load, score and watch a model."""
