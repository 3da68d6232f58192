"""A case that outlasts today's due date is not late if the clock stops on the way."""

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.core.names import performs
from procinv.core.times import DAY

_MOMENTS, _FEWEST = 50_000, 20


def share_still_late(
    examples: Examples, pause: tuple[str, ...], cases: Ints, days_left: Floats
) -> Floats:
    """Per case: of the ended cases that went on for longer than `days_left` from a moment after
    the same activity, the share whose clock also ran for that long."""
    log, shares = examples.log, np.ones(len(cases))
    assert log.times is not None
    goes_on = (np.roll(log.positions, -1) > 0) & ~examples.open_cases[log.case_of_event]
    waits = np.nan_to_num((np.roll(log.times, -1) - log.times) / DAY).clip(min=0) * goes_on
    if not waits.any():
        return shares
    random = np.random.default_rng(0)
    events = random.choice(len(waits), _MOMENTS, p=waits / waits.sum())
    passed = random.random(_MOMENTS)

    def to_come(days: Floats) -> Floats:
        totals = pd.Series(days[::-1]).groupby(log.case_of_event[::-1]).cumsum().to_numpy()[::-1]
        return np.asarray(totals[events] - passed * days[events])

    elapsed, counted = to_come(waits), to_come(waits * ~performs(log, pause))
    codes = log.activities.codes
    last = codes[log.offsets[1:][cases] - 1]
    for code in np.unique(last):
        own, alike = last == code, codes[events] == code
        if alike.sum() > _FEWEST:
            # Beyond the longest cases, the share among those stands in.
            limits = np.fmin(days_left[own], np.sort(elapsed[alike])[-_FEWEST - 1])
            outlasted, late = (
                alike.sum() - np.searchsorted(np.sort(days[alike]), limits)
                for days in (elapsed, counted)
            )
            shares[own] = late / outlasted
    return shares
