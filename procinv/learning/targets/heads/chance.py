"""The chance of a yes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from procinv.core.log import Floats, Ints
from procinv.learning.targets.heads.base import Labels, Truth, weights_of
from procinv.learning.targets.heads.classes import ClassHead


@dataclass(frozen=True)
class ChanceHead(ClassHead):
    """Its truth is 1 or 0. Two classes need one question, which ordering them gives."""

    ordered = True

    error_words = "The mean gap between chance and outcome"

    @classmethod
    def fit(cls, truth: Truth) -> Self:
        return cls(("no", "yes"))

    def said_and_came(
        self, probabilities: Floats, truth: Truth, events: Ints
    ) -> tuple[Floats, Floats]:
        return probabilities[:, 1], np.asarray(truth.values)[events]

    def words(self, index: int) -> str:
        return "came true" if index else "failed to come"

    def labels(self, truth: Truth) -> Labels:
        classes = np.nan_to_num(np.asarray(truth.values), nan=-1).astype(np.int64)
        return Labels(classes, weights_of(truth))

    def calibrated(self, probabilities: Floats, labels: Labels, events: Ints) -> Self:
        """Never surer than the model. An outcome is one piece of evidence a case, so a few
        validation cases can seem to ask for that, and it would push the mean off the true rate."""
        temperature = super().calibrated(probabilities, labels, events).temperature
        return replace(self, temperature=max(temperature, 1.0))
