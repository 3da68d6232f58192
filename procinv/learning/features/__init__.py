"""What may be known at an event, as arrays that every learner shares."""
