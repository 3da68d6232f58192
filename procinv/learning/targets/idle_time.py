"""A forecast made at a case's last event, corrected for the time that it has been idle since.

This stands in where a run has no landmark model. A part of the forecast is the wait for the next
event, and the rest are the steps after that. Idle time rules out the shorter waits, but leaves
those steps still to come.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from procinv.core.log import Flags, Floats
from procinv.learning.targets.heads.duration import COVERAGE
from procinv.learning.targets.next_waits import NextWaits
from procinv.learning.targets.residual import TimeDistribution

SHARES = (np.arange(200) + 0.5) / 200
_SURPRISE = 0.01
"""The chance that a wait is unlike any that the forecast knows. A case that has outwaited them all
is then expected to wait as long again, not to go on at once."""


@dataclass(frozen=True, eq=False)
class Idleness:
    days: Floats
    """Per case, since its last event."""
    wait_shares: Floats
    """How much of its remaining time the wait for the next event usually is."""
    known_open: Flags
    next_waits: Mapping[str, NextWaits] | None
    """By last activity. None for a run without landmark models."""


def after_idling(
    quantiles: Floats,
    idle_days: Floats,
    wait_shares: Floats | float = 1.0,
    reach: float = COVERAGE / 2,
) -> TimeDistribution:
    """What is left of a duration with these `quantiles` at `SHARES`, if the wait for the next event
    is that share of it. The interval runs between the quantiles `reach` from the median."""
    idle, share = np.nan_to_num(idle_days)[:, None], np.reshape(wait_shares, (-1, 1))
    foreseen = share * quantiles - idle
    surprising = np.maximum(idle * SHARES / (1 - SHARES), share * quantiles)
    waits = np.hstack([foreseen.clip(min=0), surprising])
    weights = np.hstack([foreseen >= 0, np.full(foreseen.shape, _SURPRISE)])
    order = np.argsort(waits, axis=1)
    waits, below = (np.take_along_axis(each, order, axis=1) for each in (waits, weights))
    below = below.cumsum(axis=1) / below.sum(axis=1, keepdims=True)
    rows = np.arange(len(waits))[:, None]  # so that one search serves all rows
    left = waits.ravel()[np.searchsorted((below + rows).ravel(), SHARES + rows)]
    days = left + (1 - share) * quantiles
    places = np.searchsorted(SHARES, [0.5, 0.5 - reach, 0.5 + reach]).clip(max=len(SHARES) - 1)
    return TimeDistribution(days, np.broadcast_to(SHARES, days.shape), tuple(SHARES[places]))
