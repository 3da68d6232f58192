"""The changes of a process, each with the rates that differ and a sentence."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from procinv.auditing.drift.change_points import Contrast, change_points
from procinv.auditing.drift.patterns import Patterns, patterns_of
from procinv.core.log import EventLog, Flags
from procinv.core.times import iso_times, time_of
from procinv.core.wording import quoted

_MOST_DIFFERENCES = 30
_ENOUGH_TO_LIST = 0.5
"""Once a change is certain, half the evidence will do to name a pattern as a part of it."""
_PAIR_WEIGHT = 0.2
"""An activity that comes or goes shifts the pairs around it, and is the plainer thing to name."""
_NEVER = 0.005


@dataclass(frozen=True)
class Difference:
    """The share of cases that contain something, in the periods before and after a change."""

    what: str
    before: float
    after: float
    activities: tuple[str, ...]
    """One, or two of which the second directly follows the first."""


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
    changes = []
    for place, contrast in change_points(patterns).items():
        time = None if patterns.starts is None else iso_times(patterns.starts[[place]])[0]
        differences = _differences(patterns, contrast)
        changes.append(Change(time, place, _summary(differences), differences))
    return tuple(changes)


def day_of(moment: np.datetime64) -> str:
    year, month, day = str(np.datetime_as_string(moment, unit="D")).rsplit("-", 2)
    return f"{int(day)} {date(2000, int(month), 1):%b} {year}"


def _differences(patterns: Patterns, contrast: Contrast) -> tuple[Difference, ...]:
    weights = np.array([1 if len(steps) == 1 else _PAIR_WEIGHT for steps in patterns.steps])
    order = np.argsort(-weights * contrast.evidence, kind="stable")
    return tuple(
        Difference(
            " → ".join(patterns.steps[at]),
            round(float(contrast.before[at]), 4),
            round(float(contrast.after[at]), 4),
            patterns.steps[at],
        )
        for at in order[contrast.evidence[order] >= _ENOUGH_TO_LIST][:_MOST_DIFFERENCES]
    )


def _summary(differences: tuple[Difference, ...]) -> str:
    """The most telling difference, and the most telling one in the other direction."""
    first = differences[0]
    rises = first.after > first.before
    opposite = [it for it in differences if (it.after > it.before) != rises]
    return ", and ".join(map(_clause, [first, *opposite[:1]])) + "."


def _clause(difference: Difference) -> str:
    names = [quoted([name]) for name in difference.activities]
    before, after = difference.before, difference.after
    verb = "occurs" if len(names) == 1 else f"directly follows {names[0]}"
    if len(names) == 2 and names[0] == names[1]:
        verb = "directly follows itself"
    if after < _NEVER:
        never = "no longer" if after == 0 else "hardly ever"
        return f"{names[-1]} {never} {verb} (before: {before:.0%} of cases)"
    trend = "up" if after > before else "down"
    return f"{names[-1]} {verb} in {after:.0%} of cases, {trend} from {before:.0%}"
