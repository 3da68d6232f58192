"""Attributes that were written after the fact, found by what they know of a case's future."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.levels import numbers_of
from procinv.auditing.units import Units
from procinv.examples import Examples
from procinv.log import Attribute, Flags, Floats, Ints

_FEWEST_ROWS = 30
_FEWEST_ERRORS = 8
_MOST_ROWS = 50_000
_FEW_VALUES = 50
_DAY = np.timedelta64(1, "D")

# The score from which an attribute earns a warning, and that from which it is a leak.
_DATE_BOUNDS = (0.3, 0.7)
_NUMBER_BOUNDS = (0.7, 0.9)
_BAND_BOUNDS = (0.9, 0.98)
_NAMING_BOUNDS = (0.8, 0.95)


@dataclass(frozen=True)
class Tracking:
    """How closely an attribute follows one fact of the future, from 0 to 1."""

    score: float
    bounds: tuple[float, float]
    clause: str
    """What was seen, to follow "it"."""

    @property
    def is_leak(self) -> bool:
        return self.score >= self.bounds[1]


@dataclass(frozen=True, eq=False)
class _Facts:
    """What happened later, for some cases or some events."""

    rows: Ints
    folds: Ints
    amounts: dict[str, Floats]
    names: dict[str, tuple[Ints, Ints]]
    """Each with what was known beforehand, which the attribute has to beat."""
    stage: Ints
    """How far the case had come. An attribute that only repeats this knows no `amounts`."""
    days_left: tuple[str, Floats] | None
    starts: Floats | None = None


@dataclass(frozen=True, eq=False)
class Hindsight:
    """The future of every case and event of a log."""

    examples: Examples
    units: Units

    def closest(self, attribute: Attribute) -> Tracking | None:
        """The fact that the attribute follows most closely, if closely enough to mention."""
        log = self.examples.log
        column = log.values(attribute)
        usable = np.ones(len(column), dtype=bool)
        if attribute.name in log.known_from:  # a value recorded late is hidden until then
            usable = (log.known_from[attribute.name] == 0) | column.isna().to_numpy()
        numbers = numbers_of(log, attribute) if attribute.kind in ("number", "date") else None
        found = [
            tracking
            for facts in (self._of_cases if attribute.level == "case" else self._of_events)
            for tracking in _trackings(attribute, column, numbers, facts, usable[facts.rows])
            if tracking.score >= tracking.bounds[0]
        ]
        return max(found, key=lambda item: (item.is_leak, round(item.score, 2)), default=None)

    @cached_property
    def _of_cases(self) -> list[_Facts]:
        """For the closed cases, and for all: a snapshot tells of open cases as they stand."""
        log, closed = self.examples.log, ~self.examples.open_cases
        codes = log.activities.codes.astype(np.int64)
        marks = np.random.default_rng(0).integers(1, 2**62, (2, max(codes.max() + 1, *log.lengths)))
        variants = np.add.reduceat(marks[0, codes] * marks[1, log.positions], log.offsets[:-1])
        first = codes[log.offsets[:-1]]
        amounts: dict[str, Floats] = {"the number of its events": log.lengths.astype(np.float64)}
        names = {
            "the case's whole sequence of activities": (variants, first),
            "the number of the case's events": (log.lengths, first),
            "the case's last activity": (codes[log.offsets[1:] - 1], first),
        }
        durations = starts = None
        if log.start_times is not None and log.end_times is not None:
            starts = (log.start_times - np.datetime64(0, "us")) / _DAY
            durations = amounts["its duration"] = (log.end_times - log.start_times) / _DAY
            ends_in, starts_in = (
                times.astype("datetime64[M]").astype(np.int64)
                for times in (log.end_times, log.start_times)
            )
            names["the month in which the case ends"] = (ends_in, starts_in)
        return [
            _Facts(
                rows,
                self.units.folds[rows],
                {name: values[rows] for name, values in amounts.items()},
                {name: (fact[rows], known[rows]) for name, (fact, known) in names.items()},
                first[rows],
                None if durations is None else ("the day on which the case ends", durations[rows]),
                None if starts is None else starts[rows],
            )
            for rows in [np.arange(log.case_count), np.flatnonzero(closed)][: 2 - closed.all()]
        ]

    @cached_property
    def _of_events(self) -> list[_Facts]:
        log = self.examples.log
        rows = np.flatnonzero(~self.examples.open_cases[log.case_of_event])[:_MOST_ROWS]
        cases = log.case_of_event[rows]
        left = (log.lengths[cases] - log.positions[rows]).astype(np.float64)
        amounts: dict[str, Floats] = {"the number of its events still to come": left}
        days_left = None
        if log.times is not None and log.end_times is not None:
            amounts["its remaining time"] = (log.end_times[cases] - log.times[rows]) / _DAY
            days_left = ("the day on which the case ends", amounts["its remaining time"])
        current = log.activities.codes[rows].astype(np.int64)
        names = {"the next activity": (self.examples.labels.codes[rows].astype(np.int64), current)}
        stage = pd.factorize(current * log.event_count + log.positions[rows])[0]
        return [_Facts(rows, self.units.folds[cases], amounts, names, stage, days_left)]


def _trackings(
    attribute: Attribute,
    column: "pd.Series[Any]",
    numbers: Floats | None,
    facts: _Facts,
    usable: Flags,
) -> Iterator[Tracking]:
    if usable.sum() < _FEWEST_ROWS:
        return
    if numbers is not None:
        values = np.where(usable, numbers[facts.rows], np.nan)
        yield from (_of_date if attribute.kind == "date" else _of_number)(values, facts)
    if attribute.kind == "date":
        return
    codes, distinct = pd.factorize(column.iloc[facts.rows[usable]], use_na_sentinel=False)
    for name, (fact, known) in facts.names.items():
        if len(distinct) <= max(_FEW_VALUES, 2 * len(pd.unique(fact[usable]))):
            score, share = _naming(codes, fact[usable], known[usable], facts.folds[usable])
            clause = f"gives away {name} in {share:.0%} of the cases tested"
            yield Tracking(score, _NAMING_BOUNDS, clause)
    if attribute.level == "case" and numbers is None and len(distinct) <= _FEW_VALUES:
        for name, amounts in facts.amounts.items():
            if _banding(facts.stage[usable], amounts[usable]) >= _BAND_BOUNDS[0]:
                continue
            clause = f"sorts each case by {name}, with next to no overlap between its values"
            yield Tracking(_banding(codes, amounts[usable]), _BAND_BOUNDS, clause)


def _of_date(days: Floats, facts: _Facts) -> Iterator[Tracking]:
    """A date counts from the start, so a deadline at a fixed distance tracks nothing."""
    if facts.days_left is None or not (days > 0).sum() > 0.5 * np.isfinite(days).sum():
        return
    name, left = facts.days_left
    score = _rank_correlation(days, left, facts.stage)
    bounds = _DATE_BOUNDS if facts.starts is not None else _NUMBER_BOUNDS
    yield Tracking(score, bounds, f"follows {name} (rank correlation {score:.2f})")


def _of_number(values: Floats, facts: _Facts) -> Iterator[Tracking]:
    for name, amounts in facts.amounts.items():
        score = abs(_rank_correlation(values, amounts, facts.stage))
        clause = f"tells of each case {name} (rank correlation {score:.2f})"
        yield Tracking(score, _NUMBER_BOUNDS, clause)
    if facts.days_left is not None and facts.starts is not None:
        name, left = facts.days_left
        score = _correlation_given(values, left, facts.starts)
        yield Tracking(score, _BAND_BOUNDS, f"follows {name} (partial correlation {score:.2f})")


def _correlation(first: Floats, second: Floats) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = np.sqrt(first @ first) * np.sqrt(second @ second)
    return float(first @ second / scale) if scale > 0 else 0.0


def _ranks(values: Floats) -> Floats:
    return pd.Series(values).rank().to_numpy()


def _rank_correlation(first: Floats, second: Floats, stage: Ints) -> float:
    """Among rows at the same stage."""
    both = np.isfinite(first) & np.isfinite(second)
    stage = stage[both]
    if len(stage) - len(pd.unique(stage)) < _FEWEST_ROWS:
        return 0.0
    ranks = _ranks(first[both]), _ranks(second[both])
    return _correlation(*(values - _means(stage, values) for values in ranks))


def _means(codes: Ints, values: Floats) -> Floats:
    """Per row, the mean of the rows that share its code."""
    return np.bincount(codes, values)[codes] / np.bincount(codes)[codes]


def _correlation_given(values: Floats, left: Floats, starts: Floats) -> float:
    """Finds an end time that is stored as a plain number."""
    table = np.column_stack([values, left, starts])
    table = table[(np.abs(table) < 1e100).all(axis=1)]
    if len(table) < _FEWEST_ROWS:
        return 0.0
    table -= table.mean(axis=0)
    rest = table[:, :2] - table[:, 2:] @ np.linalg.lstsq(table[:, 2:], table[:, :2])[0]
    return _correlation(rest[:, 0], rest[:, 1])


def _banding(codes: Ints, amounts: Floats) -> float:
    """1 where each value of a category is a band of `amounts`, as "late" and "on time" are."""
    codes, amounts = codes[np.isfinite(amounts)], amounts[np.isfinite(amounts)]
    sizes = np.bincount(codes, minlength=1)
    if len(codes) - sizes.max() < _FEWEST_ROWS or len(codes) < 10 * len(sizes):
        return 0.0
    ranks = _ranks(amounts)
    means = _means(codes, ranks)
    best = _correlation(np.sort(means), np.arange(len(means), dtype=np.float64))
    return _correlation(means, ranks) / best if best else 0.0


def _naming(codes: Ints, fact: Ints, known: Ints, folds: Ints) -> tuple[float, float]:
    """The share of wrong guesses at `fact` that the attribute puts right, and its own accuracy."""
    fact = pd.factorize(fact)[0]
    guesses = _guesses(codes, fact, folds)
    tested = guesses >= 0
    errors_without = min(
        np.sum(_guesses(pd.factorize(known)[0], fact, folds)[tested] != fact[tested]),
        tested.sum() - np.bincount(fact[tested], minlength=1).max(),
    )
    if tested.mean() < 0.3 or errors_without < _FEWEST_ERRORS:
        return 0.0, 0.0
    wrong = (guesses != fact)[tested]
    return float(1 - wrong.sum() / errors_without), float(1 - wrong.mean())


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
