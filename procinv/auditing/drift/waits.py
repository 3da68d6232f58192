"""How long the steps take, as patterns whose values are the ranks of the waits."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.auditing.drift.patterns import MOST_ABSENT, Pattern, Patterns, ages, delays
from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.times import DAY

_FOLLOWED = 0.95
"""Every case is followed equally long: until this share of a step's occurrences have come. Else
the latest cases, which can show only short waits, would pass for a step that became quicker."""


def waits_of(patterns: Patterns) -> Patterns:
    log, each = patterns.log, []
    for pattern in patterns.each if log.times is not None else ():
        events = pattern.events[np.isfinite(_wait_days(log, pattern.events))]
        if len(pattern.activities) == 1 or not len(events):
            continue
        cases, delay, age = log.case_of_event[events], delays(log, events), ages(log)
        horizon = min(np.quantile(delay, _FOLLOWED, method="higher"), np.median(age))
        whole = patterns.absent[cases] <= MOST_ABSENT
        events = events[whole & (delay <= horizon) & (age[cases] >= horizon)]
        ranks = (pd.Series(_wait_days(log, events)).rank().to_numpy() - 0.5) / max(len(events), 1)
        if len(np.unique(ranks)) > 1:
            each.append(Pattern(pattern.activities, events, log.case_of_event[events], ranks))
    return replace(patterns, each=tuple(each), open_cases=np.zeros(log.case_count, dtype=bool))


def waits_at(patterns: Patterns, step: tuple[str, ...]) -> tuple[Ints, Floats]:
    """The cases that take this step, and its days in each."""
    events = patterns.named(step).events
    days = _wait_days(patterns.log, events)
    return patterns.log.case_of_event[events[np.isfinite(days)]], days[np.isfinite(days)]


def _wait_days(log: EventLog, events: Ints) -> Floats:
    assert log.times is not None
    return np.asarray((log.times[events] - log.times[events - 1]) / DAY)


def calendar_date(log: EventLog, step: Pattern, among: Flags) -> np.datetime64 | None:
    """The moment from which the waits that begin are different, if that parts them better than
    any start of a case does. A team that falls behind slows old and new cases alike."""
    assert log.times is not None
    begun, ranks = log.times[step.events[among] - 1], step.values[among].astype(float)
    order, sizes = np.argsort(begun, kind="stable"), np.arange(1, len(ranks))
    by_case, by_calendar = (
        np.cumsum(values - ranks.mean())[:-1] ** 2 / (sizes * sizes[::-1])
        for values in (ranks, ranks[order])
    )
    return begun[order[by_calendar.argmax() + 1]] if by_calendar.max() > by_case.max() else None
