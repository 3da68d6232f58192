"""Kaplan-Meier estimates from durations of which some are still running."""

import numpy as np

from procinv.core.log import EventLog, Flags, Floats
from procinv.core.point_in_time import case_starts
from procinv.core.times import DAY
from procinv.preparation.open_cases import silences

HALVES = (0.5 - 1e-9, 0.5 + 1e-9)
"""Where the shares come to one half exactly, the median lies between two durations."""


def case_days(log: EventLog, open_cases: Flags) -> Floats:
    """From each case's start to its end, or to the export if it is open. NaN without times."""
    if log.times is None or log.end_times is None:
        return np.full(log.case_count, np.nan)
    days = (log.end_times - case_starts(log)) / DAY
    return np.asarray(days + np.where(open_cases, idle_days(log), 0))


def idle_days(log: EventLog) -> Floats:
    return np.asarray(silences(log) / (DAY / np.timedelta64(1, "s")))


def masses(days: Floats, running: Flags) -> Floats:
    """Each duration's probability. A running one passes its share on to the longer ones."""
    order = np.lexsort((running, days))[: np.isfinite(days).sum()]
    survival = np.cumprod(1 - ~running[order] / np.arange(len(order), 0, -1))
    shares = np.zeros(len(days))
    shares[order] = -np.diff(survival, prepend=1)
    return shares


def median(days: Floats, shares: Floats) -> float | None:
    """None if the `shares` do not reach one half, as when most cases are still running.

    >>> days = np.array([1.0, 2, 3, 4, 5])
    >>> [median(days, masses(days, days == still)) for still in (0, 1, 2)]
    [3.0, 3.5, 4.0]
    """
    order = np.argsort(days)
    order = order[shares[order] > 0]
    middle = np.searchsorted(np.cumsum(shares[order]), HALVES)
    reached = order[middle[middle < len(order)]]
    return float(days[reached].mean()) if len(reached) else None


def percentiles(days: Floats, running: Flags) -> Floats:
    """Each duration's place among all, from 0 to 1. For a running one, the place to expect."""
    _, ranks = np.unique(days, return_inverse=True)
    ties = np.bincount(ranks, masses(days, running))
    up_to = np.cumsum(ties)
    return np.where(running, (1 + up_to[ranks]) / 2, (up_to - ties / 2)[ranks])
