"""Whether each forecast is still as good as it was when the run was scored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from procinv.core.examples import Examples
from procinv.core.notices import notice
from procinv.learning.evaluation.error_levels import error_levels
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.evaluation.scores import ErrorLevel, Evaluation, Origin
from procinv.runs.in_use import origins_like, replayed
from procinv.runs.trained import TrainedRun

Status = Literal["worse", "holds", "inconclusive"]

_LEAST_FALL = 0.02
"""Of an accuracy or a chance; of a duration, as a share of the horizon."""
_LEAST_RISE = 0.25
"""Of an error, as a share of what it was. Real logs vary by less from month to month."""
_LEAST_GAP = 0.12
"""In the share of running cases that are done. Backtests of real logs are off by less."""
_STANDARD_ERRORS = 3
_RULED_OUT = 3
"""A forecast holds if the new cases rule out this many times the least change that counts."""
FEWEST_TO_HOLD = 50
"""Fewer cases are too unlike the held-out ones, in age and in mix, for an all-clear."""


@dataclass(frozen=True)
class ForecastCheck:
    name: str
    status: Status
    reason: str
    cases: int = 0
    error: float | None = None
    """The mean: in days for a duration that was asked for, else as a share."""
    expected_error: float | None = None
    horizon_days: float | None = None


def check_accuracy(name: str, now: Evaluation, then: Evaluation) -> ForecastCheck:
    """For the forecast that a run's accuracy is of."""
    (low, high), expected = now.accuracy_interval, then.accuracy
    fell = high < then.accuracy_interval[0] and expected - now.accuracy >= _LEAST_FALL
    status = _status(fell, expected - low, _LEAST_FALL, now.cases)
    reason = notice("accuracy-now", now=now.accuracy, low=low, high=high, then=expected)
    return ForecastCheck(name, status, reason, now.cases, 1 - now.accuracy, 1 - expected)


def check_forecast(run: TrainedRun, name: str, examples: Examples) -> ForecastCheck:
    """At the longest horizon that leaves about half of the cases, then and now."""
    before = {level.horizon_days: level for level in run.record.targets[name].error_levels}
    if not before:
        return ForecastCheck(name, "inconclusive", notice("no-error-level"))
    levels = error_levels(run.predictor, name, examples, run.record.options, list(before))
    if not levels:
        return ForecastCheck(name, "inconclusive", notice("too-few-answers"))
    pairs = [(level, before[level.horizon_days]) for level in levels]
    sizes = [min(level.cases for level in pair) for pair in pairs]
    now, then = [pair for pair, size in zip(pairs, sizes, strict=True) if 2 * size >= sizes[0]][-1]
    head = run.predictor.targets[name].head
    least = max(_LEAST_RISE * then.error, _LEAST_FALL * (now.horizon_days if now.capped else 1))
    rise = now.error - then.error
    rose = rise >= max(least, now.margin + then.margin)
    drifted = _bias(now) - _bias(then) >= max(least, now.bias_margin + then.bias_margin)
    kind = "error-capped" if now.capped else "error-now"
    reason = notice(
        "forecast-biased" if drifted and not rose else kind,
        horizon=now.horizon_days,
        cases=now.cases,
        error=head.error_words,
        now=head.shown(now.error),
        then=head.shown(then.error),
        said=head.shown(now.said),
        came=head.shown(now.came),
    )
    status = _status(rose or drifted, rise + now.margin, least, now.cases)
    return ForecastCheck(name, status, reason, now.cases, now.error, then.error, now.horizon_days)


def check_pace(run: TrainedRun, name: str, examples: Examples) -> ForecastCheck:
    """For the time that worklists forecast unasked: were as many running cases done as expected?"""
    backtest, later = run.record.evaluation.in_use, LaterLog(examples)
    horizon, moments = origins_like(run.record, later)
    origins, seen = [], set()
    for moment in moments:
        now = replayed(run, examples, moment)
        if origin := later.origin_of(now, horizon):
            origins.append(origin)
            seen.update(now.case_ids)
    if not origins:
        return ForecastCheck(name, "inconclusive", notice("too-few-answers"))
    said, done, gap = _done_shares(origins)
    expected = _done_shares(backtest.origins)[2] if backtest and backtest.origins else 0.0
    # As if each case were one draw at the share that lies between, which errs on the wide side.
    middle = (said + done) / 2
    margin = _STANDARD_ERRORS * math.sqrt(max(middle * (1 - middle), _LEAST_FALL) / len(seen))
    rise = gap - expected
    status = _status(rise >= max(_LEAST_GAP, margin), rise + margin, _LEAST_GAP, len(seen))
    reason = notice("pace-now", said=said, done=done, cases=len(seen), horizon=horizon)
    return ForecastCheck(name, status, reason, len(seen), gap, expected, horizon)


def _done_shares(origins: Sequence[Origin]) -> tuple[float, float, float]:
    """Said to be done, shown to be done, and their gap whichever way the undecided cases went."""
    counts = np.sum([(each.said_done, each.done, each.undecided) for each in origins], axis=0)
    said, done, undecided = (counts / sum(each.open for each in origins)).tolist()
    return said, done, max(done - said, said - done - undecided, 0)


def _bias(level: ErrorLevel) -> float:
    return abs(level.said - level.came)


def _status(worse: bool, largest_rise: float, least: float, cases: int) -> Status:
    if worse:
        return "worse"
    ruled_out = largest_rise < _RULED_OUT * least and cases >= FEWEST_TO_HOLD
    return "holds" if ruled_out else "inconclusive"
