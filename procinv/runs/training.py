"""Prepared data become a scored run."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np

from procinv import __version__
from procinv.core.examples import Examples
from procinv.core.log import Attribute, Ints
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress, silent
from procinv.core.times import iso_period
from procinv.core.verdicts import Audit, Scope
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.evaluation.effect_strengths import effect_tests
from procinv.learning.evaluation.error_levels import error_levels, horizons_for
from procinv.learning.evaluation.reliance import measure_reliance, score_running
from procinv.learning.evaluation.scores import ScoredOn
from procinv.learning.evaluation.scoring import scorable, score_predictor
from procinv.learning.learners.base import OPEN_MASK
from procinv.learning.learners.predictor import Predictor
from procinv.learning.methods.base import method_named
from procinv.learning.methods.fitting import Fit, TrainingData, fit_predictor
from procinv.learning.targets.choosing import targets_of
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.attribute_coverage import AttributeCoverage
from procinv.runs.broken_fields import with_steady_fields
from procinv.runs.in_use import with_landmarks
from procinv.runs.options import check_options, withheld
from procinv.runs.recent import started_since, try_recent_cases
from procinv.runs.record import Masks, RunRecord, TargetRecord
from procinv.runs.trained import TrainedRun

_REFERENCE_EVENTS = 10_000


class _Scored(NamedTuple):
    """A predictor with the cases that it is fair to score it on."""

    predictor: Predictor
    ngram: Ngram
    examples: Examples
    options: TrainOptions
    on: ScoredOn


def train_run(
    prepared: Prepared,
    options: TrainOptions,
    *,
    findings: bool = False,
    landmarks: bool = True,
    progress: Progress = silent,
) -> TrainedRun:
    """Train and score. `findings` adds what a report needs: all verdicts, each one's worth, and a
    backtest. A run that will never forecast from now can do without `landmarks`."""
    started = time.perf_counter()
    given, options = options, check_options(options, prepared)
    audited = method_named(options.method).needs_audit
    obeyed = audits_of(prepared, options, "training", progress) if audited else {}
    first, ngram = _fit(prepared, Part.VALIDATION, options, obeyed, progress)
    scored = _to_score(prepared, first, ngram, options)
    wanted = findings or (audited and options.refit)
    audits = audits_of(prepared, options, "all", progress) if wanted else {}
    fit = first
    if options.refit and prepared.summary.test_cases:
        fit, ngram = _fit(prepared, Part.TEST, options, audits, progress)
    predictor, log = fit.predictor, prepared.examples.log
    record = RunRecord(
        created=datetime.now(UTC).isoformat(timespec="microseconds"),
        procinv_version=__version__,
        options=options,
        settings=asdict(fit.learner.settings),
        schema=log.schema,
        preparation=prepared.options,
        data=prepared.summary,
        data_fingerprint=prepared.fingerprint,
        attributes=log.attributes,
        targets={
            name: TargetRecord(predictor.relies_on(name), audits.get(name), obeyed.get(name))
            for name in predictor.targets
        },
        evaluation=score_predictor(*scored),
        steps=fit.learner.steps,
        seconds=0.0,
        masks=_set_masks(predictor, log.attributes) if audited else _learned_masks(fit),
        known_after=predictor.encoder.known_after,
        learned_until=iso_period(fit.learner.task.features.log.start_times)[1],
        notes=fit.notes,
        drop_wildcards=tuple(each for each in given.drop if each not in options.drop),
    )
    record = _with_error_levels(record, prepared, first, scored)
    if findings:
        record = with_worth(record, scored.predictor, scored.examples, progress)
        record = _with_validation_findings(record, prepared, first, obeyed, progress)
    coverage = AttributeCoverage.of(fit.learner.task.features.log, record.reads)
    run = with_steady_fields(TrainedRun(record, predictor, ngram, coverage), log)
    if landmarks:
        run = with_landmarks(run, prepared, findings, progress)
    return replace(run, record=replace(run.record, seconds=round(time.perf_counter() - started, 2)))


def audits_of(
    prepared: Prepared, options: TrainOptions, scope: Scope, progress: Progress
) -> dict[str, Audit]:
    """By target."""
    from procinv.auditing.stored import audit_prepared  # late: plain training needs no SciPy

    return {
        target.name: audit_prepared(prepared, scope, progress, target=target)
        for target in targets_of(options)
    }


def with_each(record: RunRecord, field: str, values: Mapping[str, Any]) -> RunRecord:
    """With a field of the targets' records set to `values`, which are by target."""
    changed = {name: replace(record.targets[name], **{field: values[name]}) for name in values}
    return replace(record, targets=record.targets | changed)


def with_worth(
    record: RunRecord, predictor: Predictor, examples: Examples, progress: Progress
) -> RunRecord:
    """With what attributes are worth on the scored `examples`, and what hindsight adds there."""
    options, audit = record.options, record.main.audit
    assert audit is not None
    reliance = measure_reliance(predictor, examples, options, predictor.relies_on(), progress)
    running = score_running(predictor, examples, options, audit, record.evaluation.accuracy)
    record = with_each(record, "reliance", {predictor.main.target.name: reliance})
    return replace(record, running=running)


def _with_error_levels(
    record: RunRecord, prepared: Prepared, fit: Fit, scored: _Scored
) -> RunRecord:
    """The held-out cases alone are too young to show how long the slow ones take."""
    predictor, examples = scored.predictor, scored.examples
    if fit.validated is not None:
        unseen = prepared.cases(Part.VALIDATION, Part.TEST)
        predictor, examples = fit.validated, prepared.examples.take(unseen)
    horizons = horizons_for(prepared.examples)
    levels = {
        name: error_levels(predictor, name, examples, record.options, horizons)
        for name in record.evaluation.targets
    }
    return with_each(record, "error_levels", levels)


def _with_validation_findings(
    record: RunRecord, prepared: Prepared, fit: Fit, obeyed: dict[str, Audit], progress: Progress
) -> RunRecord:
    if fit.validated is None:
        return record
    options, checked = record.options, prepared.select(Part.VALIDATION)
    tests = effect_tests(fit.validated, checked, options, _REFERENCE_EVENTS)
    strengths = {name: test.strengths(progress) for name, test in tests.items()}

    def fit_since(day: str) -> Predictor | None:
        drop = options.drop + withheld(options, prepared)
        trial = replace(options, since=day, target=(), outcome={}, outcome_if={}, drop=drop)
        return _fit(prepared, Part.VALIDATION, trial, obeyed, progress, finish=False)[0].validated

    recent = None
    if obeyed and options.since is None and prepared.examples.kind == "log":
        recent = try_recent_cases(prepared, options, fit.validated, fit_since)
    return replace(with_each(record, "effect_strengths", strengths), since_change=recent)


def _fit(
    prepared: Prepared,
    validating: Part,
    options: TrainOptions,
    audits: dict[str, Audit],
    progress: Progress,
    finish: bool = True,
) -> tuple[Fit, Ngram]:
    """On the parts up to the `validating` one. A refit, on all of them, sees every case whole."""
    is_refit = validating == Part.TEST
    examples = prepared.examples if is_refit else prepared.select(Part.TRAIN, validating)
    examples, recent = _since(examples, options)
    validation = prepared.parts[prepared.parts <= validating][recent] == validating
    method = method_named(options.method)
    strict = replace(options, drop=options.drop + withheld(options, prepared))
    targets = [
        (target, method.select(examples.log, options, audits.get(target.name)).overruled(strict))
        for target in targets_of(options)
    ]
    data = TrainingData(examples, validation, prepared.vectors, prepared.options.split != "random")
    fit = fit_predictor(data, targets, options, progress, finish=finish)
    return fit, Ngram.fit(examples, fit.predictor.labels, scorable(examples, options))


def _to_score(prepared: Prepared, fit: Fit, ngram: Ngram, options: TrainOptions) -> _Scored:
    """The held-out cases; failing those, cases that are the next best, under their true name."""
    held_out = prepared.select(Part.TEST)
    if held_out.log.case_count and scorable(held_out, options).any():
        return _Scored(fit.predictor, ngram, held_out, options, "held-out")
    if fit.validated is None:
        seen, _ = _since(prepared.select(Part.TRAIN, Part.VALIDATION), options)
        return _Scored(fit.predictor, ngram, seen, options, "training")
    training, _ = _since(prepared.select(Part.TRAIN), options)
    checked, _ = _since(prepared.select(Part.VALIDATION), options)
    ngram = Ngram.fit(training, fit.predictor.labels, scorable(training, options))
    return _Scored(fit.validated, ngram, checked, options, "validation")


def _since(examples: Examples, options: TrainOptions) -> tuple[Examples, Ints | slice]:
    """The cases that `--since` leaves, and their places."""
    if options.since is None:
        return examples, slice(None)
    recent = np.flatnonzero(started_since(examples.log, options.since))
    return examples.take(recent), recent


def _set_masks(predictor: Predictor, offered: Sequence[Attribute]) -> Masks:
    encoder, unread = predictor.encoder, predictor.main.unread
    read = {item.name for item in offered if encoder.inputs_of([item.name]).difference(unread)}
    masks = {item.name: OPEN_MASK if item.name in read else -OPEN_MASK for item in offered}
    return Masks(learned=False, sequence=OPEN_MASK, attributes=masks)


def _learned_masks(fit: Fit) -> Masks | None:
    history, final = fit.learner.mask_history, fit.predictor.main.model.masks
    if history is None or final is None:
        return None
    names, steps = [item.name for item in fit.predictor.encoder.attributes], sorted(history)
    sequence_path, *paths = map(tuple, np.round([history[step] for step in steps], 3).T.tolist())
    return Masks(
        learned=True,
        sequence=final[0],
        attributes=dict(zip(names, final[1:], strict=True)),
        steps=tuple(steps),
        sequence_history=sequence_path,
        history=dict(zip(names, paths, strict=True)),
    )
