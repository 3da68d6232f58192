"""The activity: a column of few values, which change within cases and in a usual order."""

import numpy as np

from procinv.core.log import Ints
from procinv.reading.eventlog.roles.candidates import (
    Guess,
    Profile,
    Profiles,
    determines,
    headed_as,
    narrowed,
    without_copies,
)
from procinv.reading.eventlog.roles.sample import Sample, rises_and_falls
from procinv.reading.table.headings import candidates, hints_at
from procinv.reading.table.time_columns import Shape
from procinv.reading.values.cells import Cells, matching
from procinv.reading.values.column_signs import names_a_person
from procinv.reading.values.numbers import numbers_of

_TELLING_ROWS = 20
_MOST_VALUES_A_ROW = 0.5
_MUCH_MORE_ORDERLY = 2
_DISORDERLY = 0.1


def is_a_key(column: Profile) -> bool:
    return column.is_key and (column.is_numbered or column.distinct >= _TELLING_ROWS)


def guess_activity(free: Profiles, sample: Sample) -> Guess:
    """`sample` has each case's rows in the order of their times."""
    headed = headed_as("activity", free)
    by_heading = Guess(headed, f"Its heading says so, and {_size(headed, free)}." if headed else "")
    if len(headed) == 1:
        column = free[headed[0]]
        if not (is_a_key(column) or (sample.telling and not sample.varies(column.cells))):
            return by_heading
    changing = [name for name, column in free.items() if _changes(column, sample)]
    found = _by_values(narrowed(changing, candidates("activity", changing)), free, sample)
    if len(headed) != 1:
        return found if changing else Guess(rivals=headed)
    if not changing:
        return by_heading
    return Guess(found.columns, found.reason, [*found.rivals, *headed])


def _size(names: list[str], free: Profiles) -> str:
    count = free[names[0]].distinct
    return f"it has {count:,} value{'' if count == 1 else 's'}"


def _changes(column: Profile, sample: Sample) -> bool:
    most = len(column.cells) * (_MOST_VALUES_A_ROW if len(column.cells) >= _TELLING_ROWS else 1)
    few = 1 < column.distinct <= most and not is_a_key(column)
    timed = column.shape in (Shape.DAY, Shape.COUNT)
    flag = column.distinct == 2 and matching(column.cells.texts, "(?i:true|false|yes|no|y|n)").all()
    fits = few and column.is_label and not (timed or flag) and sample.varies(column.cells)
    return fits and not (column.is_numbered and _only_rises(column.cells, sample))


def _only_rises(cells: Cells, sample: Sample) -> bool:
    rises, falls = rises_and_falls(numbers_of(sample.cells(cells)), sample.cases)
    return sample.telling and falls < rises / 20


def _by_values(names: list[str], free: Profiles, sample: Sample) -> Guess:
    order = {name: _orderliness(free[name].cells, sample) for name in names}
    names = without_copies(sorted(names, key=lambda name: -order[name]), free)
    worded = [name for name in names if free[name].shape not in (Shape.NUMBER, Shape.DIGITS)]
    best = [name for name in names if name in worded or not _gives_way(name, worded, free, sample)]
    best = narrowed(best, [name for name in best if not names_a_person(name)])
    if sample.telling:
        best = [name for name in best if _keeps_up(name, best[0], order, free, sample)]
    for hint in ("activity", "state"):
        best = narrowed(best, [name for name in best if hints_at(hint, name)])
    if not sample.telling:
        best = narrowed(best, [name for name in best if not free[name].is_key])
        best = narrowed(best, [name for name in best if not free[name].is_numbered])
        best = narrowed(best, [name for name in best if _runs_a_course(free[name].cells, sample)])
    if len(best) != 1:
        return Guess(rivals=[*best, *(name for name in names if name not in best)])
    reason = f"It changes within cases, and {_size(best, free)}"
    if not sample.telling:
        rivals = [it for it in worded if it not in best and not names_a_person(it)]
        return Guess(best, f"{reason}.", [] if hints_at("activity", best[0]) else rivals)
    if order[best[0]] < _DISORDERLY and not hints_at("activity", best[0]):
        return Guess(rivals=names)
    near = [it for it in names if order[it] * _MUCH_MORE_ORDERLY >= order[best[0]]]
    rivals = [it for it in names if it not in best and (it in near or hints_at("activity", it))]
    return Guess(best, f"{reason}, which follow each other in a usual order.", rivals)


def _keeps_up(
    name: str, best: str, order: dict[str, float], free: Profiles, sample: Sample
) -> bool:
    """Whether it is about as orderly, or is what the best one only tells in more detail."""
    coarser = determines(free[best].cells, free[name].cells, sample.rows)
    return coarser or order[name] * _MUCH_MORE_ORDERLY >= order[best]


def _gives_way(name: str, worded: list[str], free: Profiles, sample: Sample) -> bool:
    """Whether numbers beside names only count the steps or follow from the names, as costs do."""
    cells = free[name].cells
    follow = any(determines(free[it].cells, cells, sample.rows) for it in worded)
    return bool(worded) and (follow or not sample.telling or _counts_steps(cells, sample))


def _runs_a_course(cells: Cells, sample: Sample) -> bool:
    """Whether several cases all open with one value, and every later event changes it."""
    codes = cells.codes[sample.rows]
    firsts = codes[np.append(True, ~sample.steps)]
    return len(firsts) > 1 and not np.ptp(firsts) and bool(np.diff(codes)[sample.steps].all())


def _counts_steps(cells: Cells, sample: Sample) -> bool:
    position = np.arange(len(sample.rows)) - sample.cases.searchsorted(sample.cases)
    pairs = np.unique(position * (len(cells.texts) + 1) + cells.codes[sample.rows])
    return len(pairs) == int(position.max()) + 1


def _orderliness(cells: Cells, sample: Sample) -> float:
    """How much more often than by chance the value before foretells a change."""
    codes = cells.codes[sample.rows].astype(np.int64) + 1
    by_chance = _foretold(np.random.default_rng(0).permutation(codes), sample)
    return _foretold(codes, sample) - by_chance


def _foretold(codes: Ints, sample: Sample) -> float:
    """The share of steps that lead to the commonest other value after the one before."""
    size = int(codes.max()) + 1
    changes = sample.steps & (np.diff(codes) != 0)
    pairs, counts = np.unique((codes[:-1] * size + codes[1:])[changes], return_counts=True)
    commonest = np.zeros(size, np.int64)
    np.maximum.at(commonest, pairs // size, counts)
    return float(commonest.sum() / max(sample.steps.sum(), 1))
