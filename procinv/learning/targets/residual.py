"""What is forecast for open cases, counted from now and not from their last event."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from procinv.core.log import Floats

if TYPE_CHECKING:
    from procinv.learning.targets.base import Forecast

_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class TimeDistribution:
    """For each case, a distribution of days: straight lines between points of its CDF."""

    days: Floats
    """Cases by points, rising."""
    shares: Floats
    """The chance of taking no longer than each of `days`."""
    interval_shares: tuple[float, float, float] = (0.5, 0.1, 0.9)
    """Those of the median and of the two ends of the 80% interval."""

    def within(self, days: Floats | float) -> Floats:
        """Per case, the chance of taking no longer than `days`; NaN where those are."""
        return _along_rows(days, self.days, self.shares)

    def quantile(self, share: Floats | float) -> Floats:
        return _along_rows(share, self.shares, self.days)

    def interval(self) -> tuple[Floats, ...]:
        """The median, and the two ends of the interval."""
        return tuple(self.quantile(share) for share in self.interval_shares)


@dataclass(frozen=True, eq=False)
class ResidualForecast:
    """What remains of some open cases, for one target."""

    time: TimeDistribution | None = None
    """Until the answer is known: the case's end, its next event, or the outcome's settling."""
    chance: Floats | None = None
    """Of a yes, for a target that has one."""
    yes_time: TimeDistribution | None = None
    """For a case that goes on, the chance of a yes that has shown within each time."""
    ranking: Floats | None = None
    """What a plain rule sorts by, where that is finer than its `chance`."""
    forecast: "Forecast | None" = None
    """For any other target, the forecast made at the last event."""


def _along_rows(at: Floats | float, xs: Floats, ys: Floats) -> Floats:
    """`np.interp` for each row."""
    rows = np.arange(len(xs))
    after = (xs <= np.reshape(at, (-1, 1))).sum(axis=1).clip(1, xs.shape[1] - 1)
    start, stop = xs[rows, after - 1], xs[rows, after]
    passed = ((at - start) / np.maximum(stop - start, _TINY)).clip(0, 1)
    return np.asarray(ys[rows, after - 1] + passed * (ys[rows, after] - ys[rows, after - 1]))
