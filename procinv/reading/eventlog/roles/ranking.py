"""One ranking for every role: each sign earns a column points, and the most points win."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from procinv.core.log import Ints
from procinv.core.names import unprefixed
from procinv.core.wording import listed
from procinv.reading.eventlog.roles.candidates import (
    AMPLE_STEPS,
    MOST,
    Candidates,
    Column,
    Sample,
    days_of_times,
    shaped,
)
from procinv.reading.headings import candidates, hints_at, names_a_person, names_a_quantity, rank
from procinv.reading.table.time_columns import Shape, spaced_rows, times_at
from procinv.reading.values.cells import Cells, matching, same_texts
from procinv.reading.values.numbers import numbers_of

Signs = dict[str, float]
"""The points for each sign, by the words in which the user hears of it."""
Names = tuple[str, ...]

ENOUGH = 3.0
"""The fewest points that win a role."""
_TIED = 0.1
HEADED = "its heading says so"
_SUGGESTED = "its heading suggests so"
"""It names a party, such as a patient, who may have several cases. That silences no rival."""
_SAYS_CASE, _SAYS_ACTIVITY = 3, 2
"""Headings of a lower rank name the role outright. The others, such as `order_id`, may mislead."""


@dataclass(frozen=True)
class Guess:
    """Undecided where it has rivals and no columns."""

    columns: list[str] = field(default_factory=list)
    reason: str = ""
    rivals: list[Names] = field(default_factory=list)
    points: float = 0.0

    @property
    def rival_names(self) -> list[str]:
        """As an option takes them."""
        return [",".join(names) for names in self.rivals]


def best(
    signs: Mapping[Names, Signs], alike: Callable[[Names, Names], bool], close: float = 2
) -> Guess:
    """The winner, with the rivals that come `close` to it; no winner if one is tied with it.

    A candidate that is `alike` would give the same log, and is no rival.
    """
    points = {names: sum(found.values()) for names, found in signs.items()}
    ranked = sorted(points, key=lambda names: -points[names])
    if not ranked:
        return Guess()
    winner, most = ranked[0], points[ranked[0]]
    least = max(most - close - signs[winner].get(_SUGGESTED, 0), ENOUGH)
    near = (names for names in ranked[1:] if points[names] >= least)
    rivals = [names for names in near if not alike(winner, names)]
    if most < ENOUGH or (rivals and most - points[rivals[0]] < _TIED):
        return Guess(rivals=[winner, *rivals] if rivals else ranked)
    reasons = sorted(signs[winner], key=lambda sign: -signs[winner][sign])[:2]
    reason = reasons[0] if reasons[0] in (HEADED, _SUGGESTED) else listed(reasons)
    return Guess(list(winner), f"{reason.capitalize()}.", rivals, most)


def headed(role: str, free: Candidates) -> list[str]:
    """The columns whose heading names the role most surely."""
    filled = [name for name in free if free[name].distinct]
    return candidates(role, filled) or candidates(role, free)


def guess_case(free: Candidates, activity: Cells | None) -> Guess:
    """An id that repeats, in runs that lie close in time. `activity` may be known already."""
    named = headed("case", free)
    sure = [name for name in named if rank("case", name) < _SAYS_CASE]
    spreads = _spreads(free, sure or list(free)) if len(sure) != 1 else {}
    labels = [column.cells for column in free.values() if spreads and column.coverage]
    steps = [activity] if activity else labels
    # A heading that the values contradict wins only where nothing else looks like an id.
    heading = _SUGGESTED if candidates("subject", named) else HEADED
    signs: dict[Names, Signs] = {(name,): {heading: 4.5} for name in named}
    for name, spread in spreads.items():
        column, own = free[name], free[name].sample
        lengths = [(len(text), text) for text in column.cells.texts[:100].to_pylist()]
        signs[name,] = {
            heading: 4.5 * (name in named),
            "its heading names a case": 1.5 * hints_at("case", unprefixed(name)[1]),
            "it is marked as an attribute": -1 * name.startswith(("case:", "(case)")),
            "its heading names an id": 0.7 * hints_at("id", name),
            "it is a person or an amount": -1.5 * (names_a_person(name) or names_a_quantity(name)),
            "the rows of each value lie close": (2 + own.ample) * max(1 - spread, 0),
            "they stand together": 0.8 * (np.diff(own.rows)[own.steps] == 1).all(),
            "it has many values": 3 * np.log(column.distinct) / np.log(len(column.cells)),
            "its values are ids": (3 - own.ample) * column.is_numbered,
            "they are issued in turn": 0.5 * (sorted(lengths) in (lengths, lengths[::-1])),
            "it has gaps": 3 * (column.coverage - 1),
            "nothing happens in it": -3 * (not any(map(own.varies, steps))),
        }
    return best(signs, lambda one, other: _group_alike(free[one[0]], free[other[0]]))


def _group_alike(one: Column, other: Column) -> bool:
    steps = np.diff(other.cells.codes[one.sample.rows])[one.sample.steps]
    constant = len(steps) and not steps.any()
    return one.distinct == other.distinct and bool(constant or same_texts(one.cells, other.cells))


def _spreads(free: Candidates, names: list[str]) -> dict[str, float]:
    """For each column that could group events, how far apart the rows of one value lie.

    That is in time or in the file, whichever is closer. By chance it is 1.
    """
    columns = {name: column.cells for name, column in free.items()}
    # The clock cannot be told before the cases are, but the finest time shows what lies close.
    times = shaped(free, Shape.MOMENT, Shape.DAY) or shaped(free, Shape.COUNT)
    clock = sorted(times, key=lambda name: -free[name].distinct)[:1]
    days = days_of_times(free)
    samples = {
        name: column.sample
        for name in names
        if (column := free[name]).coverage >= (0.5 if column.is_numbered else MOST)
        and (column.distinct > 1 or len(free) <= 2)
        and column.distinct * 1.2 <= len(column.cells)
        and name not in {*clock, *days, *days.values()}
    }
    if not samples:
        return {}
    everywhere = spaced_rows(len(columns[names[0]]))
    drawn = np.concatenate([everywhere, *(sample.rows for sample in samples.values())])
    rows = np.flatnonzero(np.bincount(drawn))
    orders = [rows]
    if clock:
        moments = times_at(rows, clock, columns, free[clock[0]].reading)
        ranks = np.sort(moments[rows.searchsorted(everywhere)]).searchsorted(moments)
        orders.append(np.where(np.isnat(moments), -1, ranks))
    return {
        name: min(_spread(order[rows.searchsorted(own.rows)], own.cases, order) for order in orders)
        for name, own in samples.items()
    }


def _spread(places: Ints, cases: Ints, everywhere: Ints) -> float:
    """The pooled standard deviation within cases, as a share of that of all places but -1."""
    places, cases, everywhere = places[places >= 0], cases[places >= 0], everywhere[everywhere >= 0]
    _, case, sizes = np.unique(cases, return_inverse=True, return_counts=True)
    if len(places) == len(sizes) or not np.ptp(everywhere):
        return 1.0
    residuals = places - (np.bincount(case, places) / sizes)[case]
    variance = (residuals**2).sum() / (len(places) - len(sizes))
    return float(np.sqrt(variance) / everywhere.std(ddof=1))


def guess_activity(free: Candidates, sample: Sample) -> Guess:
    """A few values that change within cases in a usual order. `sample` is in the order of time."""
    # A heading that the values contradict wins only where nothing else looks like an activity.
    signs: dict[Names, Signs] = {(name,): {HEADED: ENOUGH} for name in headed("activity", free)}
    named = {name: free[name] for name in free if candidates("activity", [name])}
    sure = headed("activity", {name: free[name] for name in named if _fits(free[name], sample)})
    for name in sure or [name for name in free if _could_be_an_activity(free[name], sample)]:
        column, codes = free[name], free[name].cells.codes[sample.rows].astype(np.int64) + 1
        shuffled = np.random.default_rng(0).permutation(codes)
        order = _regularity(codes, sample) - _regularity(shuffled, sample) if sample.ample else 0
        firsts = np.bincount(codes[np.append(True, ~sample.steps)])
        opening = firsts.max() / firsts.sum() - (codes == firsts.argmax()).mean()
        changes = np.diff(codes)[sample.steps]
        signs[name,] = {
            HEADED: 10 * bool(sure),
            "its heading names a step": 2.5 * hints_at("activity", name),
            "its heading names a state": 2 * hints_at("state", name),
            "it is a person": -3 * names_a_person(name),
            "it changes within cases": 1 if sample.ample else 1.5 + 1.5 * changes.all(),
            "its values follow each other in a usual order": 5 * order,
            "cases begin with the same value": 2 * opening,
            "its values are words": 1.5 - 0.5 * column.is_numbered - column.is_number,
        }
    for earlier, later in permutations(list(signs), 2):
        if hints_at("earlier", earlier[0]) and _trails(free[earlier[0]], free[later[0]], sample):
            signs.pop(earlier, None)
            break
    # A heading's hint settles the choice, but silences no rival.
    return best(signs, lambda a, b: same_texts(free[a[0]].cells, free[b[0]].cells), 3.5)


def _trails(column: Column, other: Column, sample: Sample) -> bool:
    """Whether it has the other's value of the row before, as the old state has the new one's."""
    own, others = (sample.cells(each.cells).rows().to_pandas() for each in (column, other))
    follows = (own == others.shift())[1:][sample.steps].sum()
    return bool(follows > MOST * sample.steps.sum() and (own != others).mean() > 0.5)


def _fits(column: Column, sample: Sample) -> bool:
    """Whether the values bear out an activity's heading."""
    outright = rank("activity", column.name) < _SAYS_ACTIVITY
    if column.is_key and (column.is_numbered or column.distinct >= AMPLE_STEPS):
        return False
    varies = sample.varies(column.cells)
    return not sample.ample or (varies and (outright or not _is_counter(column, sample)))


def _could_be_an_activity(column: Column, sample: Sample) -> bool:
    few = 1 < column.distinct <= max(len(column.cells) / 2, AMPLE_STEPS)
    if not few or column.coverage < MOST or column.shape in (Shape.DAY, Shape.COUNT):
        return False
    flag = matching(column.texts, "(?i:true|false|yes|no|y|n)").all()
    return not flag and _fits(column, sample) and sample.varies(column.cells)


def _is_counter(column: Column, sample: Sample) -> bool:
    """Whether it is a number that only rises within cases, but for a few rows out of order."""
    if not column.is_number:
        return False
    moves = np.diff(numbers_of(sample.cells(column.cells)))[sample.steps & ~sample.tied]
    return bool((moves < 0).sum() < (moves > 0).sum() / 20)


def _regularity(codes: Ints, sample: Sample) -> float:
    """The share of steps that lead to the commonest other value after the one before."""
    size = int(codes.max()) + 1
    changes = sample.steps & (np.diff(codes) != 0)
    pairs, counts = np.unique((codes[:-1] * size + codes[1:])[changes], return_counts=True)
    commonest = np.zeros(size, np.int64)
    np.maximum.at(commonest, pairs // size, counts)
    return float(commonest.sum() / sample.steps.sum())


def guess_counter(free: Candidates, sample: Sample, times: Ints) -> Guess:
    """A number that rises with the clock, and orders events of one time.

    `times` has one for each row of the sample, and is constant where the log has no clock.
    """
    gaps = np.diff(times[np.lexsort([times, sample.cases])])
    later, tied = sample.steps & (gaps > 0), sample.steps & (gaps == 0)
    signs: dict[Names, Signs] = {}
    for name, column in free.items() if tied.any() else ():
        other = column.distinct < 2 or names_a_person(name) or names_a_quantity(name)
        if other or not matching(column.texts, r"\d{1,15}(\.0)?").all():
            continue
        numbers = numbers_of(sample.cells(column.cells))
        rises = np.diff(numbers[np.lexsort([numbers, times, sample.cases])])
        if all((rises[steps] > 0).sum() >= 0.99 * steps.sum() for steps in (later, tied)):
            signs[name,] = {
                HEADED: 5 * hints_at("order", name),
                "it rises with the clock": 0.75 * min(later.sum(), 4),
                "it counts": 2.5 * (hints_at("id", name) or not np.ptp(rises[sample.steps])),
            }
    found = best(signs, lambda one, other: True)
    return found if found.columns else Guess()
