"""A forecast's error in a form that can be compared between files, however many cases are open.

Only events that lie at least a horizon before the export count, and a duration is capped at that
horizon. So the answer is known for the slow cases too.
"""

from collections.abc import Sequence

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import sample_of
from procinv.core.options.training import TrainOptions
from procinv.learning.evaluation.scores import ErrorLevel
from procinv.learning.evaluation.scoring import clustered_margin
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.censoring import days_followed, days_until

_MOST_EVENTS = 20_000
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
_FEWEST_CASES = 10
MOST_UNDECIDED = 0.1
"""Beyond this share of answers still to come, those that have come are of the quick cases."""


def horizons_for(examples: Examples) -> list[float]:
    """From what most events outlast to what hardly any does. Without times, there is no wait."""
    log = examples.log
    days = days_until(log, log.offsets[1:][log.case_of_event] - 1)
    if not (days > 0).any():
        return [0.0]
    return sorted({float(f"{value:.2g}") for value in np.quantile(days[days > 0], _QUANTILES)})


def error_levels(
    predictor: Predictor,
    name: str,
    examples: Examples,
    options: TrainOptions,
    horizons: Sequence[float],
) -> tuple[ErrorLevel, ...]:
    """At each horizon where enough cases show the answer."""
    chosen = sample_of(examples.log.lengths, _MOST_EVENTS, np.random.default_rng(0))
    target, cases = predictor.targets[name].target, examples.log.case_of_event
    asked = target.evaluation_mask(examples) & examples.in_windows(options.prefix, options.windows)
    events = np.flatnonzero(asked & np.isin(cases, chosen))
    if not len(events):
        return ()
    truth = target.truth(examples)
    head = predictor.targets[name].head
    chances = predictor.chances(predictor.features(examples), events, name)
    said, came = head.said_and_came(chances, truth, events)
    # That a stalled case has ended is a guess.
    decided = truth.usable[events] & ~examples.stalled[cases[events]]
    followed, clusters = (
        np.nan_to_num(days_followed(examples.log)),
        examples.clusters[cases[events]],
    )
    levels = []
    for horizon in horizons:
        due = followed[events] >= horizon
        rows = due & decided
        count = len(np.unique(clusters[rows]))
        if count < _FEWEST_CASES or rows.sum() < (1 - MOST_UNDECIDED) * due.sum():
            continue
        capped = truth.censored is not None
        cap = horizon if capped else np.inf
        ours, theirs = said[rows].clip(max=cap), came[rows].clip(max=cap)
        errors = ours - theirs
        levels.append(
            ErrorLevel(
                horizon,
                capped,
                count,
                error=float(np.abs(errors).mean()),
                margin=clustered_margin(np.abs(errors), clusters[rows]),
                said=float(ours.mean()),
                came=float(theirs.mean()),
                bias_margin=clustered_margin(errors, clusters[rows]),
            )
        )
    return tuple(levels)
