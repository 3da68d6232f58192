"""Measures, from 0 to 1, of how closely one column follows another. Too few rows give 0."""

import numpy as np
import pandas as pd

from procinv.log import Floats, Ints

FEWEST_ROWS = 30

_FEWEST_ERRORS = 8
_FEWEST_ODD_ONES = 3
_FEWEST_TESTED = 0.1
_SQUARABLE = 1e100


def rank_correlation(first: Floats, second: Floats, stage: Ints) -> float:
    """Among rows at the same stage. Negative where one falls as the other rises."""
    both = np.isfinite(first) & np.isfinite(second)
    stage = stage[both]
    if len(stage) - len(pd.unique(stage)) < FEWEST_ROWS:
        return 0.0
    ranks = _ranks(first[both]), _ranks(second[both])
    return _correlation(*(values - _means(stage, values) for values in ranks))


def partial_correlation(first: Floats, second: Floats, given: Floats) -> float:
    """Of what a line through `given` leaves. It must hold by rank too, or one outlier would do."""
    table = np.column_stack([first, second, given])
    table = table[(np.abs(table) < _SQUARABLE).all(axis=1)]
    if len(table) < FEWEST_ROWS:
        return 0.0
    table -= table.mean(axis=0)
    rest = (table[:, :2] - table[:, 2:] @ np.linalg.lstsq(table[:, 2:], table[:, :2])[0]).T
    return min(_correlation(*rest), _correlation(*map(_ranks, rest)))


def banding(codes: Ints, amounts: Floats) -> float:
    """1 where each value of a category is a band of `amounts`, as "late" and "on time" are."""
    codes, amounts = codes[np.isfinite(amounts)], amounts[np.isfinite(amounts)]
    sizes = np.bincount(codes, minlength=1)
    if len(codes) - sizes.max() < FEWEST_ROWS or len(codes) < 10 * np.count_nonzero(sizes):
        return 0.0
    ranks = _ranks(amounts)
    means = _means(codes, ranks)
    best = _correlation(np.sort(means), np.sort(ranks))
    return _correlation(means, ranks) / best if best > 0 else 0.0


def naming(codes: Ints, fact: Ints, known: Ints, folds: Ints) -> tuple[float, float]:
    """The share of the wrong guesses at `fact` from `known` that `codes` puts right, on rows that
    it did not learn from; and its own accuracy there."""
    fact = pd.factorize(fact)[0]
    sizes = np.bincount(fact)
    varies = len(fact) - sizes.max() >= _FEWEST_ODD_ONES and len(sizes) <= len(fact) / 2
    if varies and one_to_one(codes, fact) and not determines(known, fact):
        return 1.0, 1.0  # also where nearly all cases end alike, and too few are left to test
    guesses = _guesses(codes, fact, folds)
    tested = guesses >= 0
    errors_without = min(
        np.sum(_guesses(pd.factorize(known)[0], fact, folds)[tested] != fact[tested]),
        tested.sum() - np.bincount(fact[tested], minlength=1).max(),
    )
    if tested.mean() < _FEWEST_TESTED or errors_without < _FEWEST_ERRORS:
        return 0.0, 0.0
    wrong = (guesses != fact)[tested]
    return float(1 - wrong.sum() / errors_without), float(1 - wrong.mean())


def one_to_one(first: Ints, second: Ints) -> bool:
    """Whether two columns differ only in what they call their values."""
    return determines(first, second) and determines(second, first)


def determines(keys: Ints, values: Ints) -> bool:
    keys = pd.factorize(keys)[0]
    value_of_key = np.zeros(len(keys), dtype=np.int64)
    value_of_key[keys] = values
    return bool((value_of_key[keys] == values).all())


def _guesses(keys: Ints, fact: Ints, folds: Ints) -> Ints:
    """Per row, the commonest fact for its key in the other half of the folds; else -1."""
    guesses = np.full(len(keys), -1)
    width = int(fact.max()) + 1
    for asked in (folds % 2 == 0, folds % 2 == 1):
        pairs, counts = np.unique((keys * width + fact)[~asked], return_counts=True)
        key, value = np.divmod(pairs[np.argsort(counts, kind="stable")], width)
        commonest = np.full(keys.max() + 1, -1)
        commonest[key] = value
        guesses[asked] = commonest[keys[asked]]
    return guesses


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = np.sqrt(first @ first) * np.sqrt(second @ second)
    return float(first @ second / scale) if scale > 0 else 0.0


def _ranks(values: Floats) -> Floats:
    return pd.Series(values).rank().to_numpy()


def _means(codes: Ints, values: Floats) -> Floats:
    """Per row, the mean of the rows that share its code."""
    return np.bincount(codes, values)[codes] / np.bincount(codes)[codes]
