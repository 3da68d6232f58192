"""What can be forecast after an event: a file a target, and in `heads/` one for each kind."""
