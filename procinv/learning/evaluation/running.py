"""The accuracy to expect on running cases, whose hindsight fields are not yet filled in."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from procinv.core.examples import Examples
from procinv.core.options.training import TrainOptions
from procinv.core.point_in_time import log_as_of
from procinv.core.verdicts import Audit, Finding
from procinv.learning.evaluation.scores import RunningScore
from procinv.learning.evaluation.scoring import (
    Results,
    results_of,
    scorable,
    scored_sample,
    true_labels,
)
from procinv.learning.learners.predictor import Predictor

_MOST_EXAMPLES = 30_000


def score_running(
    predictor: Predictor, examples: Examples, options: TrainOptions, audit: Audit, accuracy: float
) -> RunningScore | None:
    """`accuracy` is that on `examples` as they are. None if no hindsight is found or in doubt."""
    suspects = [finding for finding in audit.attributes if finding.hindsight]
    if not suspects:
        return None
    sample = scored_sample(examples, options, _MOST_EXAMPLES)
    events, truth = np.flatnonzero(scorable(sample, options)), true_labels(predictor, sample)

    def results_with(put_back: Collection[Finding]) -> Results:
        found = {item.name: item.hindsight for item in put_back if item.hindsight}
        features = predictor.features(replace(sample, log=log_as_of(sample.log, written=found)))
        return results_of(predictor, features, events, truth)

    def loss(results: Results) -> float:
        return float((right.sum() - (results.predicted == truth[events]).sum()) / len(events))

    read = set(predictor.relies_on()).difference(predictor.encoder.known_after)
    exposed = [item for item in suspects if item.name in read]
    as_exported = results_with([])
    right = as_exported.predicted == truth[events]
    at_stake: dict[str, float] = {}
    for finding in exposed:
        if finding.name not in at_stake:
            group = [item for item in exposed if _go_together(finding, item)]
            at_stake |= dict.fromkeys((item.name for item in group), loss(results_with(group)))
    running = results_with(exposed) if exposed else as_exported
    # The loss comes from a sample, so that the figure is the held-out one where nothing is lost.
    return RunningScore(accuracy - loss(running), float(running.confidence.mean()), at_stake)


def _go_together(first: Finding, second: Finding) -> bool:
    related = first.family is not None and first.family == second.family
    return related or second.name in (first.name, *first.near_copies)
