"""What attributes are worth to a model: the accuracy lost without them, or until they are known."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import sample_of
from procinv.core.options.training import TrainOptions
from procinv.core.point_in_time import log_as_of
from procinv.core.progress import Progress
from procinv.core.verdicts import Audit, Finding
from procinv.learning.evaluation.scores import Reliance, RunningScore
from procinv.learning.evaluation.scoring import Results, Scorer, clustered_margin, scorable
from procinv.learning.learners.predictor import Predictor

_MOST_EXAMPLES = 30_000
"""Each attribute takes a pass, so beyond this a seeded sample of the cases is scored."""


def measure_reliance(
    predictor: Predictor,
    examples: Examples,
    options: TrainOptions,
    names: Sequence[str],
    progress: Progress,
) -> dict[str, Reliance]:
    scorer = Scorer(predictor, _sample(examples, options), options)
    right, reliance = scorer.results().right.astype(np.float64), {}
    for done, name in enumerate(names, start=1):
        gain = right - scorer.results(hide=[name]).right
        worth, margin = float(gain.mean()), clustered_margin(gain, scorer.clusters)
        reliance[name] = Reliance(worth, (worth - margin, worth + margin))
        progress("Weighing attributes", done, len(names))
    return reliance


def score_running(
    predictor: Predictor, examples: Examples, options: TrainOptions, audit: Audit, accuracy: float
) -> RunningScore | None:
    """`accuracy` is that on `examples` as they are. None if no hindsight is found or in doubt."""
    suspects = [finding for finding in audit.attributes if finding.hindsight]
    if not suspects:
        return None
    sample = _sample(examples, options)

    def results_with(put_back: Collection[Finding]) -> Results:
        found = {item.name: item.hindsight for item in put_back if item.hindsight}
        then = replace(sample, log=log_as_of(sample.log, written=found))
        return Scorer(predictor, then, options).results()

    def loss(results: Results) -> float:
        return float(as_exported.right.mean() - results.right.mean())

    read = set(predictor.relies_on()).difference(predictor.encoder.known_after)
    exposed, as_exported = [item for item in suspects if item.name in read], results_with([])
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


def _sample(examples: Examples, options: TrainOptions) -> Examples:
    counts = np.bincount(examples.log.case_of_event, scorable(examples, options))
    cases = np.flatnonzero(counts)
    drawn = sample_of(counts[cases], _MOST_EXAMPLES, np.random.default_rng(0))
    return examples.take(cases[np.sort(drawn)])
