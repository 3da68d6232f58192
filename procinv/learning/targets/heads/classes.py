"""One of several named classes."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
import pandas as pd
from msgspec import Meta

from procinv.core.log import Floats, Ints
from procinv.core.wording import quoted
from procinv.learning.features.coding import CategoryCoding
from procinv.learning.targets.heads.base import Head, Labels, Truth, weights_of

_TEMPERATURES = np.geomspace(0.5, 3, 61).tolist()
_TINY = 1e-30


@dataclass(frozen=True)
class ClassHead(Head):
    names: tuple[str, ...]
    temperature: Annotated[float, Meta(gt=0)] = 1.0

    @classmethod
    def fit(cls, truth: Truth) -> Self:
        seen = pd.Categorical(truth.values).remove_unused_categories()
        return cls(tuple(sorted(seen.categories)))

    @property
    def size(self) -> int:
        return len(self.names)

    def words(self, index: int) -> str:
        return f"was {quoted([self.names[index]])}"

    def labels(self, truth: Truth) -> Labels:
        classes = CategoryCoding(self.names).rows(pd.Categorical(truth.values))
        return Labels(classes.astype(np.int64), weights_of(truth))

    def errors(self, probabilities: Floats, labels: Labels, events: Ints) -> Floats:
        """Brier scores: a few confident misses would rule the log loss."""
        right = probabilities[np.arange(len(events)), labels.classes[events]]
        brier = np.square(probabilities).sum(axis=1) - 2 * right + 1
        return np.asarray(brier * labels.weights[events])

    def calibrated(self, probabilities: Floats, labels: Labels, events: Ints) -> Self:
        right = np.arange(len(events)), labels.classes[events]

        def log_loss(temperature: float) -> float:
            tempered = replace(self, temperature=temperature).adjusted(probabilities)
            return -float(np.log(tempered[right] + _TINY) @ labels.weights[events])

        # The loss has one minimum. SciPy's minimiser would take 0.45 s to import, of 4 in all.
        steps = list(pairwise(_TEMPERATURES))
        best = bisect_left(steps, True, key=lambda step: log_loss(step[1]) >= log_loss(step[0]))
        return replace(self, temperature=_TEMPERATURES[best])

    def adjusted(self, probabilities: Floats) -> Floats:
        tempered = probabilities ** np.float32(1 / self.temperature)
        return np.asarray(tempered / tempered.sum(axis=1, keepdims=True))
