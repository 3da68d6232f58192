"""The tie-break: a counter that rises with the clock, and orders events of one time."""

from collections.abc import Iterator

import numpy as np

from procinv.core.log import Times
from procinv.reading.eventlog.roles.candidates import Guess, Profiles, narrowed
from procinv.reading.eventlog.roles.sample import Sample
from procinv.reading.table.headings import hints_at
from procinv.reading.table.time_columns import some_texts
from procinv.reading.values.cells import matching
from procinv.reading.values.column_signs import names_a_person, names_a_quantity
from procinv.reading.values.numbers import numbers_of

SORTING = ("_sorting", "sorting", ".order")
"""Celonis and bupaR define theirs, and they need not rise with the clock."""
_NEARLY_ALL = 0.99
_FEWEST_RISES = 4


def guess_counter(free: Profiles, sample: Sample, times: Times) -> Guess:
    """`times` has one for each row of the sample."""
    timed, times = sample.by(times), times[np.lexsort([times, sample.cases])]
    later, tied = timed.steps & (times[1:] > times[:-1]), timed.steps & (times[1:] == times[:-1])
    found = []
    for name in _counters(free) if tied.any() else ():
        numbers = numbers_of(timed.cells(free[name].cells))
        steps = np.diff(numbers[np.lexsort([numbers, times, timed.cases])])
        likely = hints_at("id", name) or np.ptp(steps[timed.steps]) == 0
        fewest = 0 if hints_at("order", name) else 1 if likely else _FEWEST_RISES
        fits = all((steps[it] > 0).sum() >= _NEARLY_ALL * it.sum() for it in (later, tied))
        if fits and later.sum() >= fewest:
            found.append(name)
    found = narrowed(found, [name for name in found if hints_at("order", name)])
    return Guess(found[:1], "It rises with the clock, and orders events of the same time.")


def guess_sequence(free: Profiles, sample: Sample) -> Guess:
    """Without a clock to rise with, only a heading tells a counter from other numbers."""
    for name in _counters(free):
        if hints_at("order", name) and sample.steps.any():
            numbers = numbers_of(sample.cells(free[name].cells))
            if (np.diff(numbers[np.lexsort([numbers, sample.cases])])[sample.steps] > 0).all():
                return Guess([name], "It numbers each case's events, and there is no clock.")
    return Guess()


def _counters(free: Profiles) -> Iterator[str]:
    for name, column in free.items():
        other = column.distinct < 2 or names_a_person(name) or names_a_quantity(name)
        if not other and matching(some_texts(column.cells), r"\d{1,15}(\.0)?").all():
            yield name
