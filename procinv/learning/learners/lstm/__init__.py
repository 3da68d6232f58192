"""The masked network and its one training loop."""
