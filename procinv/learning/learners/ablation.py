"""Whether a doubtful attribute helps a model on the validation cases."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from procinv.core.log import Ints
from procinv.learning.learners.base import Model, Task

_CONVINCING_Z = 2.5


def unhelpful(
    names: Collection[str], model: Model, task: Task, rng: np.random.Generator
) -> list[str]:
    """All but those without which the error rises, and clearly so with their values shuffled.

    Hiding alone would flatter noise, whose mean the model has come to use as a bias.
    """
    if not (names and len(task.checked)):
        return list(names)
    errors, cases = task.errors(model), task.features.log.case_of_event[task.checked]

    def helps(inputs: set[int]) -> bool:
        with _shuffled(inputs, task, rng):  # first, since most fail it
            harm = np.bincount(cases, task.errors(model) - errors)
        if harm.sum() <= _CONVINCING_Z * np.sqrt(np.square(harm).sum()):
            return False
        return bool(task.errors(model, task.features.without(inputs)).sum() > errors.sum())

    return [name for name in names if not helps(task.features.encoder.inputs_of([name]))]


@contextmanager
def _shuffled(inputs: set[int], task: Task, rng: np.random.Generator) -> Iterator[None]:
    """Swap the inputs' values among cases, or among events of one activity; then undo it."""
    features, log = task.features, task.features.log
    cases = np.unique(log.case_of_event[task.checked])
    events = log.events_of(cases)

    def by_activity() -> Ints:
        return events[np.lexsort((rng.random(len(events)), log.activities.codes[events]))]

    swaps = [
        (table, np.ix_(target, columns), np.ix_(source, columns))
        for slots, target, source in (
            (features.cases, cases, rng.permutation(cases)),
            (features.events, by_activity(), by_activity()),
        )
        for table, held in ((slots.rows, slots.row_inputs), (slots.places, slots.place_inputs))
        for columns in [np.flatnonzero(np.isin(held, list(inputs)))]
    ]
    for table, target, source in swaps:
        table[target] = table[source]
    try:
        yield
    finally:
        for table, target, source in swaps:
            table[source] = table[target]
