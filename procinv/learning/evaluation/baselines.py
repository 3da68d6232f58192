"""What a model must beat: the commonest label, and a back-off n-gram of activities."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Ints
from procinv.learning.features.coding import CategoryCoding

CONTEXT = 5
"""How many of the latest activities the n-gram reads."""
_MIXER = np.int64(0x1E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Ngram:
    """The commonest label after each context seen in training. A context is kept as its hash."""

    activities: tuple[str, ...]
    majority: int
    contexts: Ints
    answers: Ints

    @classmethod
    def fit(cls, examples: Examples, labels: tuple[str, ...], wanted: Flags) -> "Ngram":
        """Count the `wanted` examples; answers are indices into `labels`."""
        log = examples.log
        truth = CategoryCoding(labels).rows(examples.labels)[wanted].astype(np.int64)
        activities = tuple(log.activities.remove_unused_categories().categories)
        tables = [_commonest(keys[wanted], truth) for keys in _contexts(log, activities)]
        contexts, answers = map(np.concatenate, zip(*tables, strict=True))
        order = np.argsort(contexts)
        return cls(activities, int(np.bincount(truth).argmax()), contexts[order], answers[order])

    def predict(self, log: EventLog) -> Ints:
        """Per event, the answer of the longest context that training saw."""
        result = np.full(log.event_count, self.majority)
        for keys in _contexts(log, self.activities) if len(self.contexts) else ():
            at = np.searchsorted(self.contexts, keys).clip(max=len(self.contexts) - 1)
            result = np.where(self.contexts[at] == keys, self.answers[at], result)
        return result


def _contexts(log: EventLog, activities: tuple[str, ...]) -> Iterator[Ints]:
    """Per event, the hash of the last activity, then of the last two, and so on."""
    codes = CategoryCoding(activities).rows(log.activities).astype(np.int64) + 3
    keys = np.zeros(log.event_count, dtype=np.int64)
    for back in range(CONTEXT):
        keys = (keys + np.where(log.positions >= back, np.roll(codes, back), 1)) * _MIXER
        yield keys


def _commonest(keys: Ints, truth: Ints) -> tuple[Ints, Ints]:
    """Each context with its commonest label. A tie is left for a shorter context to settle."""
    contexts, context = np.unique(keys, return_inverse=True)
    size = truth.max() + 1
    pairs, counts = np.unique(context * size + truth, return_counts=True)
    most = np.zeros(len(contexts), dtype=np.int64)
    np.maximum.at(most, pairs // size, counts)
    owner, label = np.divmod(pairs[counts == most[pairs // size]], size)
    alone = np.bincount(owner)[owner] == 1
    return contexts[owner[alone]], label[alone]
