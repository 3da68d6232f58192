"""The case id: a column that repeats, in runs that lie close in time."""

from dataclasses import replace

import numpy as np

from procinv.core.log import Ints
from procinv.reading.eventlog.roles.candidates import (
    Guess,
    Profiles,
    determines,
    headed_as,
    narrowed,
    times_at,
)
from procinv.reading.eventlog.roles.sample import spaced_rows
from procinv.reading.reading import Reading
from procinv.reading.table.headings import hints_at, rank
from procinv.reading.table.time_columns import Shape, days_of_times
from procinv.reading.values.cells import Cells, same_texts
from procinv.reading.values.column_signs import names_a_person

_FEWEST_ROWS_A_VALUE = 1.2
_MOST = 0.5
CLOSE = 0.8
"""Of the spread that rows picked at random have."""
_MUCH_CLOSER = 3
_MUCH_FINER = 20
"""A column with this many times fewer values than another describes cases, and is none."""
_CASE_ACTIVITY_AND_TIME = 3
_SAYS_CASE = 3
"""Headings of a lower rank say `case`. The others only name a thing, as `order_id` does."""


def guess_case(free: Profiles, activity: Cells | None, reading: Reading) -> Guess:
    """`activity` is that column, where it is known already."""
    headed = headed_as("case", free)
    if len(headed) == 1:
        groups_rows = 1 < free[headed[0]].distinct < len(free[headed[0]].cells)
        if groups_rows or rank("case", headed[0]) < _SAYS_CASE:
            return _by_heading(headed, free)
    found = _by_values(narrowed(list(free), headed if headed[1:] else ()), free, activity, reading)
    if len(headed) == 1 and not (found.columns and free[found.columns[0]].sample.telling):
        return _by_heading(headed, free)
    if found.columns or found.rivals:
        return found
    return Guess(rivals=headed) if headed else _with_gaps(free)


def _with_gaps(free: Profiles) -> Guess:
    """Ids that many rows lack. Those rows are then refused by their line, or left out."""
    ids = [
        name
        for name, it in free.items()
        if not it.is_label and it.labels(_MOST) and it.is_numbered and it.sample.steps.any()
    ]
    return _what_is_left(ids, free)


def _by_heading(names: list[str], free: Profiles) -> Guess:
    return Guess(names, f"Its heading says so, and {_size(names[0], free)}.")


def _size(name: str, free: Profiles) -> str:
    count = max(free[name].distinct, 1)
    return f"it has {count:,} values, on {len(free[name].cells) / count:,.1f} rows each"


def spreads_of(
    names: list[str], free: Profiles, activity: Cells | None, reading: Reading
) -> dict[str, float]:
    """For each column that could group events, how far apart the rows of one value lie.

    That is in time or in the file, whichever is closer. By chance it is 1.
    """
    clock = _finest_time(free)
    columns = {name: it.cells for name, it in free.items()}
    days = days_of_times(columns, {name: it.shape for name, it in free.items()})
    timed = {clock, *days, *days.values()}
    repeating = [
        name
        for name in names
        if free[name].is_label
        and name not in timed
        and free[name].distinct * _FEWEST_ROWS_A_VALUE <= len(free[name].cells)
        and (free[name].distinct > 1 or len(free) <= 2)
    ]
    steps = [activity] if activity else [it.cells for it in free.values() if it.is_label]
    samples = {it: free[it].sample for it in repeating if any(map(free[it].sample.varies, steps))}
    if not samples:
        return {}
    everywhere = spaced_rows(len(columns[repeating[0]]))
    spreads = {name: _spread(it.rows, it.cases, everywhere) for name, it in samples.items()}
    if clock is not None:
        rows = np.unique(np.concatenate([everywhere, *(it.rows for it in samples.values())]))
        times = times_at(rows, [clock], columns, reading)
        usual = rows.searchsorted(everywhere)
        ranks = np.sort(times[usual]).searchsorted(times)
        for name, sample in samples.items():
            own = rows.searchsorted(sample.rows)
            known = ~np.isnat(times[own])
            in_time = _spread(ranks[own][known], sample.cases[known], ranks[usual])
            spreads[name] = min(spreads[name], in_time)
    return spreads


def _by_values(names: list[str], free: Profiles, activity: Cells | None, reading: Reading) -> Guess:
    spreads = spreads_of(names, free, activity, reading)
    close = sorted((it for it in spreads if spreads[it] < CLOSE), key=lambda it: -free[it].distinct)
    if not close:
        return _what_is_left(list(spreads), free)

    def outdoes(one: str, other: str) -> bool:
        finer = free[one].distinct / free[other].distinct
        closer = finer >= 1 and spreads[one] * _MUCH_CLOSER < spreads[other]
        return free[one].sample.telling and (closer or finer >= _MUCH_FINER)

    best = [name for name in close if not any(outdoes(it, name) for it in close)]
    closest = min(best, key=spreads.__getitem__)
    likely = [
        it for it in best if free[it].is_numbered or (it == closest and free[it].sample.telling)
    ]
    best = _tie_break(likely or best, free)
    if len(best) > 1:
        return Guess(rivals=[*best, *(name for name in close if name not in best)])
    case = free[best[0]]
    if activity is None and not case.is_numbered:
        # Where all cases run side by side, it is the activities that come in runs.
        ids = [it for it in spreads if free[it].is_numbered and it not in close]
        ids = [it for it in ids if free[it].distinct > case.distinct or not case.sample.telling]
        if ids and len(free) > _CASE_ACTIVITY_AND_TIME:
            return Guess(rivals=ids + close)
        if ids:
            return replace(_what_is_left(ids, free), rivals=best)
    rivals = [it for it in close if it != best[0] and _rivals(it, best[0], free)]
    reason = f"Its rows come in runs that lie close in time: {_size(best[0], free)}."
    return Guess(best, reason, rivals)


def _rivals(name: str, case: str, free: Profiles) -> bool:
    """Whether a column that lost came so near that the user should hear of it."""
    other = free[name]
    if _splits_alike(name, case, free) and (hints_at("case", case) or hints_at("id", case)):
        return False
    near = other.distinct * _MUCH_FINER > free[case].distinct
    return (
        near
        and other.is_numbered >= free[case].is_numbered
        and not same_texts(other.cells, free[case].cells)
    )


def _what_is_left(names: list[str], free: Profiles) -> Guess:
    """Cases may all run side by side. Then only a table with nothing else in it tells."""
    ids = narrowed(names, [name for name in names if free[name].is_numbered])
    if len(ids) != 1:
        return Guess(rivals=names)
    signs = (
        free[ids[0]].is_numbered,
        not free[ids[0]].sample.telling,
        len(free) <= _CASE_ACTIVITY_AND_TIME,
    )
    if sum(signs) < 2:
        return Guess(rivals=names)
    return Guess(ids, f"It is the only id that repeats: {_size(ids[0], free)}.")


def _tie_break(names: list[str], free: Profiles) -> list[str]:
    names = narrowed(names, [name for name in names if hints_at("case", name)])
    names = narrowed(names, [name for name in names if not names_a_person(name)])
    names = narrowed(names, [name for name in names if free[name].sample.unbroken])
    if all(_splits_alike(names[0], name, free) for name in names[1:]):
        names = narrowed(names, [name for name in names if free[name].is_numbered])
        names = narrowed(names, [name for name in names if hints_at("id", name)])
        return narrowed(names, [name for name in names if _issued_in_turn(free[name].cells)])[:1]
    return names


def _issued_in_turn(cells: Cells) -> bool:
    """Whether the values come in order, as the ids of cases do and those of their owners do not."""
    keys = [(len(text), text) for text in cells.texts[:100].to_pylist()]
    return sorted(keys) in (keys, keys[::-1])


def _splits_alike(one: str, other: str, free: Profiles) -> bool:
    alike = free[one].distinct == free[other].distinct
    return alike and determines(free[one].cells, free[other].cells, free[one].sample.rows)


def _finest_time(free: Profiles) -> str | None:
    """The clock cannot be told before the cases are, but any time shows what lies close."""
    for shapes in ((Shape.MOMENT, Shape.DAY), (Shape.COUNT,)):
        if timed := [name for name, it in free.items() if it.shape in shapes]:
            return max(timed, key=lambda name: free[name].distinct)
    return None


def _spread(places: Ints, groups: Ints, everywhere: Ints) -> float:
    """The pooled standard deviation within groups, as a share of that of all places."""
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    freedom = len(places) - len(sizes)
    if not freedom or not np.ptp(everywhere):
        return 1.0
    residuals = places - (np.bincount(group, places) / sizes)[group]
    return float(np.sqrt((residuals**2).sum() / freedom) / everywhere.std(ddof=1))
