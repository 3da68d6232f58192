"""A run held against newer cases: its accuracy, what is new, and whether its effects hold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog, Level
from procinv.core.progress import Progress, silent
from procinv.core.times import time_of
from procinv.learning.evaluation.effect_strengths import effect_strengths
from procinv.learning.evaluation.reliance import measure_reliance
from procinv.learning.evaluation.scores import EffectStrength, Evaluation, Reliance
from procinv.learning.features.encoder import Encoder
from procinv.operating.monitoring.verdicts import Status, interval_of, judge
from procinv.runs.record import RunRecord
from procinv.runs.trained import TrainedRun

_MOST_EVENTS = 50_000
_MOST_VALUES = 10
_ENOUGH_CASES = 200
_FEW_SEEN = 0.05
_LEAST_FALL = 0.02
_ORDER: tuple[Status, ...] = ("changed", "inconclusive", "holds", "slight")
_UNTESTED = EffectStrength(multiplier=1.0, error=10.0, size=0.0)


@dataclass(frozen=True)
class AttributeCheck:
    name: str
    level: Level
    status: Status
    reason: str
    multiplier: float
    """How much of the learned effect shows now: 1 is all of it, and under 0 it has reversed."""
    multiplier_interval: tuple[float, float]
    expected_multiplier: float | None
    worth: Reliance | None
    expected_worth: Reliance | None
    new_values: tuple[str, ...]
    """The commonest values that training saw too seldom to learn, or never."""
    new_value_share: float


@dataclass(frozen=True)
class Checks:
    source: str
    cases: int
    open_cases: int
    evaluation: Evaluation
    accuracy_fell: bool
    new_activities: tuple[str, ...]
    """Commonest first. For texts and sensor windows, the new labels."""
    attributes: tuple[AttributeCheck, ...]
    warnings: tuple[str, ...]


def monitor_run(run: TrainedRun, examples: Examples, progress: Progress = silent) -> Checks:
    """Check `examples`, which are read and labelled as the run's data were."""
    record, log = run.record, examples.log
    evaluation = run.score(examples, "log")
    relied_on = [item for item in log.attributes if item.name in record.relies_on]
    names = [item.name for item in relied_on]
    strengths = effect_strengths(
        run.predictor, examples, record.options, names, most_events=_MOST_EVENTS, progress=progress
    )
    worths = measure_reliance(run.predictor, examples, record.options, names, progress)
    checks = [
        _check(run, log, item, strengths.get(item.name, _UNTESTED), worths.get(item.name))
        for item in relied_on
    ]
    return Checks(
        source=log.source,
        cases=log.case_count,
        open_cases=int(examples.open_cases.sum()),
        evaluation=evaluation,
        accuracy_fell=_fell(evaluation, record.evaluation),
        new_activities=_new_activities(run, examples),
        attributes=tuple(sorted(checks, key=lambda check: _ORDER.index(check.status))),
        warnings=(*log.warnings, *_warnings(run, log)),
    )


def _check(
    run: TrainedRun,
    log: EventLog,
    attribute: Attribute,
    now: EffectStrength,
    worth: Reliance | None,
) -> AttributeCheck:
    record = run.record
    then = record.main.effect_strengths.get(attribute.name)
    unfamiliar = _unfamiliar_values(run.predictor.encoder, log, attribute)
    share = float(unfamiliar.sum())
    # Trees fit their training cases so closely that every effect looks larger there.
    has_trees = record.options.learner not in (None, "lstm")
    memorised = has_trees and _seen_cases(record, log) > _FEW_SEEN * log.case_count
    status, reason = judge(now, then, share, len(record.relies_on), memorised)
    return AttributeCheck(
        attribute.name,
        attribute.level,
        status,
        reason,
        now.multiplier,
        interval_of(now),
        expected_multiplier=None if then is None else then.multiplier,
        worth=worth,
        expected_worth=record.main.reliance.get(attribute.name),
        new_values=tuple(unfamiliar.index[:_MOST_VALUES]),
        new_value_share=share,
    )


def _unfamiliar_values(encoder: Encoder, log: EventLog, attribute: Attribute) -> "pd.Series[float]":
    """The share of each value that the model has no weights for, commonest first."""
    feature = encoder.attributes.index(attribute) + 1
    coding = next(item.category for item in encoder.inputs if item.feature == feature)
    if coding is None or attribute.kind != "category":
        return pd.Series(np.empty(0))
    shares = log.values(attribute).value_counts(normalize=True)
    return shares[(shares > 0) & ~shares.index.isin(coding.values)]


def _new_activities(run: TrainedRun, examples: Examples) -> tuple[str, ...]:
    known = {*run.predictor.labels, *run.coverage.activities}
    seen = examples.log.activities if examples.kind == "log" else examples.labels
    counts = pd.Series(seen).value_counts()
    return tuple(name for name in counts.index[counts > 0] if name not in known)


def _fell(now: Evaluation, then: Evaluation) -> bool:
    """Whether accuracy is lower by enough to matter, with intervals that do not meet."""
    apart = now.accuracy_interval[1] < then.accuracy_interval[0]
    return apart and then.accuracy - now.accuracy >= _LEAST_FALL


def _warnings(run: TrainedRun, log: EventLog) -> Iterator[str]:
    record = run.record
    if log.case_count < _ENOUGH_CASES:
        yield f"With under {_ENOUGH_CASES} cases, only a large change can show."
    empty = {item.name for item in log.attributes if log.values(item).isna().all()}
    for name in run.coverage.lost_in(log.without(empty)):
        if name in empty:
            yield f"The run relies on '{name}', which has no value in any of these cases."
    if record.relies_on and not record.main.effect_strengths:
        yield (
            "This run did not measure its effects on validation cases (--no-report skips that), "
            "so an effect counts as changed only if it has halved or doubled."
        )
    if seen := _seen_cases(record, log):
        yield (
            f"{seen:,} of these cases start in the period that the run was trained on. Cases that "
            "it has seen flatter it; --since DATE leaves them out."
        )


def _seen_cases(record: RunRecord, log: EventLog) -> int:
    """Those that start before the latest that the run learned from. A run of format 1 does not
    know when that was, so the middle of its period stands in."""
    data = record.data
    if log.start_times is None or not (data.first_time and data.last_time):
        return 0
    first, last = time_of(data.first_time), time_of(data.last_time)
    until = time_of(record.learned_until) if record.learned_until else first + (last - first) / 2
    return int((log.start_times < until).sum())
