"""How long cases wait after each activity, and whether a timer ends the last wait."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags
from procinv.core.notices import notice
from procinv.core.times import DAY
from procinv.preparation.prepared import UsualWait

_LONG = 0.9
_FEWEST_WAITS = 20
_FEWEST_CASES = 30
_USUAL = 0.5
_SAME_DELAY = 0.1
"""Timers run in batches, so a fixed delay varies by this share of itself."""
_SHORTEST_DAYS = 0.5
"""A shorter delay changes no forecast much."""


def usual_waits(log: EventLog, open_cases: Flags) -> dict[str, UsualWait]:
    """By activity, where enough finished cases went on from it. A small later file cannot tell."""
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


def suggested_milestone(examples: Examples) -> Iterator[str]:
    """If most cases end a fixed delay after some step, as a resolved ticket closes itself."""
    log = examples.log
    ends = (log.offsets[1:] - 1)[~examples.open_cases & (log.lengths > 2)]
    if log.times is None or len(ends) < _FEWEST_CASES:
        return
    codes = log.activities.codes
    # Either step may be logged several times in a row, and counts from the first.
    begins = (codes != np.roll(codes, 1)) | (log.positions == 0)
    first_of_run = np.maximum.accumulate(np.where(begins, np.arange(len(codes)), 0))
    last = first_of_run[ends][log.positions[first_of_run[ends]] > 0]
    if not len(last):
        return
    pairs = pd.Series(codes[last - 1].astype(np.int64) << 32 | codes[last])
    last = last[pairs == pairs.mode()[0]]
    days = (log.times[last] - log.times[first_of_run[last - 1]]) / DAY
    delay = float(np.median(np.nan_to_num(days)))
    fixed = np.abs(days - delay) <= _SAME_DELAY * delay
    # Where every step takes one time, as with dates that only count steps, no step is a timer's.
    waits = np.diff(log.times)[log.positions[1:] > 0] / DAY
    alike = (np.abs(waits - delay) <= _SAME_DELAY * delay).sum() - fixed.sum()
    if delay < _SHORTEST_DAYS or fixed.sum() < _USUAL * len(ends) or alike > _USUAL * len(ends):
        return
    before, after = (str(log.activities[event]) for event in (last[0] - 1, last[0]))
    share = float(fixed.sum() / len(ends))
    yield notice(
        "fixed-delay", {"until": [before]}, before=before, after=after, share=share, days=delay
    )
