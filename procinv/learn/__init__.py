"""The encoder, the network and the one training loop."""
