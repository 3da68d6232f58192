"""How much of the effect that a model learned for an attribute shows in given cases.

The learned effect is the model's log-probabilities less those with the attribute hidden. A
multinomial regression finds the multiplier on it that fits the cases best. The rest of the
prediction has a multiplier too, and each last activity has intercepts of its own, so that a change
in the process itself is not blamed on an attribute. Nor is the change of another attribute: one
that stands out is fitted again beside those that stand out more.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints, sample_of
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress, silent
from procinv.learning.evaluation.scores import EffectStrength
from procinv.learning.evaluation.scoring import scorable, true_labels
from procinv.learning.features.encoder import Features
from procinv.learning.learners.predictor import Predictor

_OUTCOMES = 6
"""The commonest labels after each activity stand alone, and the others are pooled."""
_LEAST_CHANCE = 1e-3
_RIDGE = 0.1
_MOST_STEPS = 30
_MOST_ADJUSTED_FOR = 4


@dataclass(frozen=True, eq=False)
class _Choices:
    """The examples, sorted by last activity, each as a choice among a few outcomes."""

    events: Ints
    contexts: Ints
    starts: Ints
    """The first row of each context."""
    labels: Ints
    """Contexts by outcomes, less the pooled last one."""
    chosen: Flags
    clusters: Ints


def effect_strengths(
    predictor: Predictor,
    examples: Examples,
    options: TrainOptions,
    names: Sequence[str],
    *,
    most_events: int,
    progress: Progress = silent,
) -> dict[str, EffectStrength]:
    """For each named attribute, on a seeded sample of the cases if they have more events."""
    chosen = sample_of(examples.log.lengths, most_events, np.random.default_rng(0))
    sample = examples.take(np.sort(chosen))
    features, truth = predictor.features(sample), true_labels(predictor, sample)
    wanted = scorable(sample, options) & (truth >= 0)
    if not names or not wanted.any():
        return {}
    choices = _choices(sample, truth, wanted, len(predictor.labels))
    shown = _log_chances(predictor, features, choices, hide=[])
    start = _rough_intercepts(choices, shown)
    strengths, suspects = {}, {}
    for done, name in enumerate(names, start=1):
        effect = shown - _log_chances(predictor, features, choices, hide=[name])
        strengths[name] = _strength(choices, shown, [effect], start)
        if _misfit(strengths[name]):
            suspects[name] = effect
        progress("Testing effects", done, len(names))
    worse: list[Floats] = []
    for name in sorted(suspects, key=lambda name: -_misfit(strengths[name])):
        if worse:
            strengths[name] = _strength(choices, shown, [suspects[name], *worse], start)
        if _misfit(strengths[name]) and len(worse) < _MOST_ADJUSTED_FOR:
            worse.append(suspects[name])
    return strengths


def _misfit(strength: EffectStrength) -> float:
    """What the multiplier's distance from 1 costs per case, if it is beyond chance."""
    shift = abs(strength.multiplier - 1)
    return shift**2 * strength.size if shift > 3 * strength.error else 0.0


def _choices(examples: Examples, truth: Ints, wanted: Flags, label_count: int) -> _Choices:
    activities = examples.log.activities.codes
    events = np.flatnonzero(wanted)
    events = events[np.argsort(activities[events], kind="stable")]
    _, starts, contexts = np.unique(activities[events], return_index=True, return_inverse=True)
    counts = np.zeros((len(starts), label_count), dtype=np.int64)
    np.add.at(counts, (contexts, truth[events]), 1)
    labels = np.argsort(-counts, axis=1, kind="stable")[:, :_OUTCOMES]
    named = labels[contexts] == truth[events, None]
    clusters = examples.clusters[examples.log.case_of_event[events]]
    return _Choices(
        events,
        contexts,
        starts,
        labels,
        chosen=np.column_stack([named, ~named.any(axis=1)]),
        clusters=np.unique(clusters, return_inverse=True)[1],
    )


def _log_chances(
    predictor: Predictor, features: Features, choices: _Choices, hide: list[str]
) -> Floats:
    row_of = np.full(features.log.event_count, -1)
    row_of[choices.events] = np.arange(len(choices.events))
    chances = np.zeros(choices.chosen.shape)
    for events in predictor.pieces(np.sort(choices.events)):
        batch = predictor.forecast(features, events, hide=hide).probabilities
        rows = row_of[events]
        labels = choices.labels[choices.contexts[rows]]
        chances[rows, :-1] = np.take_along_axis(batch, labels, axis=1)
    chances[:, -1] = 1 - chances.sum(axis=1)
    # The floor keeps a handful of surprises from deciding the multiplier.
    return np.asarray(np.log(chances.clip(min=0) + _LEAST_CHANCE))


def _rough_intercepts(choices: _Choices, shown: Floats) -> Floats:
    """Near enough to the best ones to spare every attribute most of its Newton steps."""
    observed = np.add.reduceat(choices.chosen, choices.starts, dtype=float)
    intercepts = np.zeros(observed.shape)
    for _ in range(_MOST_STEPS):
        chances = _loss(choices, shown[:, :, None], np.zeros(1), intercepts)[1]
        expected = np.add.reduceat(chances, choices.starts)
        intercepts += (observed - expected - _RIDGE * intercepts) / (
            np.maximum(observed, expected) + _RIDGE
        )
    return intercepts


def _strength(
    choices: _Choices, shown: Floats, effects: list[Floats], intercepts: Floats
) -> EffectStrength:
    """That of the first of `effects`, by Newton's method from these intercepts."""
    terms = np.stack([*effects, shown - sum(effects)], axis=2)
    shifts = np.zeros(terms.shape[2])
    loss, chances = _loss(choices, terms, shifts, intercepts)
    for _ in range(_MOST_STEPS):
        information, scores, shift_step, intercept_step = _newton(
            choices, terms, chances, shifts, intercepts
        )
        for length in 0.5 ** np.arange(20):
            moved = shifts + length * shift_step, intercepts + length * intercept_step
            lower, new_chances = _loss(choices, terms, *moved)
            if lower <= loss:
                break
        if loss - lower < 0.01:
            break
        (shifts, intercepts), loss, chances = moved, lower, new_chances
    covariance = np.linalg.inv(information)
    by_cluster = np.bincount(choices.clusters, scores @ covariance[0])
    # With few clusters the sandwich estimate can be far too small, so the model's own is a floor.
    variance = max(np.square(by_cluster).sum(), covariance[0, 0])
    return EffectStrength(
        multiplier=float(1 + shifts[0]),
        error=float(np.sqrt(variance)),
        size=float(max(1 / covariance[0, 0] - _RIDGE, 0) / 2 / len(by_cluster)),
    )


def _loss(
    choices: _Choices, terms: Floats, shifts: Floats, intercepts: Floats
) -> tuple[float, Floats]:
    logits = terms @ (1 + shifts) + intercepts[choices.contexts]
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    penalty = _RIDGE / 2 * (np.square(shifts).sum() + np.square(intercepts).sum())
    return float(penalty - logits[choices.chosen].sum()), np.exp(logits)


def _newton(
    choices: _Choices, terms: Floats, chances: Floats, shifts: Floats, intercepts: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The multipliers' information and scores with the intercepts profiled out, and both steps."""
    outcomes = np.eye(chances.shape[1])
    centred = terms - np.einsum("ik,ikm->im", chances, terms)[:, None]
    weighted = chances[:, :, None] * centred
    residuals = choices.chosen - chances
    blocks = np.stack(
        [
            outcomes * (part.sum(axis=0) + _RIDGE) - part.T @ part
            for part in np.split(chances, choices.starts[1:])
        ]
    )
    inverses = np.linalg.inv(blocks)
    crossed = np.add.reduceat(weighted, choices.starts)
    absorbed = inverses @ crossed
    information = np.tensordot(weighted, centred, axes=([0, 1], [0, 1])) + _RIDGE * np.eye(
        len(shifts)
    )
    information -= np.einsum("ckm,ckn->mn", crossed, absorbed)
    scores = np.einsum("ik,ikm->im", residuals, terms - absorbed[choices.contexts])
    pull = _RIDGE * (shifts - np.einsum("ck,ckm->m", intercepts, absorbed))
    shift_step = np.linalg.solve(information, scores.sum(axis=0) - pull)
    slopes = np.add.reduceat(residuals, choices.starts) - _RIDGE * intercepts
    intercept_step = np.einsum("ckl,cl->ck", inverses, slopes) - absorbed @ shift_step
    return information, scores, shift_step, intercept_step
