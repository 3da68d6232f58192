"""What each attribute is worth to a model: the accuracy lost when it is hidden."""

from collections.abc import Sequence

import numpy as np

from procinv.core.examples import Examples
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress
from procinv.learning.evaluation.scores import Reliance
from procinv.learning.evaluation.scoring import (
    clustered_margin,
    results_of,
    scorable,
    scored_sample,
    true_labels,
)
from procinv.learning.learners.predictor import Predictor

_MOST_EXAMPLES = 30_000


def measure_reliance(
    predictor: Predictor,
    examples: Examples,
    options: TrainOptions,
    names: Sequence[str],
    progress: Progress,
) -> dict[str, Reliance]:
    """On a seeded sample of the cases where they are many, as each attribute takes a pass."""
    sample = scored_sample(examples, options, _MOST_EXAMPLES)
    events, features = np.flatnonzero(scorable(sample, options)), predictor.features(sample)
    truth, clusters = (
        true_labels(predictor, sample),
        sample.clusters[sample.log.case_of_event[events]],
    )
    right = results_of(predictor, features, events, truth).predicted == truth[events]
    reliance = {}
    for done, name in enumerate(names, start=1):
        hidden = results_of(predictor, features, events, truth, [name]).predicted == truth[events]
        gain = right.astype(np.float64) - hidden
        worth, margin = float(gain.mean()), clustered_margin(gain, clusters)
        reliance[name] = Reliance(worth, (worth - margin, worth + margin))
        progress("Weighing attributes", done, len(names))
    return reliance
