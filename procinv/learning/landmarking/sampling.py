"""Landmarks: running cases as they stood at past moments, with what became of them.

The time from a landmark on is cut into bins. A bin is learned only from the landmarks for which it
had passed in full by the export, so no case is censored, and no input can give censoring away.
"""

from dataclasses import dataclass

import numpy as np

from procinv.core.log import EventLog, Flags, Floats, Ints, spans
from procinv.learning.targets.censoring import days_followed, days_until, last_events

_MOST_LANDMARKS, _LANDMARKS_PER_EVENT, _MOST_ROWS = 15_000, 3, 40_000
_HALF_LIFE_DAYS, _RECENT_CASES = 60.0, 300
"""A landmark's weight halves with this age, or with that of so many cases if they are older."""
_SHORT_EDGES = (*2.0 ** np.arange(-12, 0), 1, 2, 3, 4, 5, 6, 10)
_LEAST_SHARE = 0.03
"""A short bin is joined to the next until this share of the landmarks is settled in it."""
_LONG_EDGES = (7, 14, 21, 28, *np.round(42 * 1.5 ** np.arange(14)))
"""The first are weeks, as the backlog counts them."""
_FEWEST_CASES = 20


@dataclass(frozen=True, eq=False)
class LandmarkRows:
    """A row for each bin that a landmark's case entered without having its answer."""

    edges: Floats
    """In days from the landmark, from 0: the bounds of the bins that the log can tell of."""
    events: Ints
    """The case's last event before the landmark. In order."""
    idle_days: Floats
    bins: Ints
    settled: Flags
    days_ago: Floats
    """From the end of the bin to the export."""


def sample_landmarks(
    log: EventLog, settled_by: Ints, running: Flags, rng: np.random.Generator, effort: float
) -> LandmarkRows | None:
    """At random moments, the recent ones more often. None if too few cases had their answer.

    `settled_by` names, for each event, the one that shows its answer; -1 if none has yet.
    """
    ago, days = days_followed(log), np.where(settled_by < 0, np.inf, days_until(log, settled_by))
    # A case stands at an event until the next one, or if it is still running, until the export.
    until = np.where(last_events(log), ago * ~running[log.case_of_event], np.roll(ago, -1))
    stands = np.flatnonzero((ago > until) & (days > 0))
    if not len(stands):
        return None
    scale = _half_life(log, ago, np.minimum(days, ago)[stands]) / np.log(2)
    oldest = np.exp(-ago[stands] / scale)
    weights = np.exp(-until[stands] / scale) - oldest
    count = min(round(_MOST_LANDMARKS * effort), _LANDMARKS_PER_EVENT * log.event_count)
    marks = (np.arange(count) + rng.random(count)) * weights.sum() / count
    drawn = np.searchsorted(np.cumsum(weights), marks).clip(max=len(stands) - 1)
    followed = -scale * np.log(oldest[drawn] + rng.random(count) * weights[drawn])
    events = stands[drawn]
    idle = (ago[events] - followed).clip(min=0)
    needed, cases = days[events] - idle, log.case_of_event[events]

    edges = _edges(needed, followed, cases)
    entered = np.minimum(np.searchsorted(edges, needed), np.searchsorted(edges[1:], followed))
    landmarks, bins = np.repeat(np.arange(count), entered), spans(np.zeros_like(entered), entered)
    kept = np.sort(rng.permutation(len(bins))[: round(_MOST_ROWS * effort)])
    landmarks, bins = landmarks[kept], bins[kept]
    settled, days_ago = needed[landmarks] <= edges[bins + 1], followed[landmarks] - edges[bins + 1]
    if len(np.unique(cases[landmarks[settled]])) < _FEWEST_CASES:
        return None
    return LandmarkRows(edges, events[landmarks], idle[landmarks], bins, settled, days_ago)


def _half_life(log: EventLog, ago: Floats, days: Floats) -> float:
    """Never under the time that a running case still takes, or its end would seldom be seen."""
    starts = np.sort(np.fmax.reduceat(ago, log.offsets[:-1]))
    still_needed = np.square(days).sum() / days.sum() / 2
    return float(max(_HALF_LIFE_DAYS, np.nanmax(starts[:_RECENT_CASES]), still_needed))


def _edges(needed: Floats, followed: Floats, cases: Ints) -> Floats:
    edges, passed = [0.0], 0.0
    for edge in sorted((*_SHORT_EDGES, *_LONG_EDGES)):
        if len(np.unique(cases[(followed >= edge) & (needed > edges[-1])])) < _FEWEST_CASES:
            break
        share = float(np.mean(needed <= edge))
        if edge in _LONG_EDGES or share - passed >= _LEAST_SHARE:
            edges, passed = [*edges, edge], share
    return np.array(edges)
