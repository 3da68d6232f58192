"""What happened in each case and what its fields hold, in the form that all evidence reads."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.auditing.leakage import thresholds
from procinv.core.examples import Examples
from procinv.core.hindsight import Blank
from procinv.core.log import Attribute, EventLog, Flags, Floats, Ints
from procinv.preparation.open_cases import end_of_export

NEVER = np.iinfo(np.int32).max
DAY = np.timedelta64(1, "D")

Table = NDArray[np.int32]
"""Cases by steps."""


@dataclass(frozen=True, eq=False)
class Field:
    """An attribute with one value for each case."""

    attribute: Attribute
    values: "pd.Series[Any]"
    shown: Ints
    """The moment from which the file shows each value."""

    @property
    def name(self) -> str:
        return self.attribute.name

    @cached_property
    def empty(self) -> Flags:
        return self.values.isna().to_numpy()

    @cached_property
    def sizes(self) -> "pd.Series[int]":
        """Cases by value, the commonest first."""
        sizes = self.values.value_counts().sort_index()
        return sizes[sizes > 0].sort_values(ascending=False, kind="stable")

    @cached_property
    def is_recorded_late(self) -> bool:
        """Whether the file itself says when it was written, by putting it on a later event."""
        return bool(2 * np.count_nonzero(self.shown[~self.empty]) > (~self.empty).sum())

    def holds(self, value: object) -> Flags:
        return (self.values == value).to_numpy(dtype=bool, na_value=False)

    def blank_as(self, blank: Blank) -> Flags:
        """The cases that are empty or hold `blank`."""
        is_text = self.attribute.kind in ("category", "date")
        if blank is None or isinstance(blank, str) != is_text:
            return self.empty
        return self.empty | self.holds(blank)


@dataclass(frozen=True, eq=False)
class Histories:
    """The steps of all cases.

    A step is the first occurrence of an activity, or its second, and is known by its column in
    the tables. Time is counted in moments, which tied events share, so their order tells nothing.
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
        repeats = (np.diff(self.moments) == 0) & (self.log.positions[1:] > 0)
        return np.asarray(np.append(False, repeats) | np.append(repeats, False))

    @cached_property
    def export(self) -> np.datetime64 | None:
        return end_of_export(self.log)

    @cached_property
    def start_order(self) -> Ints:
        starts = self.log.start_times
        return np.arange(self.log.case_count) if starts is None else starts.argsort(kind="stable")

    @cached_property
    def activities(self) -> list[str]:
        """Those that are common enough to judge a field by."""
        sizes = pd.Series(self.log.activities).value_counts()
        sizes.index = sizes.index.astype(str)
        sizes = sizes[sizes >= thresholds.FEWEST_CHANGES].sort_index()
        return sorted(sizes.nlargest(thresholds.MOST_ACTIVITIES).index)

    @cached_property
    def activity_of_event(self) -> Ints:
        """Its index in `activities`; -1 for a rare one."""
        columns = pd.Index(self.activities).get_indexer(self.log.activities.categories)
        return np.asarray(columns[self.log.activities.codes], dtype=np.int64)

    @cached_property
    def occurrence(self) -> Ints:
        """Per event, how often its activity has come before in the case."""
        keys = self.log.case_of_event * (len(self.activities) + 1) + self.activity_of_event + 1
        return np.asarray(pd.Series(keys).groupby(keys).cumcount(), dtype=np.int64)

    @cached_property
    def step_of_event(self) -> Ints:
        """-1 for a rare activity, or from the third occurrence on."""
        steps = self.activity_of_event + self.occurrence * len(self.activities)
        return np.where((self.activity_of_event >= 0) & (self.occurrence < 2), steps, -1)

    @cached_property
    def moment_of_step(self) -> Table:
        """`NEVER` where the case lacks the step."""
        table = np.full((self.log.case_count, 2 * len(self.activities) + 1), NEVER, dtype=np.int32)
        table[self.log.case_of_event, self.step_of_event] = self.moments
        return table[:, :-1]

    @cached_property
    def has_step(self) -> Flags:
        return np.asarray(self.moment_of_step != NEVER)

    @cached_property
    def has_activity(self) -> Flags:
        return self.has_step[:, : len(self.activities)]

    @cached_property
    def first_event(self) -> Table:
        """Of each activity in each case; -1 if none."""
        return self._events(self.occurrence == 0)

    @cached_property
    def last_event(self) -> Table:
        repeats = self.counts[self.log.case_of_event, self.activity_of_event] - 1
        return self._events(self.occurrence == repeats)

    @cached_property
    def counts(self) -> Table:
        """Of each activity in each case."""
        table = np.zeros((self.log.case_count, len(self.activities) + 1), dtype=np.int32)
        np.add.at(table, (self.log.case_of_event, self.activity_of_event), 1)
        return table[:, : max(len(self.activities), 1)]

    def has_any(self, steps: list[int]) -> Flags:
        return np.asarray(self.has_step[:, steps].any(axis=1))

    def names(self, steps: list[int]) -> list[str]:
        return [self.activities[step % len(self.activities)] for step in steps]

    def is_repeat(self, step: int) -> bool:
        return step >= len(self.activities)

    def days(self, dates: "pd.Series[Any]") -> Floats:
        """Since the log's first event."""
        assert self.log.times is not None
        return np.asarray((dates.dt.tz_localize(None).to_numpy() - self._origin) / DAY)

    @cached_property
    def event_days(self) -> Floats:
        assert self.log.times is not None
        return np.asarray((self.log.times - self._origin) / DAY)

    @cached_property
    def fields(self) -> list[Field]:
        """The case attributes, and the first values of event attributes that seldom change."""
        log, fields = self.log, []
        for attribute in log.attributes:
            values, starts = log.values(attribute), log.offsets[:-1]
            if attribute.level == "case":
                position = log.known_from.get(attribute.name, 0)
            elif (self.changes(attribute) == 0).mean() >= thresholds.STEADY_IN_CASE:
                recorded = np.where(values.notna(), log.positions, NEVER)
                position = np.minimum.reduceat(recorded, starts)
                values = values.iloc[starts + position % NEVER].reset_index(drop=True)
            else:
                continue
            shown = self.moments[starts + np.minimum(position, log.lengths - 1)]
            fields.append(Field(attribute, values, shown))
        return fields

    def changes(self, attribute: Attribute) -> Ints:
        """Per case, how often an event attribute takes another value."""
        codes = pd.factorize(self.log.values(attribute))[0]
        codes, cases = codes[codes >= 0], self.log.case_of_event[codes >= 0]
        changed = (np.diff(codes) != 0) & (np.diff(cases) == 0)
        return np.bincount(cases[1:][changed], minlength=self.log.case_count)

    def comes_in_time(self, field: Field, steps: list[int], filled: Flags) -> bool:
        """Whether one of the steps has happened by the time that the file shows the value."""
        cases = np.flatnonzero(filled & self.has_any(steps))
        earliest = np.array(steps)[self.moment_of_step[cases][:, steps].argmin(axis=1)]
        moments, shown = self.moment_of_step[cases, earliest], field.shown[cases]
        if not len(cases) or (moments <= shown).mean() >= thresholds.TIED_WITH_START:
            return True
        alone = ~self.tied[self.first_event[cases, earliest % len(self.activities)]]
        return bool((moments < shown + alone).mean() > thresholds.OPENS_CASE)

    @cached_property
    def _origin(self) -> np.datetime64:
        assert self.log.times is not None
        return np.datetime64(np.fmin.reduce(self.log.times))

    def _events(self, chosen: Flags) -> Table:
        table = np.full((self.log.case_count, len(self.activities) + 1), -1, dtype=np.int32)
        events = np.flatnonzero(chosen)
        table[self.log.case_of_event[events], self.activity_of_event[events]] = events
        return table[:, :-1]
