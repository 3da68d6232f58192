"""Attributes that follow a fact of the case's future: its end, length, path or next activity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.bins import numbers_of
from procinv.auditing.clusters import Clusters
from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.histories import DAY, Field, Histories
from procinv.auditing.leakage.measures import (
    banding,
    concordance,
    naming,
    partial_correlation,
    rank_correlation,
)
from procinv.auditing.leakage.suspicion import Suspicion, percent
from procinv.core.hindsight import first_known
from procinv.core.log import Attribute, Flags, Floats, Ints, sample_of
from procinv.core.verdicts import Statistics

_END = "the moment at which the case ends"
_ORDERS = "it puts any two cases in the right order {} of the time"


@dataclass(frozen=True)
class _Tracking:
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
    days_left: Floats | None
    starts: Floats | None = None


@dataclass(frozen=True, eq=False)
class Future:
    """The future of every case and event of a log."""

    histories: Histories

    def judge(self, attribute: Attribute) -> Suspicion | None:
        """By the fact that the attribute follows most closely, if closely enough to mention."""
        column = self.histories.log.values(attribute)
        if column.count() < thresholds.FEWEST_ROWS:
            return None
        every = np.ones(len(column), dtype=bool)
        if (closest := self._closest(attribute, every)) is None:
            return None
        # A result such as accepted or refused cannot be told from what decides it in advance.
        may_decide = self._only_picks_a_branch(attribute, every)
        if may_decide and not closest.is_leak:
            return None
        found = Suspicion.of(closest.clause, certain=closest.is_leak and not may_decide)
        return replace(found, statistics=Statistics(leak_score=closest.score))

    def outlasts(self, field: Field, steps: tuple[str, ...]) -> bool:
        """Of a field that follows the future: whether it still does once the step has come.

        A duration is zero just in the cases that lack a second activity, yet it is not known then.
        """
        histories, log = self.histories, self.histories.log
        first = first_known(log, steps)
        has = (first < log.lengths) & ~field.empty
        cases, values = np.flatnonzero(has), field.values[has]
        events, lasts = log.offsets[cases] + first[cases], log.offsets[cases + 1] - 1
        if log.times is not None and field.attribute.kind == "date":
            lies_ahead = histories.days(values) > histories.event_days[events] + 1
            return bool(lies_ahead.mean() > thresholds.REWRITTEN)
        if (histories.moments[events] < histories.moments[lasts]).mean() <= thresholds.REWRITTEN:
            return False
        if log.times is not None and field.attribute.kind == "number":
            so_far = histories.event_days[events] - histories.event_days[log.offsets[cases]]
            followed = rank_correlation(values.to_numpy(dtype=float), so_far, np.zeros_like(cases))
            if abs(followed) >= thresholds.BANDS[1]:
                return False
        rows = has if field.attribute.level == "case" else has[log.case_of_event]
        follows = self._closest(field.attribute, rows) is not None
        return follows and not self._only_picks_a_branch(field.attribute, rows)

    def _closest(self, attribute: Attribute, usable: Flags) -> _Tracking | None:
        log = self.histories.log
        column = log.values(attribute)
        if attribute.name in log.known_from:  # a value recorded late is hidden until then
            usable = usable & ((log.known_from[attribute.name] == 0) | column.isna().to_numpy())
        numbers = numbers_of(log, attribute) if attribute.kind in ("number", "date") else None
        found = [
            tracking
            for facts in (self._of_cases if attribute.level == "case" else self._of_events)
            for tracking in _trackings(attribute, column, numbers, facts, usable[facts.rows])
            if tracking.score >= tracking.bounds[0]
        ]
        return max(found, key=lambda item: (item.is_leak, round(item.score, 2)), default=None)

    def _only_picks_a_branch(self, attribute: Attribute, cases: Flags) -> bool:
        """Whether it settles some activity, and tells nothing more on either side of that."""
        histories = self.histories
        column = histories.log.values(attribute)
        if attribute.kind == "number" and column.nunique() > thresholds.FEW_VALUES:
            column = (column.rank(method="min", pct=True) * (thresholds.FEW_VALUES - 2)).round()
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        is_few = len(distinct) <= thresholds.FEW_VALUES
        if attribute.level == "event" or attribute.kind == "date" or not is_few:
            return False
        judged = cases & ~histories.open
        has = histories.has_activity[judged]
        members = np.eye(len(distinct), dtype=np.float32)[codes[judged]]
        with_it, sizes = members.T @ has, has.sum(axis=0)
        wrong = np.minimum(with_it, members.sum(axis=0)[:, None] - with_it).sum(axis=0)
        smaller_side = np.minimum(sizes, len(has) - sizes)
        settled = np.flatnonzero(wrong < (1 - thresholds.NAMES[0]) * smaller_side)
        if not len(settled):
            return False
        step = settled[(smaller_side - wrong)[settled].argmax()]
        # By the values, not the activity, so that a few slips do not pass for more knowledge.
        side = (2 * with_it[:, step] > members.sum(axis=0))[codes]
        return not any(self._closest(attribute, cases & it) for it in (side, ~side))

    @cached_property
    def _folds(self) -> Ints:
        return Clusters.in_blocks(self.histories.log, self.histories.examples.clusters).folds

    @cached_property
    def _of_cases(self) -> list[_Facts]:
        """For the closed cases, and for all: a snapshot tells of open cases as they stand."""
        log, closed = self.histories.log, ~self.histories.open
        codes = log.activities.codes.astype(np.int64)
        marks = np.random.default_rng(0).integers(1, 2**62, (2, max(codes.max() + 1, *log.lengths)))
        variants = np.add.reduceat(marks[0, codes] * marks[1, log.positions], log.offsets[:-1])
        first = codes[log.offsets[:-1]]
        amounts: dict[str, Floats] = {
            "the number of events in the case": log.lengths.astype(np.float64)
        }
        names = {
            "the case's whole path": (variants, first),
            "the number of events in the case": (log.lengths, first),
            "the case's last activity": (codes[log.offsets[1:] - 1], first),
        }
        durations = starts = None
        if log.start_times is not None and log.end_times is not None:
            starts = (log.start_times - np.datetime64(0, "us")) / DAY
            durations = amounts["the case's duration"] = (log.end_times - log.start_times) / DAY
            ends_in, starts_in = (
                times.astype("datetime64[M]").astype(np.int64)
                for times in (log.end_times, log.start_times)
            )
            names["the month in which the case ends"] = (ends_in, starts_in)
        samples = [np.arange(log.case_count)] + ([] if closed.all() else [np.flatnonzero(closed)])
        return [
            _Facts(
                rows,
                self._folds[rows],
                {name: values[rows] for name, values in amounts.items()},
                {name: (fact[rows], known[rows]) for name, (fact, known) in names.items()},
                first[rows],
                None if durations is None else durations[rows],
                None if starts is None else starts[rows],
            )
            for rows in samples
        ]

    @cached_property
    def _of_events(self) -> list[_Facts]:
        histories, log = self.histories, self.histories.log
        closed = np.flatnonzero(~histories.open)
        drawn = sample_of(log.lengths[closed], thresholds.MOST_EVENTS, np.random.default_rng(0))
        rows = log.events_of(np.sort(closed[drawn]))
        cases = log.case_of_event[rows]
        left = (log.lengths[cases] - log.positions[rows]).astype(np.float64)
        amounts: dict[str, Floats] = {"the number of events still to come": left}
        days_left = None
        if log.times is not None and log.end_times is not None:
            days_left = (log.end_times[cases] - log.times[rows]) / DAY
            amounts["the case's remaining time"] = days_left
        current = log.activities.codes[rows].astype(np.int64)
        following = histories.examples.labels.codes[rows].astype(np.int64)
        stage = pd.factorize(current * log.event_count + log.positions[rows])[0]
        # Which of tied events comes next is up to the export.
        sure = ~(histories.tied | np.roll(histories.tied, -1))[rows]
        return [
            _Facts(rows, self._folds[cases], amounts, {}, stage, days_left),
            _Facts(
                rows[sure],
                self._folds[cases[sure]],
                {},
                {"the next activity": (following[sure], current[sure])},
                stage[sure],
                None,
            ),
        ]


def _trackings(
    attribute: Attribute,
    column: "pd.Series[Any]",
    numbers: Floats | None,
    facts: _Facts,
    usable: Flags,
) -> Iterator[_Tracking]:
    if usable.sum() < thresholds.FEWEST_ROWS:
        return
    if attribute.kind == "date" and numbers is not None:
        yield from _of_date(np.where(usable, numbers[facts.rows], np.nan), facts)
        return
    codes, distinct = pd.factorize(column.iloc[facts.rows[usable]], use_na_sentinel=False)
    if numbers is not None and len(distinct) > thresholds.VALUES_OF_A_FLAG:
        yield from _of_number(np.where(usable, numbers[facts.rows], np.nan), facts)
    elif attribute.level == "case" and len(distinct) <= thresholds.FEW_VALUES:
        for name, amounts in facts.amounts.items():
            if banding(facts.stage[usable], amounts[usable]) < thresholds.BANDS[0]:
                clause = f"sorts the cases by {name}, with next to no overlap between its values"
                yield _Tracking(banding(codes, amounts[usable]), thresholds.BANDS, clause)
    for name, (fact, known) in facts.names.items():
        # With many more values than the fact has, it names batches of like cases, not the fact.
        if len(distinct) <= max(thresholds.FEW_VALUES, 2 * len(pd.unique(fact[usable]))):
            score, share = naming(codes, fact[usable], known[usable], facts.folds[usable])
            clause = f"gives away {name}, rightly {percent(share)} of the time"
            yield _Tracking(score, thresholds.NAMES, clause)


def _of_date(days: Floats, facts: _Facts) -> Iterator[_Tracking]:
    """A date counts from the start, so a start date or a fixed deadline follows nothing."""
    if facts.days_left is None:
        return
    days = np.maximum(days, 0)
    # Deadlines by priority also follow the end somewhat, but they lie at a few set distances.
    distances = pd.Series(np.ceil(days)).value_counts(normalize=True)
    is_free = distances.iloc[: thresholds.SET_DISTANCES].sum() < thresholds.AT_SET_DISTANCES
    bounds = (
        thresholds.DATE_FOLLOWS
        if is_free
        else (thresholds.DATE_FOLLOWS[0], thresholds.NUMBER_FOLLOWS[1])
    )
    every = (facts.days_left, thresholds.NUMBER_FOLLOWS if facts.starts is None else bounds)
    # A date without a time of day can only show in the cases that outlast their first day.
    longer = (np.where(facts.days_left >= 1, facts.days_left, np.nan), thresholds.NUMBER_FOLLOWS)
    for left, bounds in (every, longer):
        score = rank_correlation(days, left, facts.stage)
        if score >= bounds[0]:
            share = percent(concordance(days, left, facts.stage))
            clause = f"follows {_END}: {_ORDERS.format(share)}"
            yield _Tracking(score, bounds, clause)


def _of_number(values: Floats, facts: _Facts) -> Iterator[_Tracking]:
    for name, amounts in facts.amounts.items():
        score = abs(rank_correlation(values, amounts, facts.stage))
        if score >= thresholds.NUMBER_FOLLOWS[0]:
            alike = concordance(values, amounts, facts.stage)
            share = percent(max(alike, 1 - alike))
            clause = f"follows {name}: {_ORDERS.format(share)}"
            yield _Tracking(score, thresholds.NUMBER_FOLLOWS, clause)
    if facts.days_left is not None and facts.starts is not None:  # an end time as a plain number
        score = partial_correlation(values, facts.days_left, facts.starts)
        yield _Tracking(score, thresholds.BANDS, f"is {_END}, as a number")
