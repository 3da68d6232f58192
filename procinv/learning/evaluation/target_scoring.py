"""How right a further forecast is, beside its baseline."""

from dataclasses import replace

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import sample_of
from procinv.core.options.training import TrainOptions
from procinv.learning.features.encoder import Features
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import TargetScore


def score_target(
    predictor: Predictor, name: str, examples: Examples, features: Features, options: TrainOptions
) -> TargetScore:
    target, cases = predictor.targets[name].target, examples.log.case_of_event
    truth = target.truth(examples)
    asked = target.evaluation_mask(examples) & examples.in_windows(options.prefix, options.windows)
    events, unscored = np.flatnonzero(asked & truth.known), int((asked & ~truth.known).sum())
    if not len(events):
        return TargetScore(examples=0, unscored=unscored)
    sampled = sample_of(np.bincount(cases[events]), target.most_scored, np.random.default_rng(0))
    events = events[np.isin(cases[events], sampled)]
    forecast = predictor.forecast(features, events, name)
    score = target.score(forecast, predictor.baseline(features, events, name), truth)
    return replace(score, unscored=unscored)
