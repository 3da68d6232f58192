"""Groups of slow cases, searched for in one half of the cases and confirmed in the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import Flags, Floats, Ints
from procinv.exploring.durations import masses, median, percentiles
from procinv.reading.values.cells import text_of

_MOST_DRIVERS, _MOST_VALUES = 5, 50
_FEWEST_CASES, _LARGEST_SHARE = 10, 0.8
"""A group has this many cases in the half that is searched, and is not nearly all of them."""
_CONFIRMED = 2.33
"""One-sided 1%. The first group that fails ends the search, so that is the chance of any alarm."""
_LEAST_RATIO = 1.2
"""Of the medians. In a large log, differences that nobody would notice are significant too."""
_CLOCK_CORRELATION = 0.9
"""A number that follows the cases' starts this closely, as a serial number does, is a date."""


@dataclass(frozen=True)
class Driver:
    attribute: str
    condition: str
    cases: int
    median_days: float | None
    """None while more than half of these cases are still running."""
    other_median_days: float


@dataclass(frozen=True, eq=False)
class _Split:
    """An attribute's values in bins, and conditions that each hold for some of the bins."""

    attribute: str
    bins: Ints
    conditions: list[str]
    members: Flags
    """Conditions by bins."""
    ordered: bool = False


def drivers_of(
    values: pd.DataFrame, days: Floats, running: Flags, starts: Floats, clusters: Ints
) -> tuple[Driver, ...]:
    """`values` has what was known of each case at its start. Cases of a cluster count as one."""
    timed = np.isfinite(days)
    values, days, running = values[timed].reset_index(drop=True), days[timed], running[timed]
    clusters = pd.factorize(clusters[timed])[0]
    searched = pd.util.hash_array(clusters) % 2 == 0
    if min(searched.sum(), (~searched).sum()) < 2 * _FEWEST_CASES:
        return ()
    splits = list(_splits(values, starts[timed]))
    slowness = pd.Series(percentiles(days, running))
    drivers: dict[str, Driver] = {}
    for _ in range(2 * _MOST_DRIVERS):
        left = slowness.to_numpy()
        found = [_best_condition(split, left, searched) for split in splits]
        if not found or max(found)[0] == -np.inf:
            break
        at = max(range(len(found)), key=lambda at: found[at][0])
        split, row = splits[at], found[at][1]
        inside = split.members[row, split.bins]
        if _z(inside[~searched], left[~searched], clusters[~searched]) < _CONFIRMED:
            break
        slow, other = (median(days[of], masses(days[of], running[of])) for of in (inside, ~inside))
        at_least = days[inside].max() if slow is None else slow
        if other is not None and at_least > _LEAST_RATIO * other:
            condition = split.conditions[row]  # it may stand out again once another is taken out
            drivers[condition] = Driver(split.attribute, condition, int(inside.sum()), slow, other)
        # What this group explains is taken out, so that its look-alikes are not listed after it.
        explained = split.bins if split.ordered else inside
        slowness -= slowness.groupby([searched, explained]).transform("mean")
    return tuple(drivers.values())[:_MOST_DRIVERS]


def _best_condition(split: _Split, slowness: Floats, searched: Flags) -> tuple[float, int]:
    """By how far its cases stand out, less what the best of so many conditions does by chance."""
    bins, centred = split.bins[searched], slowness[searched] - slowness[searched].mean()
    sizes, sums = (
        split.members @ np.bincount(bins, weights, split.members.shape[1])
        for weights in (None, centred / max(centred.std(), 1e-9))
    )
    shares = sizes / len(bins)
    allowed = (sizes >= _FEWEST_CASES) & (shares <= _LARGEST_SHARE) & (sums > 0)
    squares = sums**2 / np.maximum(sizes * (1 - shares), 1)
    # A large group is the less useful finding, and needs more to be preferred.
    scores = np.where(allowed, squares - 2 * np.log1p(allowed.sum()) - 2 * (shares > 0.5), -np.inf)
    return float(scores.max()), int(scores.round(6).argmax())


def _z(inside: Flags, slowness: Floats, clusters: Ints) -> float:
    terms = np.bincount(clusters, (inside - inside.mean()) * (slowness - slowness.mean()))
    return float(terms.sum() / max(np.sqrt(terms @ terms), 1e-9))


def _splits(values: pd.DataFrame, starts: Floats) -> Iterator[_Split]:
    for name in sorted(values.columns):
        column = values[name]
        if column.dtype.kind == "M" or column.nunique() < 1:
            continue
        if column.dtype.kind != "f" or column.nunique() <= 2:
            yield _by_value(name, column)
        elif np.ptp(starts) == 0 or abs(column.rank().corr(pd.Series(starts))) < _CLOCK_CORRELATION:
            yield _by_threshold(name, column)


def _by_value(name: str, column: "pd.Series[Any]") -> _Split:
    common = pd.Index(list(column.value_counts().index[:_MOST_VALUES]), dtype=object)
    codes, distinct = pd.factorize(column)
    bins = np.append(common.get_indexer(pd.Index(list(distinct), dtype=object)), -1)[codes] + 1
    equal = np.eye(len(common) + 1, dtype=bool)[1:]
    texts = [text_of(value) for value in common]
    conditions = [f"{name} {sign} {text}" for sign in "=≠" for text in texts]
    return _Split(name, bins, conditions, np.vstack([equal, ~equal]))


def _by_threshold(name: str, column: "pd.Series[float]") -> _Split:
    cuts = np.nanquantile(column, np.arange(1, 20) / 20, method="higher")
    cuts = np.unique([cut if cut % 1 == 0 and cut < 1e3 else float(f"{cut:.3g}") for cut in cuts])
    bins = np.where(column.notna(), np.searchsorted(cuts, column, "right") + 1, 0)
    above = np.arange(len(cuts) + 2) >= np.arange(len(cuts))[:, None] + 2
    below = ~above & (np.arange(len(cuts) + 2) > 0)
    conditions = [f"{name} {sign} {cut:,.15g}" for sign in "≥<" for cut in cuts]
    return _Split(name, bins, conditions, np.vstack([above, below]), ordered=True)
