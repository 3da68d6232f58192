"""The changes of a process, each with the rates that differ and a sentence."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from procinv.auditing.drift.change_points import Contrast, change_points
from procinv.auditing.drift.patterns import Pattern, Patterns, delays, patterns_of
from procinv.auditing.drift.waits import calendar_date, waits_at, waits_of
from procinv.core.log import EventLog, Flags, Floats
from procinv.core.times import iso_times, time_of
from procinv.core.wording import duration, quoted

_MOST_DIFFERENCES = 30
_ENOUGH_TO_LIST = 0.5
"""Once a change is certain, half the evidence will do to name a pattern as a part of it."""
_PAIR_WEIGHT = 0.2
"""An activity that comes or goes shifts the pairs around it, and is the plainer thing to name."""
_NEVER = 0.005
_LEAST_RATIO, _LEAST_OF_CASE = 1.5, 0.01
"""A step's median wait must change by this factor, and by this share of a case's median time."""
_SAME_CHANGE = 0.025
"""Changes within this share of the cases are one."""


@dataclass(frozen=True)
class Difference:
    """The share of cases that contain something, in the periods before and after a change."""

    what: str
    before: float
    after: float
    activities: tuple[str, ...]
    """One, or two of which the second directly follows the first."""


@dataclass(frozen=True)
class WaitDifference(Difference):
    """A step's median times. The shares are of its cases that take longer than `between` them."""

    days_before: float
    days_after: float
    between: float


@dataclass(frozen=True)
class Change:
    time: str | None
    """When the first case after the change starts. None if the log has no times."""
    cases_before: int
    summary: str
    differences: tuple[Difference, ...]
    """The most telling first."""

    @property
    def moment(self) -> np.datetime64 | None:
        return None if self.time is None else time_of(self.time)

    @property
    def when(self) -> str:
        """As "4 Jan 2018", or "case 1,201" without times."""
        if self.moment is None:
            return f"case {self.cases_before + 1:,}"
        return day_of(self.moment)


def find_changes(log: EventLog, open_cases: Flags) -> tuple[Change, ...]:
    """The changes in what the cases contain, the earliest first."""
    return changes_in(patterns_of(log, open_cases))


def changes_in(patterns: Patterns) -> tuple[Change, ...]:
    return tuple(
        _change(patterns.log, place, _differences(patterns, contrast))
        for place, contrast in change_points(patterns).items()
    )


def with_waits(changes: tuple[Change, ...], patterns: Patterns) -> tuple[Change, ...]:
    """`changes`, and the steps that became slower or quicker."""
    waits, log, found = waits_of(patterns), patterns.log, list(changes)
    contrasts = change_points(waits)
    bounds = [0, *contrasts, log.case_count]
    for first, place, last in zip(bounds, bounds[1:], bounds[2:], strict=False):
        steps = [
            (step, difference)
            for step in (waits.each[at] for at in _most_telling(waits, contrasts[place].evidence))
            if (difference := _wait_difference(patterns, step, first, place, last))
        ]
        if not steps:
            continue
        step = steps[0][0]
        differences: tuple[Difference, ...] = tuple(difference for _, difference in steps)
        moment = calendar_date(log, step, (first <= step.cases) & (step.cases < last))
        if moment is not None and log.start_times is not None:
            place = min(int(np.searchsorted(log.start_times, moment)), log.case_count - 1)
        near = [old for old in found if abs(old.cases_before - place) < _SAME_CHANGE * bounds[-1]]
        if near:
            found.remove(near[0])
            place, order = near[0].cases_before, near[0].differences
            differences = (*order[:2], *differences, *order[2:])[:_MOST_DIFFERENCES]
        found.append(_change(log, place, differences))
    return tuple(sorted(found, key=lambda change: change.cases_before))


def day_of(moment: np.datetime64) -> str:
    year, month, day = str(np.datetime_as_string(moment, unit="D")).rsplit("-", 2)
    return f"{int(day)} {date(2000, int(month), 1):%b} {year}"


def _change(log: EventLog, place: int, differences: tuple[Difference, ...]) -> Change:
    """Its sentence has the most telling difference of each kind and direction."""
    kinds = {(type(each), each.after > each.before): each for each in reversed(differences)}
    told = [each for each in differences if each in kinds.values()][:3]
    summary = ", and ".join(map(_clause, told)) + "."
    if log.start_times is None:
        return Change(None, place, summary, differences)
    moment = log.start_times[[place]]
    place = int(np.searchsorted(log.start_times, moment[0]))
    return Change(iso_times(moment)[0], place, summary, differences)


def _most_telling(patterns: Patterns, evidence: Floats) -> list[int]:
    weights = [1 if len(each.activities) == 1 else _PAIR_WEIGHT for each in patterns.each]
    order = np.argsort(-evidence * weights, kind="stable")
    return list(order[evidence[order] >= _ENOUGH_TO_LIST][:_MOST_DIFFERENCES])


def _differences(patterns: Patterns, contrast: Contrast) -> tuple[Difference, ...]:
    return tuple(
        Difference(
            " → ".join(patterns.each[at].activities),
            round(float(contrast.before[at]), 4),
            round(float(contrast.after[at]), 4),
            patterns.each[at].activities,
        )
        for at in _most_telling(patterns, contrast.evidence)
    )


def _wait_difference(patterns: Patterns, step: Pattern, *bounds: int) -> WaitDifference | None:
    """Of the cases that were compared, but with their longest waits too."""
    log = patterns.log
    cases, days = waits_at(patterns, step.activities)
    sides = np.split(days, np.searchsorted(cases, np.minimum(bounds, step.cases[-1] + 1)))[1:3]
    before, after = (float(np.median(days)) for days in sides)
    usual = np.nanmedian(delays(log, log.offsets[1:] - 1))
    low, high = sorted((before, after))
    if high < _LEAST_RATIO * low or high - low <= _LEAST_OF_CASE * usual:
        return None
    between = (before + after) / 2
    what = f"{' → '.join(step.activities)} in over {duration(between)}"
    slow_before, slow_after = (round(float(np.mean(days > between)), 4) for days in sides)
    return WaitDifference(what, slow_before, slow_after, step.activities, before, after, between)


def _clause(difference: Difference) -> str:
    names = [quoted([name]) for name in difference.activities]
    before, after = difference.before, difference.after
    trend = "up" if after > before else "down"
    if isinstance(difference, WaitDifference):
        times = (
            f"{duration(difference.days_after)}, {trend} from {duration(difference.days_before)}"
        )
        return f"{names[1]} follows {names[0]} after a median of {times}"
    verb = "occurs" if len(names) == 1 else f"directly follows {names[0]}"
    if len(names) == 2 and names[0] == names[1]:
        verb = "directly follows itself"
    if after < _NEVER:
        never = "no longer" if after == 0 else "hardly ever"
        return f"{names[-1]} {never} {verb} (before: {before:.0%} of cases)"
    return f"{names[-1]} {verb} in {after:.0%} of cases, {trend} from {before:.0%}"
