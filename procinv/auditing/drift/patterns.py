"""Which activities and directly-follows pairs each case contains, in the order of their starts."""

from dataclasses import dataclass, replace

import numpy as np

from procinv.core.log import EventLog, Flags, Floats, Ints, Times
from procinv.core.times import DAY
from procinv.preparation.open_cases import end_of_export

_LEAST_SHARE, _MOST_PATTERNS = 0.005, 1000
_MOST_UNSEEN, _MOST_UNSEEN_OF_ITS_OWN = 0.04, 0.3
"""Cases are compared from the age at which a pattern is still to come in at most this share of all
cases, and of those that will have it. The loss is then too small to count as a change."""
_MOST_ABSENT = 0.3
"""An export of finished cases lacks the slow ones among the latest, which shifts every share."""
_KEPT_OPEN = 0.75
"""An export is such a one if it has under this share of the open cases that its durations imply."""
_LEAST_FOLLOWED = 0.2
"""A delay that only a few cases were old enough to show is weighted up, at most five times."""


@dataclass(frozen=True, eq=False)
class Patterns:
    """A pattern is one activity, or two of which the second directly follows the first."""

    steps: tuple[tuple[str, ...], ...]
    cases: tuple[Ints, ...]
    """Per pattern, the places of the cases that contain it, ascending."""
    comparable: Ints
    """Per pattern, how many of the first cases had time to show it before the export."""
    open_cases: Flags
    absent: Floats
    """Per case, the share of those which started with it that the export lacks, being too slow."""
    starts: Times | None
    """Ascending. None where times do not order the cases, which then stand as in the file."""

    @property
    def case_count(self) -> int:
        return len(self.open_cases)

    def counts(self, places: Ints) -> Floats:
        """Four tables of places by patterns, which count the comparable cases before each place.

        They are: those with the pattern, all of them, the open ones, and the absent ones.
        """
        seen = np.minimum(places[:, None], self.comparable)
        having = np.empty(seen.shape)
        for column, cases in enumerate(self.cases):
            having[:, column] = np.searchsorted(cases, seen[:, column])
        lacking = [np.append(0, np.cumsum(each))[seen] for each in (self.open_cases, self.absent)]
        return np.stack([having, seen, *lacking])

    def only(self, chosen: Ints) -> "Patterns":
        steps = tuple(self.steps[at] for at in chosen)
        cases = tuple(self.cases[at] for at in chosen)
        return replace(self, steps=steps, cases=cases, comparable=self.comparable[chosen])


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
    kept = [at for at in commonest if sizes[at] >= _LEAST_SHARE * log.case_count]
    occurrences = [events[firsts[offsets[at] : offsets[at] + sizes[at]]] for at in kept]
    patterns = Patterns(
        tuple(steps[at] for at in kept),
        tuple(log.case_of_event[found] for found in occurrences),
        np.full(len(kept), log.case_count),
        open_cases[order],
        np.zeros(log.case_count),
        log.start_times,
    )
    return _allow_for_the_end(patterns, log, occurrences)


def _by_start(log: EventLog) -> tuple[EventLog, Ints]:
    starts = log.start_times
    if starts is None or not np.fmin.reduce(starts) < np.fmax.reduce(starts):
        return replace(log, times=None), np.arange(log.case_count)
    order = np.argsort(starts, kind="stable")[: np.sum(~np.isnat(starts))]
    return replace(log.take(order), exported_at=end_of_export(log)), order


def _allow_for_the_end(patterns: Patterns, log: EventLog, occurrences: list[Ints]) -> Patterns:
    """The latest cases are cut off, or are there only if they were quick. Neither is a change."""
    starts, ends, times = log.start_times, log.end_times, log.times
    if starts is None or ends is None or times is None or log.exported_at is None:
        return patterns
    ages = (log.exported_at - starts) / DAY
    durations = ((ends - starts) / DAY)[~patterns.open_cases]
    absent: Floats = np.zeros(log.case_count)
    running = _share_longer(durations, ages)
    # Weighted towards the young, since old cases that are stuck tell nothing of the export.
    if running @ patterns.open_cases < _KEPT_OPEN * running @ running:
        absent = _share_longer(durations, ages, truncated=True)
    comparable = []
    for events in occurrences:
        delays = (times[events] - starts[log.case_of_event[events]]) / DAY
        most = min(_MOST_UNSEEN * log.case_count / len(events), _MOST_UNSEEN_OF_ITS_OWN)
        unseen = _share_longer(delays, ages, truncated=True)
        comparable.append(np.sum((unseen <= most) & (absent <= _MOST_ABSENT)))
    return replace(patterns, comparable=np.array(comparable, dtype=np.int64), absent=absent)


def _share_longer(delays: Floats, ages: Floats, truncated: bool = False) -> Floats:
    """For each of the descending `ages`, the share of delays from a case's start that exceed it.

    `truncated` allows for the young cases, which could not show the long delays.
    """
    delays = np.sort(delays[~np.isnan(delays)])
    weights = np.ones(len(delays))
    if truncated:
        followed = np.searchsorted(-ages, -delays, "right") / len(ages)
        weights /= np.maximum(followed, _LEAST_FOLLOWED)
    longer = np.append(np.cumsum(weights[::-1])[::-1], 0) / max(weights.sum(), 1)
    return np.asarray(longer[np.searchsorted(delays, ages, "right")])
