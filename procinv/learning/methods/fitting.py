"""From examples to a predictor: train, stop on validation cases, calibrate, then a last fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import EventLog, Flags, Ints, sample_of
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress, silent
from procinv.core.registry import LEARNERS, implementation
from procinv.learning.features.encoder import Features, fit_encoder
from procinv.learning.learners.ablation import unhelpful
from procinv.learning.learners.base import Learner, Task
from procinv.learning.learners.lstm.segments import shares_of_cases
from procinv.learning.learners.predictor import FittedTarget, Predictor
from procinv.learning.learners.rates import Rates
from procinv.learning.methods.base import Selection, method_named
from procinv.learning.targets.base import Target
from procinv.learning.targets.heads.base import Truth, weights_of
from procinv.preparation.splitting import start_ranks

_MOST_CHECKED = 20_000


@dataclass(frozen=True, eq=False)
class TrainingData:
    examples: Examples
    validation: Flags
    """Per case."""
    vectors: WordVectors | None = None
    forecasting: bool = False
    """Whether the model will meet later cases than these, so that recent ones count for more."""


@dataclass(frozen=True, eq=False)
class Fit:
    predictor: Predictor
    validated: Predictor | None
    """Before it saw the validation cases; None if it saw them from the start."""
    learner: Learner
    """The first target's."""
    notes: tuple[str, ...]


def fit_predictor(
    data: TrainingData,
    targets: Sequence[tuple[Target, Selection]],
    options: TrainOptions,
    progress: Progress = silent,
    *,
    finish: bool = True,
) -> Fit:
    """The features are built once, from the attributes that any target reads.

    Without `finish` there is no last fit.
    """
    examples, method = data.examples, method_named(options.method)
    times = method.settings(options, examples.kind).times
    unread = set.intersection(*(selection.left_out for _, selection in targets))
    known_after = targets[0][1].known_after  # when a field is written depends on no target
    attributes = [item for item in examples.log.attributes if item.name not in unread]
    encoder, vectors = fit_encoder(examples, attributes, times, data.vectors, known_after)
    features = encoder.encode(examples, vectors)
    final, validated, learners = {}, {}, []
    for target, selection in targets:
        fitted, learner = _fit_target(data, features, target, selection, options, progress)
        final[target.name] = validated[target.name] = fitted
        if finish and len(learner.task.checked):
            model = learner.last_fit(features.without(fitted.unread))
            final[target.name] = replace(fitted, model=model)
        learners.append(learner)
    predictor = Predictor(encoder, final, options.prefix, vectors)
    notes = tuple(dict.fromkeys(note for learner in learners for note in learner.notes))
    checked = len(learners[0].task.checked) > 0
    return Fit(
        predictor, replace(predictor, targets=validated) if checked else None, learners[0], notes
    )


def _fit_target(
    data: TrainingData,
    features: Features,
    target: Target,
    selection: Selection,
    options: TrainOptions,
    progress: Progress,
) -> tuple[FittedTarget, Learner]:
    """Up to the last fit, which the learner can then make."""
    encoder, rng = features.encoder, np.random.default_rng(options.seed)
    name = target.learner(method_named(options.method).learner(options))
    truth = target.truth(data.examples)
    hidden = encoder.inputs_of(selection.left_out)
    if truth.weights is not None:
        # The latest cases have no weight, or only the quick ones a truth, so they cannot validate.
        hidden |= encoder.calendar
        data = replace(data, validation=_drawn_anew(data, rng), forecasting=False)
    task = _task(data, features.without(hidden), target, truth, options, rng)
    learner: Learner = implementation("learner", name, LEARNERS)(task, rng, progress)
    model = learner.fit()
    doubtful = [item.name for item in encoder.varying if item.name in selection.on_trial]
    hidden |= encoder.inputs_of(unhelpful(doubtful, model, task, rng))
    head = task.head
    if len(task.checked):
        checked = model.probabilities(features.without(hidden), task.checked)
        head = head.calibrated(checked, task.labels, task.checked)
    rates = Rates.of(task, np.union1d(task.training, task.validation)).chances
    return FittedTarget(target, head, name, model, tuple(sorted(hidden)), rates), learner


def _drawn_anew(data: TrainingData, rng: np.random.Generator) -> Flags:
    """As many validation cases as before, but from the whole period."""
    _, clusters = np.unique(data.examples.clusters, return_inverse=True)
    return np.asarray((rng.random(clusters.max() + 1) < data.validation.mean())[clusters])


def _task(
    data: TrainingData,
    features: Features,
    target: Target,
    truth: Truth,
    options: TrainOptions,
    rng: np.random.Generator,
) -> Task:
    examples, log, method = data.examples, data.examples.log, method_named(options.method)
    settings = method.settings(options, examples.kind)
    in_windows = examples.in_windows(options.prefix, options.windows)
    if not (truth.known & in_windows).any():
        raise ProcinvError(_no_examples(truth, options))
    usable = truth.usable & in_windows & (weights_of(truth) > 0)
    if (usable & (fair := target.training_mask(examples))).any():
        usable, truth = usable & fair, replace(truth, weights=weights_of(truth) * fair)
    validating = usable & data.validation[log.case_of_event]
    if not settings.early_stopping or validating.sum() == usable.sum():
        validating[:] = False
    validation, head = np.flatnonzero(validating), target.head_type.fit(truth)
    labels, typical = head.labels(truth), float(np.median(log.lengths))
    if target.per_case:
        # A long case must not count as many. Its length lies in its future, so go by position.
        taming = np.minimum(1, 2 * typical / (log.positions + 1), dtype=np.float32)
        labels = replace(labels, weights=labels.weights * taming)
    newness = start_ranks(log) / log.case_count
    return Task(
        examples,
        features,
        head,
        labels,
        training=np.flatnonzero(usable & ~validating),
        validation=validation,
        checked=_sample(log, validation, round(_MOST_CHECKED * target.effort), rng),
        recency=np.exp(settings.recency * data.forecasting * (newness - 1)),
        repetition=typical if target.per_case else 1.0,
        effort=target.effort,
        options=options,
        settings=settings,
        objective=method.objective,
    )


def _sample(log: EventLog, events: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Those of some cases. An outsized case gives only its first few, or it would be the sample."""
    cases = log.case_of_event[events]
    places = np.arange(len(cases)) - np.searchsorted(cases, cases)
    events = events[places < (shares_of_cases(log) * log.lengths)[cases]]
    cases = log.case_of_event[events]
    return events[np.isin(cases, sample_of(np.bincount(cases), size, rng))]


def _no_examples(truth: Truth, options: TrainOptions) -> str:
    if options.windows == "all":
        return (
            "No training example has a known label: every case is open after one event, or every "
            "label is missing. Check the file, or prepare again with `--open-cases none`."
        )
    return (
        f"No training case has a known next step after {options.prefix} events, which --windows "
        f"{options.windows} needs; the longest has {truth.log.lengths.max()}. Use a shorter "
        "--prefix, or `--windows all`."
    )
