"""The signs of a clock: the finest column of times that changes within cases."""

from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from procinv.core.log import Flags, Times
from procinv.core.names import unprefixed
from procinv.core.times import DAY
from procinv.reading.eventlog.order import rises_and_falls
from procinv.reading.eventlog.roles.candidates import (
    Candidates,
    Column,
    Sample,
    days_of_times,
    shaped,
)
from procinv.reading.eventlog.roles.ranking import ENOUGH, HEADED, Guess, Names, Signs, best
from procinv.reading.headings import UNNAMED, hints_at, may_end_a_case, names_a_quantity, rank
from procinv.reading.table.time_columns import Shape, times_at
from procinv.reading.values.cells import Cells, matching
from procinv.reading.values.dates import resemble_dates
from procinv.reading.values.numbers import numbers_of, parse_numbers

_DECADE = 3_650
_NEARLY_ALL = 0.98
_STATES = 0.9
_DATED = (Shape.MOMENT, Shape.DAY, Shape.COUNT)
_UNDATED = (Shape.TIME_OF_DAY, Shape.NUMBER, Shape.DIGITS)
_DAY_LIKE = r".*\d:\d\d.*|[0-3]?\d[01]\d(19|20)\d\d|[34]\d{4}([.,]\d+)?"
"""With a colon, as DDMMYYYY, or as a spreadsheet counts the days of our time."""
_HOUR_LIKE = r"\D*([01]?\d|2[0-3])\D{1,5}[0-5]\d(\D+[0-5]\d)?\D*|[0-2]\d[0-5]\d(\d\d)?"


class Clock:
    """A column that may tell when events happened, or a day with its time of day."""

    def __init__(self, parts: list[Column], sample: Sample) -> None:
        self.parts, self.sample, self.names = parts, sample, [part.name for part in parts]
        self.shape = Shape.MOMENT if parts[1:] else parts[0].shape
        self.says_start = any(rank("start", name) < UNNAMED for name in self.names)
        self.says_end = any(map(may_end_a_case, self.names))
        ranks = sorted(rank("timestamp", name) for name in self.names)
        self.rank = [UNNAMED] if self.says_start or ranks[0] == UNNAMED else ranks
        self.headed = self.rank[0] < UNNAMED or self.says_start

    @cached_property
    def times(self) -> Times:
        columns = {part.name: part.cells for part in self.parts}
        return times_at(self.sample.rows, self.names, columns, self.parts[0].reading)

    @cached_property
    def cells(self) -> Cells:
        return self.sample.cells(self.parts[0].cells)

    @cached_property
    def varies(self) -> bool:
        return any(self.sample.varies(part.cells) for part in self.parts)

    def runs_one_way(self) -> bool:
        """Whether each case's rows are in its order, as they are not in that of durations."""
        keys = numbers_of(self.cells) if self.shape in _UNDATED else self.times
        moves = rises_and_falls(keys, self.sample.cases)
        return self.sample.ample and max(moves) > _NEARLY_ALL * sum(moves)

    def refines(self, day: "Clock") -> bool:
        """Whether the other has only the days of these times."""
        finer = day.shape is Shape.DAY and self.shape is not Shape.DAY
        if not finer or (day.says_end and self.says_start):
            return False
        later = (self.times - day.times)[~np.isnat(day.times)]
        return bool(len(later) and ((later >= 0 * DAY) & (later < DAY)).mean() >= 0.8)

    def is_batched(self, other: "Clock") -> bool:
        """Whether many events share its times but not the other's, as those of a nightly load."""
        own, others = (pd.Series(one.times).dropna().duplicated().mean() for one in (self, other))
        return self.shape is not Shape.DAY and self.sample.ample and bool(own > others + 0.25)

    def starts(self, other: "Clock") -> bool:
        """Whether its steps end at the other's times, which is mostly before the next begins."""
        if not (self.varies and other.varies) or hints_at("plan", other.names[0]):
            return False
        lasting = (other.times - self.times) / DAY
        # Longer ones pass midnight, where one day serves both, or end in a placeholder.
        lasting = lasting[abs(lasting) < (0.5 if self.names[0] == other.names[0] else _DECADE)]
        if not ((lasting > 0).any() and (lasting >= 0).mean() >= _NEARLY_ALL):
            return False
        order = np.lexsort([self.times, self.sample.cases])
        overlap = (other.times[order][:-1] - self.times[order][1:])[self.sample.steps] / DAY
        return bool(((overlap > 0) & (overlap < _DECADE)).mean() <= 0.5)


def clocks_in(free: Candidates, sample: Sample) -> list[Clock]:
    """Every column that parses as times, or whose heading says that it should."""
    free = {name: column for name, column in free.items() if unprefixed(name)[0] != "case"}
    pairs = [
        Clock([free[day], free[time]], sample)
        for time, day in days_of_times(free).items()
        if hints_at("time of day", time) or sample.varies(free[time].cells) or not sample.ample
    ]
    paired = {name for clock in pairs for name in clock.names}
    singles = (Clock([column], sample) for name, column in free.items() if name not in paired)
    return [*pairs, *filter(_may_be_a_clock, singles)]


def _may_be_a_clock(clock: Clock) -> bool:
    name, texts = clock.names[0], clock.parts[0].texts
    if clock.shape in (Shape.MOMENT, Shape.DAY):
        return True
    if clock.headed:  # though a sign-off such as `Completed: yes` has a time's heading too
        return bool(len(texts) and ("time" in name.lower() or matching(texts, r".*\d.*").any()))
    if clock.shape is not Shape.COUNT or hints_at("duration", name) or names_a_quantity(name):
        return False
    # Ids run on by ones, and amounts have neither ten digits nor many decimals.
    sparse = np.ptp(parse_numbers(texts).values) > 4 * clock.parts[0].distinct
    long = matching(texts, r"\d{9,}([.,]\d+)?").all()
    fine = sparse if long else matching(texts, r".*[.,]\d{4,}").any()
    return hints_at("timestamp", name) or bool(fine and clock.varies)


def guess_clock(clocks: list[Clock]) -> Guess:
    """None where all that is dated tells of whole cases, and must face the audit."""
    pool = [one for one in clocks if one.varies]
    pool = [one for one in pool if one.shape not in _UNDATED or one.runs_one_way()]
    pool = pool or [one for one in clocks if one.headed or not one.sample.ample]
    surest = min((clock.rank for clock in pool), default=None)
    by_names = {tuple(clock.names): clock for clock in pool}
    signs: dict[Names, Signs] = {}
    for names, clock in by_names.items():
        others = [other for other in pool if other is not clock]
        ends = (other for other in others if other.headed or not other.is_batched(clock))
        begins = clock.rank[0] == UNNAMED and any(map(clock.starts, ends))
        if begins or any(other.refines(clock) for other in others):
            continue
        counted = clock.shape is Shape.COUNT and not hints_at("timestamp", names[0])
        signs[names] = {
            HEADED: 3 * clock.headed + 2.5 * (clock.rank == surest != [UNNAMED]),
            "it changes within cases": 2.5 * clock.varies,
            "it holds times": ENOUGH - 2.5 * counted - 3 * (clock.shape in _UNDATED),
            "it has the times of another column's days": 3 * any(map(clock.refines, others)),
            "it is finer than days": 0.9 * (clock.shape is not Shape.DAY),
            "the rows are in its order": 1.5 * bool(others and clock.runs_one_way()),
            "it is written in batches": -2 * any(map(clock.is_batched, others)),
            "it is planned": -2.5 * hints_at("plan", names[0]),
            "it is mostly blank": -2.5 * (clock.cells.filled.mean() < 0.5),
        }
    signs = {names: found for names, found in signs.items() if sum(found.values()) >= ENOUGH}
    if signs:
        first = by_names[max(signs, key=lambda names: sum(signs[names].values()))]
        if first.says_end and not first.varies and first.sample.steps.any():
            return Guess()  # nor may the case's start be the clock: its end would be its duration

    def alike(one: Names, other: Names) -> bool:
        begins = by_names[other].says_start and not by_names[one].says_start
        return begins or bool((by_names[one].times == by_names[other].times).all())

    return best(signs, alike)


def guess_start(clocks: list[Clock], end: list[str]) -> Guess:
    """When each step began. A date that stands still within cases may be a contract's start."""
    others = [clock for clock in clocks if clock.names != end and clock.shape in _DATED]
    for start in others:
        if start.says_start and (start.varies or not start.sample.ample):
            return Guess(start.names, "Its heading says so.")
    for clock in clocks:
        if clock.names == end and (clock.says_end or clock.parts[1:] or not clock.headed):
            starts = [start for start in others if not clock.refines(start) and start.starts(clock)]
            if len(starts) == 1:
                return Guess(starts[0].names, "It lies between each event and the one before.")
    return Guess()


def states_among(clocks: list[Clock], free: Candidates, sample: Sample) -> list[list[str]]:
    """When states were entered and left: each ends as the next begins, and the last has no end.

    Steps may follow each other without a pause too, but most cases' last step has ended.
    """
    # Two columns of numbers that fit so are days, though neither would pass for a clock alone.
    known = {name for clock in clocks for name in clock.names}
    counts = (free[name] for name in shaped(free, Shape.COUNT) if name not in known)
    clocks = [*clocks, *(Clock([column], sample) for column in counts)]
    dated = [clock for clock in clocks if clock.shape not in _UNDATED and clock.varies]
    last = np.append(~sample.steps, True)
    for entry, exit_ in permutations(dated if sample.steps.any() else [], 2):
        order = np.lexsort([exit_.times, entry.times, sample.cases])
        entered, left = entry.times[order], exit_.times[order]
        pause = (entered[1:] - left[:-1])[sample.steps] / DAY
        # Some systems end a state on the last day, or in the last second, before the next.
        joined = (pause >= 0) & (pause <= (1 if exit_.shape is Shape.DAY else 1 / 1_440))
        # A last state may end as it begins, but where earlier rows do that too, they are steps.
        instant = (left == entered) & ((left > entered)[~last].mean() >= _STATES)
        endless = (~has_ended(entered, left) | instant)[last]
        headed = hints_at("validity", entry.names[0])
        if joined.mean() >= _STATES and (headed or endless.mean() >= _STATES):
            return [entry.names, exit_.names]
    return []


def has_ended(entered: Times, left: Times) -> Flags:
    """A present state has a blank end, or one in a year such as 9999 or 1900."""
    return np.asarray((left >= entered - DAY) & (left <= np.fmax.reduce(entered) + 366 * DAY))


def resembles_a_clock(column: Column, sample: Sample, of_day: bool) -> bool:
    """Whether a column that was not taken resembles a clock, or the time `of_day`."""
    name, texts = column.name, column.texts
    if column.shape in (Shape.MOMENT, Shape.DAY):
        return not of_day and unprefixed(name)[0] != "case"
    if not matching(texts, r".*\d.*").any() or hints_at("duration", name) or names_a_quantity(name):
        return False
    if of_day:
        alike = column.shape is not Shape.NUMBER and bool(matching(texts, _HOUR_LIKE).all())
    else:
        alike = column.shape is Shape.COUNT or resemble_dates(texts)
        alike = alike or bool(matching(texts, _DAY_LIKE).all())
    named = hints_at("time of day" if of_day else "timestamp", name)
    return bool(alike or named) and sample.varies(column.cells)
