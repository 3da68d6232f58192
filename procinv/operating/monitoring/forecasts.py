"""Whether each forecast is still as good as it was when the run was scored."""

from dataclasses import dataclass
from typing import Literal

from procinv.core.examples import Examples
from procinv.core.notices import notice
from procinv.learning.evaluation.error_levels import error_levels
from procinv.learning.evaluation.scores import ErrorLevel, Evaluation
from procinv.runs.trained import TrainedRun

Status = Literal["worse", "holds", "inconclusive"]

_LEAST_FALL = 0.02
"""Of an accuracy or a chance; of a duration, as a share of the horizon."""
_LEAST_RISE = 0.25
"""Of an error, as a share of what it was. Real logs vary by less from month to month."""
_RULED_OUT = 3
"""A forecast holds if the new cases rule out this many times the least change that counts."""
_FEWEST_TO_HOLD = 50
"""Fewer cases are too unlike the held-out ones, in age and in mix, for an all-clear."""


@dataclass(frozen=True)
class ForecastCheck:
    name: str
    status: Status
    reason: str
    cases: int = 0
    error: float | None = None
    """The mean: in days for a duration, else as a share."""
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
    shown = {"now": now.error, "then": then.error, "said": now.said, "came": now.came}
    kind = "error-capped" if now.capped else "error-now"
    reason = notice(
        "forecast-biased" if drifted and not rose else kind,
        horizon=now.horizon_days,
        cases=now.cases,
        error=head.error_words,
        **{key: head.shown(value) for key, value in shown.items()},
    )
    status = _status(rose or drifted, rise + now.margin, least, now.cases)
    return ForecastCheck(name, status, reason, now.cases, now.error, then.error, now.horizon_days)


def _bias(level: ErrorLevel) -> float:
    return abs(level.said - level.came)


def _status(worse: bool, largest_rise: float, least: float, cases: int) -> Status:
    if worse:
        return "worse"
    ruled_out = largest_rise < _RULED_OUT * least and cases >= _FEWEST_TO_HOLD
    return "holds" if ruled_out else "inconclusive"
