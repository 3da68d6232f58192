"""A run held against newer cases: its forecasts, its attributes, and what is new."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog, Flags, Ints, Level
from procinv.core.notices import notice
from procinv.core.progress import Progress, silent
from procinv.core.times import iso_period, time_of
from procinv.learning.evaluation.effect_strengths import effect_tests
from procinv.learning.evaluation.reliance import measure_reliance
from procinv.learning.evaluation.scores import EffectStrength, Evaluation, Reliance
from procinv.learning.features.encoder import Encoder
from procinv.operating.monitoring.effects import Status, interval_of, judge, plain_rates
from procinv.operating.monitoring.forecasts import (
    FEWEST_TO_HOLD,
    ForecastCheck,
    check_accuracy,
    check_forecast,
    check_pace,
)
from procinv.preparation.open_cases import export_warnings
from procinv.runs.broken_fields import broken_fields
from procinv.runs.record import RunRecord
from procinv.runs.trained import TrainedRun

_MOST_EVENTS = 50_000
_MOST_VALUES = 10
_FEW_SEEN, _MOST = 0.05, 0.5
_TOGETHER = 0.1
"""Cases have started together if they are no further apart than this share of the mean gap."""
_USUAL_ROUTE = 0.75
"""Steps that more of the cases take show no batch, so those cases must also end together."""
_UNTESTED = EffectStrength(multiplier=1.0, error=10.0, size=0.0)


@dataclass(frozen=True)
class AttributeCheck:
    name: str
    level: Level
    status: Status
    reason: str
    rates: str | None
    """The end of the reason, as a notice with its figures."""
    forecast: str
    """The one for which it stands worst, which the multipliers are of."""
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
    first_time: str | None
    last_time: str | None
    evaluation: Evaluation
    forecasts: tuple[ForecastCheck, ...]
    new_activities: tuple[str, ...]
    """Commonest first. For texts and sensor windows, the new labels."""
    attributes: tuple[AttributeCheck, ...]
    warnings: tuple[str, ...]
    mostly_seen: bool = False
    """Most of the cases judged are from the period that the run was trained on."""


def monitor_run(run: TrainedRun, examples: Examples, progress: Progress = silent) -> Checks:
    """Check `examples`, which are read and labelled as the run's data were."""
    record, log = run.record, examples.log
    # Seen cases would drown a change in the new ones.
    unseen = np.flatnonzero(~_seen(record, log))
    newer = examples.take(unseen) if FEWEST_TO_HOLD <= len(unseen) < log.case_count else examples
    singles = newer
    if (batches := _batches(newer)) is not None:
        # With few batches, an effect's clustered error is far too small. So each gives one case.
        singles = newer.take(np.sort(np.unique(batches, return_index=True)[1]))
        newer = replace(newer, groups=batches)
    evaluation = run.score(newer, "log")
    forecasts = tuple(
        check_forecast(run, name, newer)
        if name in evaluation.targets
        else check_accuracy(name, evaluation, record.evaluation)
        for name in record.targets
    )
    if run.landmarks and log.times is not None:
        unasked = (name for name in run.landmarks.models if name not in record.targets)
        forecasts += tuple(check_pace(run, name, newer) for name in unasked)
    checks = sorted(_check_attributes(run, singles, progress), key=_gravity)
    first_time, last_time = iso_period(log.times)
    return Checks(
        source=log.source,
        cases=log.case_count,
        open_cases=int(examples.open_cases.sum()),
        first_time=first_time,
        last_time=last_time,
        evaluation=evaluation,
        mostly_seen=bool(_seen(record, newer.log).mean() > _MOST),
        forecasts=forecasts,
        new_activities=_new_activities(run, examples),
        attributes=tuple(checks),
        warnings=(
            *log.warnings,
            *export_warnings(log, record.data.endings),
            *_warnings(record, log, newer.log),
        ),
    )


def _batches(examples: Examples) -> Ints | None:
    """Where no groups are named: cases that start together and take the same steps are one."""
    log = examples.log
    if examples.groups is not None or examples.kind != "log" or log.start_times is None:
        return None
    steps = pd.util.hash_array(log.activities.codes + (log.positions.astype(np.int64) << 32))
    routes = np.add.reduceat(steps, log.offsets[:-1])
    cases = pd.DataFrame({"start": log.start_times, "end": log.end_times, "route": routes})
    cases = cases.sort_values("start", kind="stable")
    near = _TOGETHER * (gaps := cases["start"].diff()).mean()
    follows = (gaps <= near) & (cases["route"].diff() == 0)
    is_usual = cases.groupby("route")["route"].transform("size") > _USUAL_ROUTE * len(cases)
    follows &= ~is_usual | (cases["end"].diff().abs() <= near)
    return np.asarray((~follows).cumsum().sort_index() - 1)


def _check_attributes(
    run: TrainedRun, examples: Examples, progress: Progress
) -> Iterator[AttributeCheck]:
    """Each that a forecast relies on, as it stands for the forecast where it stands worst."""
    record, log, is_log = run.record, examples.log, examples.kind == "log"
    tests = effect_tests(run.predictor, examples, record.options, _MOST_EVENTS)
    strengths = {name: test.strengths(progress) for name, test in tests.items()}
    worths = measure_reliance(run.predictor, examples, record.options, record.relies_on, progress)
    broken, count = broken_fields(run, log), max(sum(map(len, strengths.values())), 1)
    # Trees fit their training cases so closely that every effect looks larger there.
    memorised = record.options.learner != "lstm" and _seen(record, log).mean() > _FEW_SEEN

    def check(item: Attribute, forecast: str, unfamiliar: "pd.Series[float]") -> AttributeCheck:
        now = strengths.get(forecast, {}).get(item.name, _UNTESTED)
        then = record.targets[forecast].effect_strengths.get(item.name)
        status, fate = judge(now, then, float(unfamiliar.sum()), count, memorised)
        title = run.predictor.targets[forecast].target.title if is_log else "the label"
        tested = status != "slight" and forecast in tests and item.name not in broken
        rates = plain_rates(tests[forecast], item, title) if tested else None
        reason = f"Its effect on {title} {fate}. {rates or ''}".rstrip()
        return AttributeCheck(
            item.name,
            item.level,
            "changed" if item.name in broken else status,
            broken.get(item.name, reason),
            rates,
            forecast,
            now.multiplier,
            interval_of(now),
            expected_multiplier=None if then is None else then.multiplier,
            worth=worths.get(item.name),
            expected_worth=record.main.reliance.get(item.name),
            new_values=tuple(unfamiliar.index[:_MOST_VALUES]),
            new_value_share=float(unfamiliar.sum()),
        )

    present = {item.name for item in log.attributes}
    for item in record.attributes:
        readers = [name for name, own in record.targets.items() if item.name in own.relies_on]
        if readers and item.name in present:
            unfamiliar = _unfamiliar_values(run.predictor.encoder, log, item)
            yield min((check(item, name, unfamiliar) for name in readers), key=_gravity)


def _gravity(check: AttributeCheck) -> int:
    return get_args(Status).index(check.status)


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


def _warnings(record: RunRecord, log: EventLog, judged: EventLog) -> Iterator[str]:
    if record.relies_on and not record.main.effect_strengths:
        yield notice("effects-unmeasured")
    if judged.case_count < log.case_count:
        yield notice("seen-cases-left-out", later=judged.case_count)
    elif seen := int(_seen(record, log).sum()):
        yield notice("seen-cases", count=seen)


def _seen(record: RunRecord, log: EventLog) -> Flags:
    """The cases that start no later than the latest that the run learned from."""
    if log.start_times is None or record.learned_until is None:
        return np.zeros(log.case_count, dtype=bool)
    return np.asarray(log.start_times <= time_of(record.learned_until))
