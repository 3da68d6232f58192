"""Durations from now on, for cases that have already waited since their last event.

A forecast is made at an event. A part of it is the wait for the next event, and the rest are the
steps after that. Time spent idle rules out the shorter waits, but leaves those steps still to come.
"""

from dataclasses import dataclass

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.learning.targets.base import Forecast
from procinv.learning.targets.heads.duration import COVERAGE, DurationHead, kaplan_meier_quantiles
from procinv.learning.targets.remaining_time import RemainingTime

SHARES = (np.arange(200) + 0.5) / 200
_SURPRISE = 0.01
"""The chance that a wait is unlike any that the forecast knows. A case that has outwaited them all
is then expected to wait as long again, not to go on at once."""
_FEWEST_ENDED = 20
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Outlook:
    days: Floats
    """Cases by `SHARES`: the quantiles of a duration."""
    reach: float = COVERAGE / 2
    """An interval runs between the quantiles this far from the median."""

    @classmethod
    def from_forecast(cls, forecast: Forecast) -> "Outlook":
        head = forecast.head
        assert isinstance(head, DurationHead)
        quantiles = [head.quantile(forecast.probabilities, share) for share in SHARES]
        return cls(np.stack(quantiles, axis=1), head.reach)

    @classmethod
    def from_log(cls, examples: Examples, cases: Ints) -> "Outlook | None":
        """From how long the log's own cases took after the same activity, if enough have ended."""
        log, truth = examples.log, RemainingTime().truth(examples)
        known, usable = truth.known, truth.usable
        if known.sum() < _FEWEST_ENDED:
            return None
        codes = log.activities.codes
        last = codes[log.offsets[1:][cases] - 1]
        quantiles = np.tile(kaplan_meier_quantiles(truth, usable, SHARES), (len(cases), 1))
        for code in np.unique(last):
            alike = usable & (codes == code)
            if known[alike].sum() >= _FEWEST_ENDED:
                quantiles[last == code] = kaplan_meier_quantiles(truth, alike, SHARES)
        return cls(quantiles)

    def after(self, idle_days: Floats, wait_shares: Floats | float = 1.0) -> "Outlook":
        """What is left after so long without an event, if the wait for one is that share of it."""
        idle, share = np.nan_to_num(idle_days)[:, None], np.reshape(wait_shares, (-1, 1))
        foreseen = share * self.days - idle
        surprising = np.maximum(idle * SHARES / (1 - SHARES), share * self.days)
        waits = np.hstack([foreseen.clip(min=0), surprising])
        weights = np.hstack([foreseen >= 0, np.full(foreseen.shape, _SURPRISE)])
        order = np.argsort(waits, axis=1)
        waits, below = (np.take_along_axis(each, order, axis=1) for each in (waits, weights))
        below = below.cumsum(axis=1) / below.sum(axis=1, keepdims=True)
        rows = np.arange(len(waits))[:, None]  # so that one search serves all rows
        left = waits.ravel()[np.searchsorted((below + rows).ravel(), SHARES + rows)]
        return Outlook(left + (1 - share) * self.days, self.reach)

    def outlasts(self, days: Floats) -> Floats:
        """Per case, the chance of taking longer than its `days`; NaN where those are."""
        passed = (self.days <= days[:, None]).sum(axis=1).clip(1, len(SHARES) - 1)
        low, high = (self.days[np.arange(len(days)), at] for at in (passed - 1, passed))
        between = ((days - low) / np.maximum(high - low, _TINY)).clip(0, 1)
        return np.asarray(1 - SHARES[passed - 1] - between / len(SHARES))

    def interval(self) -> Floats:
        """Three rows: the median, and the two ends of the interval."""
        shares = np.searchsorted(SHARES, [0.5, 0.5 - self.reach, 0.5 + self.reach])
        return self.days[:, shares.clip(max=len(SHARES) - 1)].T
