"""Which activities and directly-follows pairs each case contains, in the order of their starts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.times import DAY
from procinv.preparation.open_cases import end_of_export

_LEAST_SHARE, _MOST_PATTERNS = 0.005, 1000
_MOST_UNSEEN, _MOST_UNSEEN_OF_ITS_OWN = 0.04, 0.3
"""Cases are compared from the age at which a pattern is still to come in at most this share of all
cases, and of those that will have it. The loss is then too small to count as a change."""
MOST_ABSENT = 0.3
"""An export of finished cases lacks the slow ones among the latest, which shifts every share."""
_KEPT_OPEN = 0.75
"""An export is of finished cases if it has under this share of the open ones to be expected."""
_LEAST_FOLLOWED = 0.2
"""A delay that only a few cases were old enough to show is weighted up, at most five times."""


@dataclass(frozen=True, eq=False)
class Pattern:
    """An activity, or two of which the second directly follows the first."""

    activities: tuple[str, ...]
    events: Ints
    """Its first occurrence in each case that has it."""
    cases: Ints
    """The cases that can be compared on it, ascending."""
    values: Floats | Flags
    """For each of `cases`, a value from 0 to 1, such as whether it has the pattern."""


@dataclass(frozen=True, eq=False)
class Patterns:
    each: tuple[Pattern, ...]
    log: EventLog
    """By the cases' starts. Where times do not order them, it has none, and stands as the file."""
    open_cases: Flags
    absent: Floats
    """Per case, the share of those which started with it that the export lacks, being too slow."""
    headless: Flags
    """Per case, whether it seems to have begun before the export does."""

    def named(self, activities: tuple[str, ...]) -> Pattern:
        return next(pattern for pattern in self.each if pattern.activities == activities)

    def counts(self, places: Ints) -> Floats:
        """Five tables of places by patterns, with sums over the comparable cases before each place.

        They are of the values, the cases, and those of them that are open, absent and headless.
        """
        counts = np.zeros((5, len(places), len(self.each)))
        kinds = np.stack([np.ones(len(self.absent)), self.open_cases, self.absent, self.headless])
        of_all = _running_sums(kinds)
        for column, pattern in enumerate(self.each):
            seen, cases = np.searchsorted(pattern.cases, places), pattern.cases
            are_first = cases.max(initial=-1) < len(cases)
            sums = of_all if are_first else _running_sums(kinds[:, cases])
            counts[:, :, column] = np.vstack([_running_sums(pattern.values)[seen], sums[:, seen]])
        return counts


def _running_sums(values: Floats | Flags) -> Floats:
    return np.asarray(np.insert(np.cumsum(values, axis=-1, dtype=float), 0, 0, axis=-1))


def patterns_of(log: EventLog, open_cases: Flags) -> Patterns:
    """Where times order the cases, those without any are left out."""
    log, order = _by_start(log.without([item.name for item in log.attributes]))
    names = [str(name) for name in log.activities.categories]
    codes = log.activities.codes.astype(np.int64)
    later = np.flatnonzero(log.positions > 0)
    events = np.concatenate([np.arange(log.event_count), later])
    keys = np.concatenate([codes, (codes[later - 1] + 1) * len(names) + codes[later]])
    _, firsts = np.unique(keys * log.case_count + log.case_of_event[events], return_index=True)
    distinct, offsets, sizes = np.unique(keys[firsts], return_index=True, return_counts=True)
    steps = [
        (names[key],)
        if key < len(names)
        else (names[key // len(names) - 1], names[key % len(names)])
        for key in distinct.tolist()
    ]
    commonest = sorted(range(len(steps)), key=lambda at: (-sizes[at], steps[at]))[:_MOST_PATTERNS]
    absent, headless = _absent(log, open_cases[order]), _headless(log)
    each = []
    for at in (at for at in commonest if sizes[at] >= _LEAST_SHARE * log.case_count):
        found = events[firsts[offsets[at] : offsets[at] + sizes[at]]]
        cases = np.flatnonzero(absent[: _old_enough(log, found)] <= MOST_ABSENT)
        each.append(Pattern(steps[at], found, cases, np.isin(cases, log.case_of_event[found])))
    return Patterns(tuple(each), log, open_cases[order], absent, headless)


def ages(log: EventLog) -> Floats:
    """Per case, the days from its start to the export."""
    assert log.start_times is not None and log.exported_at is not None
    return np.asarray((log.exported_at - log.start_times) / DAY)


def delays(log: EventLog, events: Ints) -> Floats:
    """The days from their cases' starts to `events`."""
    assert log.start_times is not None and log.times is not None
    return np.asarray((log.times[events] - log.start_times[log.case_of_event[events]]) / DAY)


def _by_start(log: EventLog) -> tuple[EventLog, Ints]:
    starts = log.start_times
    if starts is None or not np.fmin.reduce(starts) < np.fmax.reduce(starts):
        return replace(log, times=None), np.arange(log.case_count)
    order = np.argsort(starts, kind="stable")[: np.sum(~np.isnat(starts))]
    return replace(log.take(order), exported_at=end_of_export(log)), order


def _headless(log: EventLog) -> Flags:
    """Cases that open with what mostly comes mid-case, as soon as such an event could be due."""
    if log.times is None or log.start_times is None:
        return np.zeros(log.case_count, dtype=bool)
    waits = np.where(log.positions > 0, (log.times - np.roll(log.times, 1)) / DAY, np.nan)
    events = pd.DataFrame({"case": log.case_of_event, "code": log.activities.codes, "wait": waits})
    recent = events[log.offsets[log.case_count // 2] :].drop_duplicates(["case", "code"])
    shares = recent["wait"].notna().groupby(recent["code"]).mean()
    longest = events.groupby("code")["wait"].max().where(shares > 0.5)
    due = longest.reindex(log.activities.codes[log.offsets[:-1]]).to_numpy()
    return np.asarray((log.start_times - log.start_times[0]) / DAY <= due)


def _absent(log: EventLog, open_cases: Flags) -> Floats:
    if log.times is not None:
        durations = delays(log, log.offsets[1:][~open_cases] - 1)
        running = _share_longer(durations, ages(log))
        # Weighted towards the young, since old cases that are stuck tell nothing of the export.
        if running @ open_cases < _KEPT_OPEN * running @ running:
            return _share_longer(durations, ages(log), truncated=True)
    return np.zeros(log.case_count)


def _old_enough(log: EventLog, events: Ints) -> int:
    """How many of the first cases had time before the export to show what `events` are."""
    if log.times is None:
        return log.case_count
    most = min(_MOST_UNSEEN * log.case_count / len(events), _MOST_UNSEEN_OF_ITS_OWN)
    return int(np.sum(_share_longer(delays(log, events), ages(log), truncated=True) <= most))


def _share_longer(days: Floats, ages: Floats, truncated: bool = False) -> Floats:
    """For each of the descending `ages`, the share of `days` from a case's start that exceed it.

    `truncated` allows for the young cases, which could not show the long delays.
    """
    days = np.sort(days[~np.isnan(days)])
    weights = np.ones(len(days))
    if truncated:
        followed = np.searchsorted(-ages, -days, "right") / len(ages)
        weights /= np.maximum(followed, _LEAST_FOLLOWED)
    longer = np.append(np.cumsum(weights[::-1])[::-1], 0) / max(weights.sum(), 1)
    return np.asarray(longer[np.searchsorted(days, ages, "right")])
