"""What the sequence alone says of each example, for the audit to measure attributes against."""

import numpy as np

from procinv.core.examples import Examples, WordVectors
from procinv.core.log import Floats
from procinv.core.options.training import TrainOptions
from procinv.learning.methods.base import Selection
from procinv.learning.methods.fitting import TrainingData, fit_predictor
from procinv.learning.targets.next_activity import NextActivity

_STEPS = 200
_FLOOR = 1e-4


def sequence_probabilities(examples: Examples, vectors: WordVectors | None) -> Floats:
    """Events by label. Each half of the cases is answered by a model of the other half."""
    names = examples.labels.categories
    chances = np.full((examples.log.event_count, len(names)), _FLOOR)
    rng = np.random.default_rng(0)
    _, units = np.unique(examples.clusters, return_inverse=True)
    fold = rng.permutation(units.max() + 1)[units] % 10
    options = TrainOptions(method="erm", device="cpu", settings={"steps": _STEPS, "last_fit": 0})
    no_attributes = Selection(left_out={item.name for item in examples.log.attributes})
    for half in (0, 1):
        known, asked = np.flatnonzero(fold % 2 == half), np.flatnonzero(fold % 2 != half)
        if not len(asked) or not examples.labelled[examples.log.events_of(known)].any():
            continue
        data = TrainingData(examples.take(known), fold[known] >= 8, vectors)
        model = fit_predictor(data, [(NextActivity(), no_attributes)], options).predictor
        columns = np.array([list(names).index(label) for label in model.labels], dtype=np.int64)
        cells = np.ix_(examples.log.events_of(asked), columns)
        chances[cells] += model.probabilities(examples.take(asked))
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))
