"""What a long wait says about the activity that will end it: refusals may come in days and
approvals in months. By Bayes' rule, it multiplies the chance of each by a factor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats
from procinv.learning.targets.censoring import days_until, last_events

_FEWEST_WAITS, _SHRINK = 20, 0.7
"""Each step keeps this share of the waits, the longest, while there are so many."""
_PRIOR_WAITS = 0.5


@dataclass(frozen=True)
class NextWaits:
    """After one activity."""

    days: tuple[float, ...]
    factors: dict[str, tuple[float, ...]]
    """By next activity: how much commoner it is among the waits longer than each of `days`."""

    def factor(self, activity: str, idle_days: Floats) -> Floats:
        return np.interp(idle_days, (0, *self.days), (1, *self.factors[activity]))


def next_waits(log: EventLog, mature: Flags) -> dict[str, NextWaits]:
    """By activity, where enough cases went on from it, and not all in one way."""
    goes_on = ~last_events(log)
    following = np.arange(log.event_count) + goes_on
    waits = pd.DataFrame(
        {"after": log.activities, "next": log.activities[following]}
        | {"days": days_until(log, following)}
    )
    found = {}
    for after, own in waits[goes_on & mature].dropna().groupby("after", observed=True):
        codes, names = pd.factorize(own["next"])
        days = own["days"].to_numpy()
        steps = int(np.log(_FEWEST_WAITS / len(days)) / np.log(_SHRINK))
        cuts = np.unique(np.quantile(days, 1 - _SHRINK ** np.arange(1, steps + 1)))
        cuts = cuts[cuts < days.max()]
        if len(names) > 1 and len(cuts):
            longer = np.stack([np.bincount(codes, days > cut) for cut in cuts], axis=1)
            expected = np.outer(np.bincount(codes) / len(days), longer.sum(axis=0))
            factors = ((longer + _PRIOR_WAITS) / (expected + _PRIOR_WAITS)).round(4).tolist()
            by_name = dict(zip(names, map(tuple, factors), strict=True))
            found[str(after)] = NextWaits(tuple(cuts.tolist()), by_name)
    return found
