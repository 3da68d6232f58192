"""Each kind of target as a choice among classes, which is all that a learner has to learn."""
