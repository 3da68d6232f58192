"""How a learner meets a kind of target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Truth:
    """What is true after each event of `log`."""

    log: EventLog
    values: pd.Categorical | Floats
    """Missing where nothing is known."""
    censored: Flags | None = None
    """Where the value is only a lower bound, because the case is still open."""
    weights: Floats | None = None
    """Where open cases hide some values: how many events each known one stands for."""

    @property
    def usable(self) -> Flags:
        return np.asarray(pd.notna(self.values))

    @property
    def known(self) -> Flags:
        return self.usable if self.censored is None else self.usable & ~self.censored


@dataclass(frozen=True, eq=False)
class Labels:
    """A truth as a learner reads it, with a value for each event."""

    classes: Ints
    """-1 where it is unknown or no training case had it."""
    weights: Floats
    outlasted: Floats | None = None
    """For a censored label, the share of its class that it is known to have passed; else NaN."""


class Head(ABC):
    """A frozen dataclass of plain values, which a run stores.

    Classes can be told by yes-or-no questions: "is it this one?", or, where they are `ordered`,
    "is it this one, given that it is no earlier one?". The latter chances are hazards, and a
    censored label answers the first few of them.
    """

    ordered: ClassVar[bool] = False
    error_words: ClassVar[str] = "The share of wrong answers"
    """For the mean distance between what `said_and_came` gives."""

    @classmethod
    @abstractmethod
    def fit(cls, truth: Truth) -> Self:
        """The classes that the training cases show."""

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of classes."""

    @abstractmethod
    def labels(self, truth: Truth) -> Labels: ...

    @abstractmethod
    def errors(self, probabilities: Floats, labels: Labels, events: Ints) -> Floats:
        """A proper score for each of `events`, by which validation cases compare models."""

    @abstractmethod
    def calibrated(self, probabilities: Floats, labels: Labels, events: Ints) -> Self:
        """The head that makes these forecasts for validation events as sure as they should be."""

    def adjusted(self, probabilities: Floats) -> Floats:
        """A model's probabilities under the calibration."""
        return probabilities

    def said_and_came(
        self, probabilities: Floats, truth: Truth, events: Ints
    ) -> tuple[Floats, Floats]:
        """The forecast and the truth as numbers: here 1, and whether the likeliest class came."""
        hits = probabilities.argmax(axis=1) == self.labels(truth).classes[events]
        return np.ones(len(events)), hits.astype(np.float64)

    def shown(self, number: float) -> str:
        """One of those numbers, or their distance."""
        return f"{number:.1%}"

    def words(self, index: int) -> str:
        """That the truth was of this class or, where they are `ordered`, of it or a later one."""
        return f"was of class {index + 1}"

    @property
    def questions(self) -> int:
        return self.size - self.ordered

    @property
    def bin_ends(self) -> Floats | None:
        """Where the classes are spans of time: the days at which each ends."""
        return None

    def answers(self, labels: Labels, events: Ints, question: int | Ints) -> tuple[Flags, Floats]:
        """Whether the answer is yes, and its weight: 0 where the question is not put."""
        classes, weights = labels.classes[events], labels.weights[events]
        yes, put = classes == question, (classes >= question if self.ordered else classes >= 0)
        if labels.outlasted is None:
            return yes, weights * put
        cut = yes & ~np.isnan(labels.outlasted[events])
        return yes & ~cut, weights * np.where(cut, labels.outlasted[events], put)

    def combined(self, chances: Floats) -> Floats:
        """The classes' probabilities, from the chance of a yes to each question."""
        if not self.ordered:
            return np.asarray(chances / chances.sum(axis=1, keepdims=True))
        ones = np.ones((len(chances), 1), dtype=chances.dtype)
        reached = np.cumprod(np.hstack([ones, 1 - chances]), axis=1)
        return np.asarray(reached * np.hstack([chances, ones]))


def weights_of(truth: Truth) -> Floats:
    weights = np.ones(truth.log.event_count) if truth.weights is None else truth.weights
    return weights.astype(np.float32)
