"""How far one column follows from another. Each measure is near 0 for chance and 1 at most.

The main one takes its idea from Chatterjee's coefficient: sort the rows by a fact, and see how much
less a column then differs between neighbours than it does otherwise.
"""

import numpy as np
import pandas as pd
from scipy import special

from procinv.auditing.leakage.thresholds import (
    FEWEST_FOR_A_RATE,
    FEWEST_MATCHES,
    FEWEST_OF_A_KIND,
    ODDS,
    SLIPS,
    VALLEY,
)
from procinv.core.log import Floats, Ints

TINY = 1e-9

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


def dependence(column: Ints | Floats, pairs: Pairs, *known: Pairs) -> float:
    """How much less codes or ranks differ in `pairs` than in the closest of the `known` pairs.

    >>> rows, days = shuffled(np.arange(200)), np.arange(200.0)
    >>> round(dependence((days > 80).astype(int), neighbours(rows, by=days), neighbours(rows)), 2)
    0.99
    """
    ours, *theirs = (_differences(column, both) for both in (pairs, *known))
    usual = min((other.mean() for other in theirs if len(other) >= FEWEST_MATCHES), default=0)
    fewest = min((np.count_nonzero(other) for other in theirs if len(other)), default=0)
    if min(len(ours), 2 * fewest) < FEWEST_MATCHES or usual * len(ours) < FEWEST_FOR_A_RATE / 2:
        return 0.0
    return float(1 - ours.mean() / usual)


def _differences(column: Ints | Floats, pairs: Pairs) -> Floats:
    differences = np.abs(column[pairs[0]] - column[pairs[1]])
    if column.dtype.kind == "f":
        return np.asarray(differences[np.isfinite(differences)])
    return np.asarray(differences > 0)


def differs_by(groups: Ints, values: Floats) -> bool:
    """Whether the groups explain a noticeable share of the values' variance, by an F test."""
    sizes = np.bincount(groups)
    total, between = np.var(values), np.var(np.bincount(groups, values)[groups] / sizes[groups])
    freedom = np.count_nonzero(sizes) - 1, len(values) - np.count_nonzero(sizes)
    if min(freedom) < 1 or between <= (SLIPS + freedom[0] / len(values)) * total + TINY:
        return False
    p = special.betaincc(freedom[0] / 2, freedom[1] / 2, min(float(between / total), 1.0))
    return bool(p < 1 / ODDS)


def ranks_of(values: Floats) -> Floats:
    """From 0 to 1; NaN stays."""
    return pd.Series(values).rank(pct=True).to_numpy()


def correlation(first: Floats, second: Floats, stage: Ints | None = None) -> float:
    """Among the rows that have both, and are at the same stage."""
    both = np.isfinite(first + second)
    stage = np.zeros(both.sum(), dtype=np.int64) if stage is None else stage[both]
    sizes = np.bincount(stage)
    if len(stage) - np.count_nonzero(sizes) < FEWEST_MATCHES:
        return 0.0
    first, second = (
        values - np.bincount(stage, values)[stage] / sizes[stage]
        for values in (first[both], second[both])
    )
    squares = first @ first, second @ second
    is_constant = min(squares) < np.finfo(np.float32).eps
    return 0.0 if is_constant else float(first @ second / np.sqrt(np.prod(squares)))


def one_to_one(first: Ints, second: Ints) -> bool:
    """Whether two columns differ only in what they call their values."""
    return len(np.unique(first)) == len(np.unique(second)) == len(np.unique(first + 1j * second))


def follows_limit(codes: Ints, pairs: Pairs, amounts: Floats) -> bool:
    """Whether `codes` change amid the bulk of the `amounts`, which `pairs` are sorted by.

    A limit cuts through the bulk. A cause, such as a priority, leaves a gap between its groups.
    """
    ordered = np.log(np.maximum(amounts[pairs[0]], np.finfo(np.float32).eps))
    cuts = np.flatnonzero(codes[pairs[0]] != codes[pairs[1]])
    reach = max(FEWEST_OF_A_KIND, int(SLIPS * len(ordered)))
    widths = ordered[2 * reach :] - ordered[: -2 * reach]
    if not len(cuts) or not 0 < (cut := cuts[len(cuts) // 2] - reach) < len(widths) - 1:
        return True
    sides = np.median(widths[:cut]), np.median(widths[cut:])
    return bool(widths[cut] <= VALLEY * max(sides))
