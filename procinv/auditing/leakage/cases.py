"""What happened in each case and what its fields hold, in the form that all checks read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.dependence import ranks_of
from procinv.auditing.leakage.thresholds import FEWEST_OF_A_KIND, MOST_ACTIVITIES, SELDOM
from procinv.auditing.sequence import repeats
from procinv.core.examples import Examples
from procinv.core.hindsight import Blank
from procinv.core.log import Attribute, EventLog, Flags, Floats, Ints, Times
from procinv.core.times import DAY
from procinv.preparation.open_cases import end_of_export

NEVER = np.iinfo(np.int32).max

Table = NDArray[np.int32]
"""Cases by steps, or by activities."""


@dataclass(frozen=True, eq=False)
class Field:
    """An attribute with one value for each case."""

    attribute: Attribute
    codes: Ints
    """Indices into `values`; -1 where it is empty."""
    values: "pd.Index[Any]"
    """The commonest first."""
    numbers: Floats
    """A date in days from the case's start, a flag as 0 or 1; NaN for values without an order."""
    shown: Ints
    """The moment from which the file shows each value."""

    @property
    def name(self) -> str:
        return self.attribute.name

    @cached_property
    def empty(self) -> Flags:
        return self.codes < 0

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes + 1)[1:]

    @cached_property
    def ranks(self) -> Floats:
        return ranks_of(self.numbers)

    @cached_property
    def has_order(self) -> bool:
        return self.attribute.kind in ("date", "number") or len(self.values) == 2

    @cached_property
    def bins(self) -> Ints:
        """Each common value apart. Rare ones go together, or by tenths if they have an order."""
        is_common = np.append(self.sizes >= thresholds.FEWEST_FOR_A_RATE, True)[self.codes]
        tenths = np.nan_to_num(self.ranks // 0.1)
        return pd.factorize(np.where(is_common, self.codes, -2 - tenths))[0]

    @cached_property
    def is_dated(self) -> bool:
        """Whether the file itself says when it was written, by putting it on a later event."""
        return bool(2 * np.count_nonzero(self.shown[~self.empty]) > self.sizes.sum())

    def blank_as(self, blank: Blank) -> Flags:
        """The cases that are empty or hold `blank`."""
        if blank is None or isinstance(blank, str) != (self.attribute.kind in ("category", "date")):
            return self.empty
        return np.asarray(np.append(self.values == blank, True)[self.codes])


@dataclass(frozen=True, eq=False)
class CaseTable:
    """The steps and fields of all cases.

    A step is the first occurrence of an activity, or its second, and is known by its column in
    the tables. Time is counted in moments, which tied events share, so their order tells nothing.
    The search takes the cases in the order of their starts.
    """

    examples: Examples

    @property
    def log(self) -> EventLog:
        return self.examples.log

    @cached_property
    def open(self) -> Flags:
        return self.examples.open_cases

    @cached_property
    def moments(self) -> Ints:
        """Per event, how many different times its case has had before."""
        log = self.log
        if log.times is None:
            return log.positions
        passed = np.cumsum(np.append(True, log.times[1:] != log.times[:-1]))
        return np.asarray(passed - passed[log.offsets[log.case_of_event]])

    @cached_property
    def tied(self) -> Flags:
        """Per event, whether another of its case has the same time."""
        again = (np.diff(self.moments) == 0) & (self.log.positions[1:] > 0)
        return np.asarray(np.append(False, again) | np.append(again, False))

    def days(self, times: Times | np.datetime64 | None, count: int = 1) -> Floats:
        """Since 1970. For a log without times, `count` that are missing."""
        if times is None:
            return np.full(count, np.nan)
        return np.atleast_1d((times - np.datetime64(0, "us")) / DAY)

    @cached_property
    def event_days(self) -> Floats:
        return self.days(self.log.times, self.log.event_count)

    @cached_property
    def starts(self) -> Floats:
        return self.days(self.log.start_times, self.log.case_count)

    @cached_property
    def ends(self) -> Floats:
        return self.days(self.log.end_times, self.log.case_count)

    @cached_property
    def export_day(self) -> float:
        return float(self.days(end_of_export(self.log))[0])

    @cached_property
    def activities(self) -> list[str]:
        """Those that are common enough to judge a field by."""
        sizes = pd.Series(self.log.activities).value_counts().rename(index=str).sort_index()
        return sorted(sizes[sizes >= FEWEST_OF_A_KIND].nlargest(MOST_ACTIVITIES).index)

    def counts_in(self, log: EventLog) -> Table:
        """Of each of `activities` in each case of this log or another."""
        table = np.zeros((log.case_count, len(self.activities) + 1), dtype=np.int32)
        np.add.at(table, (log.case_of_event, self._columns(log)), 1)
        return table[:, :-1]

    @cached_property
    def counts(self) -> Table:
        return self.counts_in(self.log)

    @cached_property
    def first_event(self) -> Table:
        """Of each activity in each case; -1 if none."""
        return self._events(self._occurrence == 0)

    @cached_property
    def last_event(self) -> Table:
        counts = np.pad(self.counts, ((0, 0), (0, 1)))[self._cells]
        return self._events(self._occurrence + 1 == counts)

    @cached_property
    def moment_of_step(self) -> Table:
        """`NEVER` where the case lacks the step."""
        events = np.hstack([self.first_event, self._events(self._occurrence == 1)])
        return np.asarray(np.append(self.moments, NEVER)[events], dtype=np.int32)

    @cached_property
    def has_step(self) -> Flags:
        return np.asarray(self.moment_of_step != NEVER)

    def has_any(self, steps: list[int]) -> Flags:
        return np.asarray(self.has_step[:, steps].any(axis=1))

    def first_moment(self, steps: list[int]) -> Ints:
        """Per case, that of the first of these steps."""
        return np.asarray(self.moment_of_step[:, steps].min(axis=1, initial=NEVER))

    def shows_with_step(self, field: Field) -> bool:
        """Whether its values stand on one step, also in the cases that begin with another."""
        is_late = field.shown[~field.empty] > 0
        if is_late.sum() < FEWEST_OF_A_KIND or not self.activities:
            return False
        with_step = (self.moment_of_step == field.shown[:, None])[~field.empty]
        return bool(with_step[is_late, with_step.sum(axis=0).argmax()].mean() >= thresholds.USUALLY)

    def end_cases(self, names: tuple[str, ...]) -> bool:
        """Whether the closed cases that have these activities seldom go on after them."""
        first = self.first_moment(self.steps(names))[~self.open]
        goes_on = first < self.moments[self.log.offsets[1:] - 1][~self.open]
        return bool(goes_on.sum() <= SELDOM * np.sum(first != NEVER))

    def names(self, steps: list[int]) -> tuple[str, ...]:
        return tuple(self.activities[step % len(self.activities)] for step in steps)

    def steps(self, names: tuple[str, ...]) -> list[int]:
        return [self.activities.index(name) for name in names if name in self.activities]

    @cached_property
    def changes(self) -> dict[Attribute, Ints]:
        """For each event attribute, how often it takes another value in each case."""
        log, found = self.log, {}
        for attribute in log.attributes:
            if not log.per_case(attribute):
                codes = pd.factorize(log.values(attribute))[0]
                codes, cases = codes[codes >= 0], log.case_of_event[codes >= 0]
                changed = (np.diff(codes) != 0) & (np.diff(cases) == 0)
                found[attribute] = np.bincount(cases[1:][changed], minlength=log.case_count)
        return found

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The case attributes, and the first values of event attributes that seldom change."""
        log, starts, fields = self.log, self.log.offsets[:-1], {}
        for attribute in log.attributes:
            values, position = log.values(attribute), log.known_from.get(attribute.name, 0)
            if not log.per_case(attribute):
                if attribute.dated or np.mean(self.changes[attribute] > 0) > SELDOM:
                    continue
                position = log.first_positions(values.notna().to_numpy())
                values = values.iloc[starts + position % log.lengths]
            shown = self.moments[starts + np.minimum(position, log.lengths - 1)]
            fields[attribute.name] = self.field(attribute, values, shown)
        return fields

    @cached_property
    def undated(self) -> list[Field]:
        return [field for field in self.fields.values() if not field.is_dated]

    def field(self, attribute: Attribute, column: "pd.Series[Any]", shown: Ints) -> Field:
        codes, values = pd.factorize(column, sort=True)
        values = pd.Index(np.asarray(values))
        numbers = np.where((codes < 0) | (len(values) != 2), np.nan, codes)
        if attribute.kind == "date":
            numbers = self.days(column.dt.tz_localize(None).to_numpy()) - self.starts
        elif attribute.kind == "number":
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
        order = np.argsort(-np.bincount(codes + 1)[1:], kind="stable")
        codes = np.append(order.argsort(), -1)[codes]
        return Field(attribute, codes, values[order], numbers, shown)

    def _columns(self, log: EventLog) -> Ints:
        """Per event, its place in `activities`; -1 for a rare one."""
        columns = pd.Index(self.activities).get_indexer(log.activities.categories)
        return np.asarray(columns[log.activities.codes], dtype=np.int64)

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        return self.log.case_of_event, self._columns(self.log)

    @cached_property
    def _occurrence(self) -> Ints:
        return repeats(self.log)

    def _events(self, chosen: Flags) -> Table:
        table = np.full((self.log.case_count, len(self.activities) + 1), -1, dtype=np.int32)
        table[self._cells[0][chosen], self._cells[1][chosen]] = np.flatnonzero(chosen)
        return table[:, :-1]
