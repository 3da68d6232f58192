"""Rows that stand twice because two exports of overlapping periods were joined."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from procinv.core.log import Flags, Ints, Times
from procinv.core.notices import notice
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells

_FEWEST_ROWS, _FEWEST_CASES = 6, 2
_CHANCE = 1e-3
"""Of such a run of repeats anywhere in a log whose steps are repeated now and then."""
_COMMON = 0.1
_USUAL_STEPS, _EVENLY = 0.5, 0.9
"""An overlap repeats all kinds of step equally often. A batch job repeats its own, unevenly."""


def without_overlap(
    columns: Iterable[Cells], ids: Cells, steps: Cells, times: Times, reading: Reading
) -> Flags:
    """Per row, whether it stays. Only an unbroken run of repeated rows is taken for an overlap."""
    kinds, kept = pd.factorize(times.astype(np.int64))[0], np.ones(len(times), bool)
    for cells in (ids, steps, *columns):
        kinds = pd.factorize(kinds * (cells.distinct + 1) + cells.codes + 1)[0]
        if len(kinds) - kinds.max() <= _FEWEST_ROWS:
            return kept
    copy = pd.Series(kinds).groupby(kinds).cumcount().to_numpy()
    rows, counts = np.flatnonzero(copy == 0), np.bincount(kinds)
    counts[np.isnat(times[rows])] = 1
    shares = np.bincount(steps.codes + 1) / len(times)
    exports = np.ones(len(rows), np.int64)
    # Exports overlap in a period, or in a stretch of cases.
    for order in (np.argsort(times[rows], kind="stable"), np.arange(len(rows))):
        for run in _runs(counts[order] > 1):
            own = order[run]
            rate = ((counts > 1).sum() - len(own) + 1) / (len(rows) - len(own) + 2)
            # Where repeats are common, they come in batches, and a batch is one piece of evidence.
            evidence = len(own) if rate < _COMMON else len(np.unique(times[rows[own]]))
            if (
                (len(own) == len(rows) or len(rows) * min(rate, 0.9) ** evidence < _CHANCE)
                and len(np.unique(ids.codes[rows[own]])) >= _FEWEST_CASES
                and shares[np.unique(steps.codes[rows[own]]) + 1].sum() >= _USUAL_STEPS
                and (np.diff(counts[own]) == 0).mean() >= _EVENLY
            ):
                exports[own] = np.maximum(exports[own], counts[own].min())
    kept = (exports[kinds] == 1) | (copy < (counts // exports)[kinds])
    if not kept.all():
        reading.warn(notice("overlapping-exports", count=int((~kept).sum())))
    return np.asarray(kept)


def _runs(repeated: Flags) -> list[Ints]:
    edges = np.flatnonzero(np.diff(repeated, prepend=False, append=False)).reshape(-1, 2)
    return [np.arange(*span) for span in edges[np.diff(edges)[:, 0] >= _FEWEST_ROWS]]
