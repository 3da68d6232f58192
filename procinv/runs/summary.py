"""Sentences that say what a run is and how well it did, for the terminal and the report alike."""

from typing import Any

from procinv.core.options.reading import DataKind
from procinv.core.options.training import TrainOptions
from procinv.core.registry import LEARNERS
from procinv.core.wording import counted, quoted
from procinv.learning.evaluation.scores import Evaluation
from procinv.preparation.prepared import DataSummary
from procinv.runs.record import RunRecord

UNITS: dict[DataKind, str] = {"log": "case", "text": "text", "sensor": "window"}
_OVERCONFIDENT = 0.04


def learner_of(options: TrainOptions) -> str:
    """The first stored format names none, as it knew only the network."""
    return options.learner or "lstm"


def learner_sentence(options: TrainOptions) -> str:
    name = learner_of(options)
    return f"The learner is {LEARNERS[name].summary} (--learner {name})."


def examples_sentence(options: TrainOptions, kind: DataKind) -> str:
    """What `--prefix` and `--windows` come to."""
    if kind != "log":
        return f"The model reads one {UNITS[kind]} and its attributes, and predicts its label."
    if options.prefix is None:
        return (
            "The model reads the whole case so far (no --prefix), and every position is an "
            "example (--windows all)."
        )
    events = "event" if options.prefix == 1 else f"{options.prefix} events"
    examples = {
        "all": "every position is an example",
        "full": f"only positions with the full {events} behind them are examples",
        "first": f"each case gives one example, its first {events}",
    }[options.windows]
    return (
        f"The model reads a case's last {events} (--prefix {options.prefix}), and {examples} "
        f"(--windows {options.windows})."
    )


def was_refitted(record: RunRecord) -> bool:
    """Whether the run predicts with another fit than the one that was scored."""
    return record.options.refit and record.data.test_cases > 0


def data_document(data: DataSummary) -> dict[str, Any]:
    """The summary for JSON output, less what only procinv itself has a use for."""
    return {key: value for key, value in vars(data).items() if key != "endings"}


def accuracy_label(evaluation: Evaluation) -> str:
    """The accuracy's name, which says what it was measured on."""
    if evaluation.scored_on == "log":
        return "Accuracy on this file"
    return f"{evaluation.scored_on.capitalize()} accuracy"


def baseline_scores(evaluation: Evaluation) -> dict[str, float]:
    """The baselines that apply, by name."""
    scores = {"majority": evaluation.baselines.majority, "n-gram": evaluation.baselines.ngram}
    return {name: score for name, score in scores.items() if score is not None}


def standing_sentence(evaluation: Evaluation) -> str:
    """Whether the model earned its keep against the better baseline."""
    name, score = max(reversed(baseline_scores(evaluation).items()), key=lambda item: item[1])
    gap = round(100 * evaluation.accuracy, 1) - round(100 * score, 1)  # of the figures as shown
    if abs(gap) < 0.05:
        return f"The model is level with the {name} baseline."
    low, high = evaluation.accuracy_interval
    doubt = ", which lies within the model's 95% interval" if low <= score <= high else ""
    side = "above" if gap > 0 else "below"
    return f"The model is {abs(gap):.1f} points {side} the {name} baseline{doubt}."


def running_sentence(record: RunRecord) -> str:
    """What the accuracy to expect on running cases rests on."""
    running, audit = record.running, record.main.verdicts
    if not (running and running.at_stake):
        return "the same, as the model reads no field before it is filled in."
    names = quoted(sorted(running.at_stake, key=lambda name: -running.at_stake[name]), 2)
    certain = audit and not running.at_stake.keys().isdisjoint(audit.named("leak"))
    turns = "turns" if len(running.at_stake) == 1 else "turn"
    sentence = (
        f"the {record.evaluation.scored_on} cases again, with {names} not yet filled in."
        if certain
        else f"that is if {names} {turns} out to be filled in later."
    )
    blind = running.confidence - running.accuracy >= _OVERCONFIDENT
    return f"{sentence} The model still claims {running.confidence:.0%}." if blind else sentence


def activity_names(record: RunRecord) -> dict[str, str]:
    """What people call the activities, where these are codes and the log says so."""
    audit = record.main.verdicts
    return audit.activity_names if audit else {}


def score_facts(evaluation: Evaluation, kind: DataKind) -> dict[str, str]:
    """The scores beside accuracy, and what they were measured on."""
    low, high = evaluation.accuracy_interval
    scored = counted(evaluation.cases, UNITS[kind])
    return {
        "95% interval": f"{low:.1%} to {high:.1%}",
        "Scored on": f"{evaluation.examples:,} positions in {scored}" if kind == "log" else scored,
        "Top-3 accuracy": f"{evaluation.top3_accuracy:.1%}",
        "Macro F1": f"{evaluation.macro_f1:.1%}",
        "Log loss": f"{evaluation.log_loss:.3f}",
        "Calibration error": f"{evaluation.calibration_error:.1%}",
    }


def score_caveats(record: RunRecord, evaluation: Evaluation) -> list[str]:
    """What a reader must know so as not to take the scores for more than they are."""
    caveats = []
    if evaluation.scored_on == "validation":
        caveats.append(
            "Nothing was held out. These figures come from the validation cases, which also "
            "guided training, so they may flatter the model."
        )
    if evaluation.scored_on == "training":
        caveats.append("These figures come from cases that the model was trained on.")
    if was_refitted(record) and evaluation.scored_on != "log":
        caveats.append(
            "The scores are those of the first fit. The run predicts with a second fit on all "
            "cases (--refit), which leaves none to score it on."
        )
    return caveats
