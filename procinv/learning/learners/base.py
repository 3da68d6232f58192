"""What every learner is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress
from procinv.learning.features.encoder import Encoder, Features
from procinv.learning.learners.settings import Settings
from procinv.learning.targets.heads.base import Head, Labels

if TYPE_CHECKING:
    from procinv.learning.learners.lstm.objective import Objective

Arrays = dict[str, NDArray[Any]]
OPEN_MASK = 40.0
"""A mask whose gate is 1 to the last digit; its negative gives 0."""
SUPPRESSED_BELOW = 0.05
"""A gate, the sigmoid of a mask, counts as shut under this."""


class Model(ABC):
    """What one learner learned of one target."""

    @abstractmethod
    def probabilities(self, features: Features, events: Ints) -> Floats:
        """`events`, which are in order, by the head's classes."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """All that the learner's `load` needs."""

    @property
    def masks(self) -> list[float] | None:
        """The sequence's, then each attribute's, if the model has gates."""
        return None


@dataclass(frozen=True, eq=False)
class Task:
    """One target to learn. Events are in order, and each has a label."""

    examples: Examples
    features: Features
    head: Head
    labels: Labels
    training: Ints
    validation: Ints
    checked: Ints
    """The validation events of a sample of cases, on which models are compared."""
    recency: Floats
    """Per case, its weight in the last fit."""
    repetition: float
    """How many events share one truth, and so count as one piece of evidence."""
    effort: float
    """The share of the usual work to spend."""
    options: TrainOptions
    settings: Settings
    objective: Callable[[], "type[Objective]"]

    def errors(self, model: Model, features: Features | None = None) -> Floats:
        """At each checked event; `features` stand in for the task's own."""
        probabilities = model.probabilities(features or self.features, self.checked)
        return self.head.errors(probabilities, self.labels, self.checked)


class Learner(ABC):
    """An instance learns one task."""

    steps: int = 0
    notes: tuple[str, ...] = ()
    """What was done to keep time and memory in hand."""
    mask_history: dict[int, list[float]] | None = None
    """By step, where the method learns masks."""

    def __init__(self, task: Task, rng: np.random.Generator, progress: Progress) -> None:
        self.task, self.rng, self.progress = task, rng, progress
        self.settings = task.settings

    @abstractmethod
    def fit(self) -> Model:
        """Learn from the training events, for as long as the validation events gain by it."""

    @abstractmethod
    def last_fit(self, features: Features) -> Model:
        """Learn from the validation events too. `features` may lack some that `fit` had."""

    @staticmethod
    @abstractmethod
    def load(arrays: Arrays, encoder: Encoder, head: Head, prefix: int | None) -> Model:
        """Arrays that do not fit raise a LookupError or a ValueError."""


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
