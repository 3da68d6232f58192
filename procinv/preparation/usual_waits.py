"""How long cases wait after each activity, for a later file too small to show it."""

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags
from procinv.core.times import DAY
from procinv.preparation.prepared import UsualWait

_LONG = 0.9
_FEWEST_WAITS = 20


def usual_waits(log: EventLog, open_cases: Flags) -> dict[str, UsualWait]:
    """By activity, where enough finished cases went on from it."""
    if log.times is None or log.end_times is None:
        return {}
    events = np.flatnonzero((log.positions > 0) & ~open_cases[log.case_of_event]) - 1
    days = (log.times[events + 1] - log.times[events]) / DAY
    remaining = (log.end_times[log.case_of_event[events]] - log.times[events]) / DAY
    # Whoever is seen waiting is likelier to be in a long wait, so each counts by its length.
    weighted = days * np.divide(
        days, remaining, out=np.ones(len(days)), where=remaining > abs(days)
    )
    waits = pd.DataFrame({"days": days, "weighted": weighted, "after": log.activities[events]})
    groups = waits[days >= 0].groupby("after")
    long, sums = groups["days"].quantile(_LONG), groups.sum()
    shares = (sums["weighted"] / sums["days"]).fillna(1)
    return {
        str(name): UsualWait(round(float(long[name]), 6), round(float(shares[name]), 4))
        for name in long.index[groups.size() >= _FEWEST_WAITS]
    }
