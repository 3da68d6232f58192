"""Measures, from 0 to 1, of how closely one column follows another. Too few rows give 0."""

import numpy as np
import pandas as pd

from procinv.auditing.association import determines, one_to_one
from procinv.auditing.leakage import thresholds
from procinv.core.log import Flags, Floats, Ints

_SQUARABLE = 1e100


def rank_correlation(first: Floats, second: Floats, stage: Ints) -> float:
    """Among rows at the same stage. Negative where one falls as the other rises."""
    both = np.isfinite(first) & np.isfinite(second)
    stage = stage[both]
    if len(stage) - len(pd.unique(stage)) < thresholds.FEWEST_ROWS:
        return 0.0
    ranks = _ranks(first[both]), _ranks(second[both])
    return _correlation(*(values - _means(stage, values) for values in ranks))


def partial_correlation(first: Floats, second: Floats, given: Floats) -> float:
    """Of what a line through `given` leaves. It must hold by rank too, or one outlier would do."""
    table = np.column_stack([first, second, given])
    table = table[(np.abs(table) < _SQUARABLE).all(axis=1)]
    if len(table) < thresholds.FEWEST_ROWS:
        return 0.0
    table -= table.mean(axis=0)
    rest = (table[:, :2] - table[:, 2:] @ np.linalg.lstsq(table[:, 2:], table[:, :2])[0]).T
    return min(_correlation(*rest), _correlation(*map(_ranks, rest)))


def banding(codes: Ints, amounts: Floats) -> float:
    """1 where each value of a category is a band of `amounts`, as "late" and "on time" are."""
    codes, amounts = codes[np.isfinite(amounts)], amounts[np.isfinite(amounts)]
    sizes = np.bincount(codes, minlength=1)
    if len(codes) - sizes.max() < thresholds.FEWEST_ROWS or len(codes) < 10 * np.count_nonzero(
        sizes
    ):
        return 0.0
    if np.sum(amounts != np.median(amounts)) < thresholds.FEWEST_ROWS:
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
    varies = len(fact) - sizes.max() >= thresholds.FEWEST_ODD_ONES and len(sizes) <= len(fact) / 2
    if varies and one_to_one(codes, fact) and not determines(known, fact):
        return 1.0, 1.0  # also where nearly all cases end alike, and too few are left to test
    guesses = _guesses(codes, fact, folds)
    tested = guesses >= 0
    errors_without = min(
        np.sum(_guesses(pd.factorize(known)[0], fact, folds)[tested] != fact[tested]),
        tested.sum() - np.bincount(fact[tested], minlength=1).max(),
    )
    if tested.mean() < thresholds.FEWEST_TESTED or errors_without < thresholds.FEWEST_ERRORS:
        return 0.0, 0.0
    wrong = (guesses != fact)[tested]
    return float(1 - wrong.sum() / errors_without), float(1 - wrong.mean())


def mended(keys: Ints, fact: Ints) -> float:
    """The share of the wrong guesses at `fact` that `keys` puts right, on rows not learned from."""
    guesses = _guesses(pd.factorize(keys)[0], fact, np.arange(len(fact)))
    commonest = np.bincount(fact).argmax()
    wrong = np.where(guesses < 0, commonest, guesses) != fact
    return float(1 - wrong.sum() / max(np.sum(fact != commonest), 1))


def cut_errors(flags: Flags, amounts: Floats) -> Floats:
    """The errors of the best rule "set above some amount", and of the best "set below one"."""
    order = amounts.argsort(kind="stable")
    between = np.diff(amounts[order], append=np.inf) > 0
    below = np.append(0, np.cumsum(np.where(flags[order], 1, -1))[between])
    return np.array([(~flags).sum() + below.min(), flags.sum() - below.max()], dtype=float)


def concordance(first: Floats, second: Floats, stage: Ints) -> float:
    """Of two random rows at the same stage, how often both columns order them alike."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(first + second)))
    rows = rows[stage[rows].argsort(kind="stable")]
    signs = np.sign(np.diff(first[rows])) * np.sign(np.diff(second[rows]))
    signs = signs[(np.diff(stage[rows]) == 0) & (signs != 0)]
    return float((signs > 0).mean()) if len(signs) else 0.5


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
