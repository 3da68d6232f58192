"""How far one column follows from another. Each measure is near 0 for chance and 1 at most.

Most rest on one idea, that of Chatterjee's coefficient: sort the rows by a fact, and see how much
less a column then differs between neighbours than between any two rows.
"""

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.core.log import Floats, Ints

Pairs = tuple[Ints, Ints]
"""Neighbouring rows: the first of each pair, and the second."""


def shuffled(rows: Ints) -> Ints:
    return np.random.default_rng(0).permutation(rows)


def neighbours(rows: Ints, by: Floats | None = None, within: Ints | None = None) -> Pairs:
    """Rows that are next to each other `by` an amount, and have the same code `within`.

    Give the rows in random order, which then breaks the ties.
    """
    if by is not None:
        rows = rows[np.isfinite(by[rows])]
        rows = rows[by[rows].argsort(kind="stable")]
    if within is None:
        return rows[:-1], rows[1:]
    rows = rows[within[rows].argsort(kind="stable")]
    alike = within[rows[:-1]] == within[rows[1:]]
    return rows[:-1][alike], rows[1:][alike]


def dependence(codes: Ints, pairs: Pairs, *known: Pairs) -> float:
    """The share of a category's differences that vanish among `pairs`, beyond the `known` ones.

    >>> late, rows = np.arange(200) // 100, shuffled(np.arange(200))
    >>> round(dependence(late, neighbours(rows, by=np.arange(200.0))), 2)
    0.99
    """
    first, second = pairs
    if len(first) < thresholds.FEWEST_MATCHES:
        return 0.0
    shares = np.bincount(codes[first]) / len(first)
    differing = [(codes[one] != codes[other]).mean() for one, other in known if len(one)]
    usual = min([1 - shares @ shares, *differing]) * len(first)
    if usual < thresholds.FEWEST_FOR_A_RATE:
        return 0.0
    return float(1 - np.count_nonzero(codes[first] != codes[second]) / usual)


def disorder(ranks: Floats) -> float:
    """0 if these ranks only rise or only fall, and 1 if they are in random order."""
    ranks = ranks[np.isfinite(ranks)]
    if len(ranks) < thresholds.FEWEST_MATCHES:
        return 1.0
    ordered, count = np.sort(ranks), len(ranks)
    if np.count_nonzero(ranks != ordered[count // 2]) < thresholds.FEWEST_FOR_A_RATE:
        return 1.0
    at_random = 2 * ordered @ (2 * np.arange(count) - count + 1) / count
    return float((np.abs(np.diff(ranks)).sum() - np.ptp(ranks)) / (at_random - np.ptp(ranks)))


def ranks_of(values: Floats) -> Floats:
    """From 0 to 1; NaN stays."""
    return pd.Series(values).rank(pct=True).to_numpy()


def correlation(first: Floats, second: Floats, stage: Ints | None = None) -> float:
    """Among the rows that have both, and are at the same stage."""
    both = np.isfinite(first + second)
    stage = np.zeros(both.sum(), dtype=np.int64) if stage is None else stage[both]
    sizes = np.bincount(stage)
    if len(stage) - np.count_nonzero(sizes) < thresholds.FEWEST_MATCHES:
        return 0.0
    first, second = (
        values - np.bincount(stage, values)[stage] / sizes[stage]
        for values in (first[both], second[both])
    )
    scale = np.sqrt(first @ first) * np.sqrt(second @ second)
    return float(first @ second / scale) if scale > np.finfo(float).eps else 0.0
