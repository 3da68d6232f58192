"""How right a model is, beside its baselines."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints, sample_of
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Z95
from procinv.core.wording import quoted
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.evaluation.scores import (
    ActivityScore,
    Baselines,
    CalibrationBin,
    Confusion,
    Evaluation,
    PrefixScore,
    ScoredOn,
)
from procinv.learning.features.coding import CategoryCoding
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import TargetScore

_CALIBRATION_BINS = 10
_MOST_CONFUSIONS = 10
_LEAST_CHANCE = 1e-7
_DECIDING_SHARE, _OUTSIZED = 0.1, 20
"""A case decides the score if it has this share of the examples, and so many times the usual."""


@dataclass(frozen=True)
class Results:
    """Per scored event, in the log's order."""

    predicted: Ints
    right: Flags
    confidence: Floats
    true_chance: Floats
    true_rank: Floats
    """How many labels the model put above the true one; infinite if it is new."""


def scorable(examples: Examples, options: TrainOptions) -> Flags:
    """Per event: whether it is an example of a run trained with `options`."""
    return examples.labelled & examples.in_windows(options.prefix, options.windows)


class Scorer:
    """The examples on which a predictor is scored, encoded once."""

    def __init__(self, predictor: Predictor, examples: Examples, options: TrainOptions) -> None:
        self.predictor, self.examples, self.options = predictor, examples, options
        self.features = predictor.features(examples)
        self.events = np.flatnonzero(scorable(examples, options))
        self.clusters = examples.clusters[examples.log.case_of_event[self.events]]
        self.truth = CategoryCoding(predictor.labels).rows(examples.labels).astype(np.int64)
        """Per event of the log, its label's place among the predictor's; -1 if unknown or new."""

    def results(self, hide: Collection[str] = ()) -> Results:
        """Of the next activity."""
        pieces = []
        for piece in self.predictor.pieces(self.events):
            chances = self.predictor.forecast(self.features, piece, hide=hide).probabilities
            true, said = self.truth[piece], chances.argmax(axis=1)
            chance = np.where(true >= 0, chances[np.arange(len(piece)), true], 0).astype(float)
            above = np.where(true >= 0, (chances > chance[:, None]).sum(axis=1), np.inf)
            pieces.append((said, said == true, chances.max(axis=1).astype(float), chance, above))
        return Results(*map(np.concatenate, zip(*pieces, strict=True)))

    def score(self, name: str) -> TargetScore:
        """Of a further forecast, beside its baseline."""
        predictor, examples, options = self.predictor, self.examples, self.options
        target, cases = predictor.targets[name].target, examples.log.case_of_event
        truth, asked = target.truth(examples), examples.in_windows(options.prefix, options.windows)
        asked &= target.evaluation_mask(examples)
        events, unscored = np.flatnonzero(asked & truth.known), int((asked & ~truth.known).sum())
        if not len(events):
            return TargetScore(examples=0, unscored=unscored)
        drawn = sample_of(np.bincount(cases[events]), target.most_scored, np.random.default_rng(0))
        asking = self.features, events[np.isin(cases[events], drawn)], name
        score = target.score(predictor.forecast(*asking), predictor.baseline(*asking), truth)
        return replace(score, unscored=unscored)


def clustered_margin(values: Floats, clusters: Ints) -> float:
    """Half the 95% interval of the mean of `values`, where only clusters are independent."""
    _, cluster = np.unique(clusters, return_inverse=True)
    residuals = np.bincount(cluster, values - values.mean())
    count = len(residuals)
    if count < 2:
        return 1.0
    return float(Z95 * np.sqrt(count / (count - 1) * np.square(residuals).sum()) / len(values))


def score_predictor(
    predictor: Predictor,
    ngram: Ngram,
    examples: Examples,
    options: TrainOptions,
    scored_on: ScoredOn,
) -> Evaluation:
    log = examples.log
    wanted = scorable(examples, options)
    if not wanted.any():
        raise ProcinvError(_nothing_to_score(options, scored_on))
    scorer = Scorer(predictor, examples, options)
    results, truth, cases = scorer.results(), scorer.truth[wanted], log.case_of_event[wanted]
    right = results.right
    ngram_right = ngram.predict(log)[wanted] == truth if examples.kind == "log" else None
    names = list(dict.fromkeys([*predictor.labels, *examples.labels.categories]))
    actual = np.array([names.index(name) for name in examples.labels.categories])
    actual = actual[examples.labels.codes[wanted]]
    notes, sizes, by_case = [], np.bincount(cases), None
    if new := int((truth < 0).sum()):
        notes.append(f"Examples whose label training never saw count as wrong: {new:,}.")
    if sizes.max() > max(_DECIDING_SHARE * len(right), _OUTSIZED * np.median(sizes[sizes > 0])):
        by_case = float(np.mean(np.bincount(cases, right)[sizes > 0] / sizes[sizes > 0]))
        notes.append(
            f"The case {quoted([log.case_ids[sizes.argmax()]])} alone holds "
            f"{sizes.max() / len(right):.0%} of the examples. Counting each case once, the "
            f"accuracy is {by_case:.1%}."
        )
    return Evaluation(
        scored_on=scored_on,
        cases=len(np.unique(cases)),
        examples=len(right),
        accuracy=float(right.mean()),
        accuracy_interval=_accuracy_interval(right, scorer.clusters),
        top3_accuracy=float((results.true_rank < 3).mean()),
        macro_f1=_macro_f1(actual, results.predicted, len(names)),
        log_loss=float(-np.log(results.true_chance.clip(min=_LEAST_CHANCE)).mean()),
        calibration_error=_calibration_error(bins := _calibration(results.confidence, right)),
        by_prefix_length=_by_prefix_length(log.positions[wanted] + 1, right, ngram_right),
        baselines=Baselines(
            majority=float((truth == ngram.majority).mean()),
            ngram=None if ngram_right is None else float(ngram_right.mean()),
        ),
        confusions=_confusions(actual[~right], results.predicted[~right], names),
        calibration=bins,
        notes=tuple(notes),
        by_activity=_by_activity(actual, results.predicted, names),
        targets={name: scorer.score(name) for name in predictor.further_targets},
        accuracy_by_case=by_case,
    )


def _by_activity(actual: Ints, predicted: Ints, names: list[str]) -> tuple[ActivityScore, ...]:
    """For the labels that occur or are predicted."""
    hits, came, said = (
        np.bincount(each, minlength=len(names)).tolist()
        for each in (actual[actual == predicted], actual, predicted)
    )
    scores = (
        ActivityScore(
            name, occurred, hit / told if told else None, hit / occurred if occurred else None
        )
        for name, hit, occurred, told in zip(names, hits, came, said, strict=True)
        if occurred or told
    )
    return tuple(sorted(scores, key=lambda score: -score.examples))


def _accuracy_interval(right: Flags, clusters: Ints) -> tuple[float, float]:
    """Wilson's interval, for as many independent examples as the clustered ones are worth."""
    accuracy = float(right.mean())
    margin = clustered_margin(right.astype(np.float64), clusters)
    size = float(len(np.unique(clusters)))
    if margin > 1e-9 and size > 1:
        size = min(accuracy * (1 - accuracy) * (Z95 / margin) ** 2, len(right))
    pull = Z95**2 / size
    centre = (accuracy + pull / 2) / (1 + pull)
    reach = (pull * accuracy * (1 - accuracy) + pull**2 / 4) ** 0.5 / (1 + pull)
    return min(max(centre - reach, 0.0), accuracy), max(min(centre + reach, 1.0), accuracy)


def _macro_f1(actual: Ints, predicted: Ints, size: int) -> float:
    """Over the labels that occur or are predicted."""
    hits = np.bincount(actual[actual == predicted], minlength=size)
    either = np.bincount(actual, minlength=size) + np.bincount(predicted, minlength=size)
    return float((2 * hits[either > 0] / either[either > 0]).mean())


def _calibration(confidence: Floats, right: Flags) -> tuple[CalibrationBin, ...]:
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.int64)
    members = (bins == index for index in np.unique(bins))
    return tuple(
        CalibrationBin(float(confidence[at].mean()), float(right[at].mean()), int(at.sum()))
        for at in members
    )


def _calibration_error(bins: tuple[CalibrationBin, ...]) -> float:
    gaps = [abs(item.accuracy - item.confidence) for item in bins]
    return float(np.average(gaps, weights=[item.examples for item in bins]))


def _by_prefix_length(
    lengths: Ints, right: Flags, ngram_right: Flags | None
) -> tuple[PrefixScore, ...]:
    counts, hits = np.bincount(lengths), np.bincount(lengths, right)
    ngram_hits = None if ngram_right is None else np.bincount(lengths, ngram_right)
    return tuple(
        PrefixScore(
            int(length),
            int(counts[length]),
            float(hits[length] / counts[length]),
            None if ngram_hits is None else float(ngram_hits[length] / counts[length]),
        )
        for length in np.flatnonzero(counts)
    )


def _confusions(actual: Ints, predicted: Ints, names: list[str]) -> tuple[Confusion, ...]:
    pairs, counts = np.unique(actual * len(names) + predicted, return_counts=True)
    return tuple(
        Confusion(names[pairs[at] // len(names)], names[pairs[at] % len(names)], int(counts[at]))
        for at in np.argsort(-counts, kind="stable")[:_MOST_CONFUSIONS]
    )


def _nothing_to_score(options: TrainOptions, scored_on: ScoredOn) -> str:
    cases = "No case of this file" if scored_on == "log" else f"No {scored_on} case"
    if options.windows == "all":
        return (
            f"{cases} has a known label to score against. Give cases with a second event, or "
            "rows with a label; `procinv predict` needs neither."
        )
    return (
        f"{cases} has a known next step after {options.prefix} events, which --windows "
        f"{options.windows} needs. Train with a shorter --prefix, or with `--windows all`."
    )
