"""How much of the effect that a model learned for an attribute shows in given cases.

The learned effect is the model's log-probabilities less those with the attribute hidden. A
multinomial regression finds the multiplier on it that fits the cases best. The rest of the
prediction has a multiplier too, and each last activity has intercepts of its own, so that a change
in the process itself is not blamed on an attribute. Nor is the change of another attribute: one
that stands out is fitted again beside those that stand out more.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints, sample_of
from procinv.core.options.training import TrainOptions
from procinv.core.progress import Progress, silent
from procinv.learning.evaluation.error_levels import MOST_UNDECIDED
from procinv.learning.evaluation.scores import EffectStrength
from procinv.learning.features.encoder import Features
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import Target
from procinv.learning.targets.censoring import days_followed
from procinv.learning.targets.heads.base import Head, Labels

_OUTCOMES = 6
"""The commonest labels after each activity stand alone, and the others are pooled."""
_LEAST_CHANCE = 1e-3
_RIDGE = 0.1
_SETTLING = 0.25
"""An effect that is right 93% of the time has this share of the information that it has at 0."""
_MOST_STEPS = 30
_MOST_ADJUSTED_FOR = 4


@dataclass(frozen=True, eq=False)
class _Choices:
    """The examples, sorted by last activity, each as a choice among a few outcomes."""

    events: Ints
    contexts: Ints
    starts: Ints
    """The first row of each context."""
    outcomes: Ints
    """Contexts by the head's classes: the outcome that each belongs to. The last is the rest."""
    chosen: Flags
    clusters: Ints


@dataclass(frozen=True, eq=False)
class EffectTest:
    """One forecast on some cases."""

    predictor: Predictor
    target: Target
    head: Head
    examples: Examples
    features: Features
    choices: _Choices

    @cached_property
    def shown(self) -> Floats:
        return self._log_chances(hide=[])

    def strengths(self, progress: Progress = silent) -> dict[str, EffectStrength]:
        """For each attribute that the forecast relies on."""
        choices, shown, names = self.choices, self.shown, self.predictor.relies_on(self.target.name)
        start = _rough_intercepts(choices, shown)
        strengths, suspects = {}, {}
        for done, name in enumerate(names, start=1):
            effect = shown - self._log_chances(hide=[name])
            strengths[name] = _strength(choices, shown, [effect], start)
            if _misfit(strengths[name]):
                suspects[name] = effect
            progress(f"Testing effects on {self.target.name}", done, len(names))
        worse: list[Floats] = []
        for name in sorted(suspects, key=lambda name: -_misfit(strengths[name])):
            if worse:
                strengths[name] = _strength(choices, shown, [suspects[name], *worse], start)
            if _misfit(strengths[name]) and len(worse) < _MOST_ADJUSTED_FOR:
                worse.append(suspects[name])
        return strengths

    def _log_chances(self, hide: list[str]) -> Floats:
        choices, size = self.choices, self.choices.chosen.shape[1]
        order = np.argsort(choices.events)
        chances = np.zeros(choices.chosen.shape)
        for rows in self.predictor.pieces(order):
            batch = self.predictor.chances(
                self.features, choices.events[rows], self.target.name, hide
            )
            cells = choices.outcomes[choices.contexts[rows]] + size * np.arange(len(rows))[:, None]
            chances[rows] = np.bincount(cells.ravel(), batch.ravel(), len(rows) * size).reshape(
                -1, size
            )
        # The floor keeps a handful of surprises from deciding the multiplier.
        return np.asarray(np.log(chances + _LEAST_CHANCE))


def effect_tests(
    predictor: Predictor, examples: Examples, options: TrainOptions, most_events: int
) -> dict[str, EffectTest]:
    """By forecast, on a seeded sample of the cases if they have more events."""
    chosen = sample_of(examples.log.lengths, most_events, np.random.default_rng(0))
    sample = examples.take(np.sort(chosen))
    features, tests = predictor.features(sample), {}
    for name, fitted in predictor.targets.items():
        labels = fitted.head.labels(fitted.target.truth(sample))
        wanted = (labels.classes >= 0) & sample.in_windows(options.prefix, options.windows)
        if fitted.target.per_case:
            asked = fitted.target.evaluation_mask(sample)
            wanted &= asked & _old_enough(sample, asked, labels.classes < 0)
        if predictor.relies_on(name) and wanted.any():
            choices = _choices(predictor, name, sample, features, labels, np.flatnonzero(wanted))
            if len(choices.events):
                tests[name] = EffectTest(
                    predictor, fitted.target, fitted.head, sample, features, choices
                )
    return tests


def _old_enough(examples: Examples, asked: Flags, undecided: Flags) -> Flags:
    """The events of an age from which nearly all answers have come, and not only the quick ones."""
    followed = np.nan_to_num(days_followed(examples.log))
    ages, age = np.unique(-followed[asked], return_inverse=True)
    shares = np.bincount(age, undecided[asked]).cumsum() / np.bincount(age).cumsum()
    return np.asarray(-followed <= ages[shares <= MOST_UNDECIDED].max(initial=-np.inf))


def _misfit(strength: EffectStrength) -> float:
    """What the multiplier's distance from 1 costs per case, if it is beyond chance."""
    shift = abs(strength.multiplier - 1)
    return shift**2 * strength.size if shift > 3 * strength.error else 0.0


def _choices(
    predictor: Predictor,
    name: str,
    sample: Examples,
    features: Features,
    labels: Labels,
    events: Ints,
) -> _Choices:
    head, activities = predictor.targets[name].head, sample.log.activities.codes
    totals = np.zeros((len(sample.log.activities.categories), head.size))
    if head.ordered:
        # Longer or not than is usually forecast there? A case that is still short of it cannot say.
        np.add.at(totals, activities[events], predictor.chances(features, events, name))
        passed = totals.cumsum(axis=1)
        cuts = np.abs(passed - passed[:, -1:] / 2)[:, :-1].argmin(axis=1)
        outcomes = (np.arange(head.size) <= cuts[:, None]).astype(np.int64)
        if labels.outlasted is not None:
            longer = labels.classes[events] > cuts[activities[events]]
            events = events[longer | np.isnan(labels.outlasted[events])]
    else:
        np.add.at(totals, (activities[events], labels.classes[events]), 1)
        outcomes = np.argsort(-totals, axis=1, kind="stable").argsort(axis=1).clip(max=_OUTCOMES)
    events = events[np.argsort(activities[events], kind="stable")]
    seen, starts, contexts = np.unique(activities[events], return_index=True, return_inverse=True)
    came = outcomes[activities[events], labels.classes[events]]
    clusters = sample.clusters[sample.log.case_of_event[events]]
    return _Choices(
        events,
        contexts,
        starts,
        outcomes[seen],
        chosen=came[:, None] == np.arange(max(outcomes.max(), 1) + 1),
        clusters=np.unique(clusters, return_inverse=True)[1],
    )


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
    # Where the effect settles the outcome, the fit is too sure to carry information. The cases
    # then tell most at a multiplier of 0, which also lies between a reversal and what was learned.
    removed = np.append(-1, shifts[1:])
    chances = _loss(choices, terms, removed, intercepts)[1]
    without = np.linalg.inv(_newton(choices, terms, chances, removed, intercepts)[0])
    covariance = without if shifts[0] < -1 else np.linalg.inv(information)
    precision = max(1 / covariance[0, 0], _SETTLING / without[0, 0])
    by_cluster = np.bincount(choices.clusters, scores @ covariance[0])
    # With few clusters the sandwich estimate can be far too small, so the model's own is a floor.
    variance = max(np.square(by_cluster).sum(), covariance[0, 0])
    return EffectStrength(
        multiplier=float(1 + shifts[0]),
        error=float(np.sqrt(variance)),
        size=float(max(precision - _RIDGE, 0) / 2 / len(by_cluster)),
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
