"""From prepared cases to forecasts: features, targets, learners, methods and their scores."""
