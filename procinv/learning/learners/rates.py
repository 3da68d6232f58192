"""How often each of a head's questions is answered with yes, by the last activity."""

from dataclasses import dataclass

import numpy as np

from procinv.core.log import Floats, Ints
from procinv.learning.learners.base import Task

_TINY = 1e-5


@dataclass(frozen=True, eq=False)
class Rates:
    """Activities by questions. The last row is for an activity that training never saw."""

    yes: Floats
    put: Floats

    @classmethod
    def of(cls, task: Task, events: Ints) -> "Rates":
        size = task.features.activities.max() + 2
        activities = task.features.activities[events] % size
        rates = cls(*np.zeros((2, size, task.head.questions)))
        for question in range(task.head.questions):
            yes, weights = task.head.answers(task.labels, events, question)
            rates.yes[:, question] = np.bincount(activities, yes * weights, size)
            rates.put[:, question] = np.bincount(activities, weights, size)
        return rates

    @property
    def chances(self) -> Floats:
        """Each pulled towards the overall rate by half an example."""
        overall = (self.yes.sum(axis=0) + _TINY) / (self.put.sum(axis=0) + 2 * _TINY)
        chances = (self.yes + overall / 2) / (self.put + 1 / 2)
        return np.asarray(chances.clip(_TINY, 1 - _TINY), dtype=np.float32)
