"""A last step that only a timer performs, such as a ticket that closes itself once resolved."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.notices import notice
from procinv.core.times import DAY

_FEWEST_CASES = 30
_USUAL = 0.5
_SAME_DELAY = 0.1
"""Timers run in batches, so a fixed delay varies by this share of itself."""
_SHORTEST_DAYS = 0.5
"""A shorter delay changes no forecast much."""


def suggested_milestone(examples: Examples) -> Iterator[str]:
    """If most cases end with one step that follows another after a fixed delay."""
    log = examples.log
    ends = (log.offsets[1:] - 1)[~examples.open_cases & (log.lengths > 2)]
    if log.times is None or len(ends) < _FEWEST_CASES:
        return
    codes = log.activities.codes
    # Either step may be logged several times in a row, and counts from the first.
    begins = (codes != np.roll(codes, 1)) | (log.positions == 0)
    first_of_run = np.maximum.accumulate(np.where(begins, np.arange(len(codes)), 0))
    last = first_of_run[ends][log.positions[first_of_run[ends]] > 0]
    pairs = pd.Series(codes[last - 1].astype(np.int64) << 32 | codes[last])
    if pairs.empty:
        return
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
