"""How good each forecast is, in a sentence beside the best plain rule."""

from dataclasses import dataclass

from procinv.core.wording import counted, duration
from procinv.learning.evaluation.scores import Evaluation
from procinv.learning.targets.base import Target, TargetScore
from procinv.learning.targets.choosing import backtested_targets, targets_of
from procinv.learning.targets.in_use import ScoreInUse
from procinv.reporting.background import UNITS, title_of
from procinv.runs.record import RunRecord

_OPENINGS = {
    "better": "Better than the best plain rule",
    "no better": "No better than a plain rule",
    "worse": "Worse than a plain rule",
    "unknown": "Not known on running cases",
}
_TONES = {"better": "good", "no better": "caution", "worse": "bad"}


@dataclass(frozen=True)
class Quality:
    name: str
    title: str
    verdict: str
    """Empty where nothing was measured on running cases."""
    figures: str
    tone: str = ""

    @property
    def sentence(self) -> str:
        return f"{self.verdict} {self.figures}".strip()


def in_use(record: RunRecord, evaluation: Evaluation) -> list[Quality]:
    """Each forecast that was backtested. Deadlines need the remaining time even unasked."""
    scores = evaluation.in_use.targets if evaluation.in_use else {}
    targets = backtested_targets(record.options)
    return [_in_use(target, scores[target.name]) for target in targets if target.name in scores]


def in_use_basis(evaluation: Evaluation, *, quick: bool = True) -> str:
    backtest = evaluation.in_use
    if not (backtest and backtest.origins):
        return ""
    days = sorted({origin.as_of[:10] for origin in backtest.origins})
    when = f"{len(days)} past days from {days[0]} to {days[-1]}" if days[1:] else days[0]
    test = "a quick backtest, with smaller models," if quick else "a backtest"
    if evaluation.scored_on == "log":
        test = "this run's forecasts"
    return (
        f"From {test} of the cases that were running on {when}. "
        f"Times count only up to {duration(backtest.horizon_days)} ahead."
    )


def after_each_event(record: RunRecord, evaluation: Evaluation) -> list[Quality]:
    """The scores on the positions whose answer had come."""
    rule, baseline = best_baseline(evaluation)
    main = TargetScore(evaluation.examples, baseline, accuracy=evaluation.accuracy)
    qualities = []
    for target in targets_of(record.options):
        score = evaluation.targets.get(target.name, main)
        against = f"the {rule} baseline" if score is main else "a rule by last activity"
        figures = _figures(target, score, against) if score.examples else ""
        title = title_of(target, record.data.kind)
        qualities.append(Quality(target.name, title, "", figures or "No case shows the answer."))
    return qualities


def unscored_in_use(record: RunRecord, evaluation: Evaluation) -> list[Quality]:
    """`after_each_event`, for the forecasts that have no figure from running cases."""
    scores = evaluation.in_use.targets if evaluation.in_use else {}
    known = {name for name, score in scores.items() if score.skill != "unknown"}
    return [line for line in after_each_event(record, evaluation) if line.name not in known]


def scored_on(record: RunRecord, evaluation: Evaluation) -> str:
    """What `after_each_event` was measured on."""
    unit = f"{UNITS[record.data.kind]}s"
    cases = f"this file's {unit}" if evaluation.scored_on == "log" else None
    cases = cases or f"{evaluation.scored_on} {unit}"
    return f"After each event of {cases}" if record.data.kind == "log" else f"On {cases}"


def caveats(record: RunRecord, evaluation: Evaluation) -> list[str]:
    """What a reader must know so as not to take `after_each_event` for more than it is."""
    held_out, running = evaluation.scored_on != "log", record.running
    said = {
        "Only answers that had come are scored, mostly of ended cases. Running cases are slower "
        "and harder.": bool(evaluation.targets),
        "Nothing was held out: the validation cases also guided training, so they may flatter "
        "the model.": evaluation.scored_on == "validation",
        "The model was trained on these cases.": evaluation.scored_on == "training",
        "The scores are those of the first fit. The run predicts with a second fit on all "
        "cases.": record.refitted and held_out,
    }
    if running and running.at_stake and held_out:
        text = "With the fields blank that may not yet be filled in, accuracy is {:.1%}."
        said[text.format(running.accuracy)] = True
    return [*(text for text, applies in said.items() if applies), *evaluation.notes]


def baseline_scores(evaluation: Evaluation) -> dict[str, float]:
    scores = {"n-gram": evaluation.baselines.ngram, "majority": evaluation.baselines.majority}
    return {name: score for name, score in scores.items() if score is not None}


def best_baseline(evaluation: Evaluation) -> tuple[str, float]:
    return max(baseline_scores(evaluation).items(), key=lambda item: item[1])


def score_facts(record: RunRecord, evaluation: Evaluation) -> dict[str, str]:
    """The scores beside accuracy, and what they were measured on."""
    low, high = evaluation.accuracy_interval
    scored = counted(evaluation.cases, UNITS[record.data.kind])
    if record.data.kind == "log":
        scored = f"{evaluation.examples:,} positions in {scored}"
    return {
        "Accuracy": f"{evaluation.accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})",
        "Scored on": scored,
        "Top-3 accuracy": f"{evaluation.top3_accuracy:.1%}",
        "Macro F1": f"{evaluation.macro_f1:.1%}",
        "Log loss": f"{evaluation.log_loss:.3f}",
        "Calibration error": f"{evaluation.calibration_error:.1%}",
    }


def _in_use(target: Target, score: ScoreInUse) -> Quality:
    figures = _figures(target, score, f"a rule by {score.baseline_name}")
    if score.skill == "unknown":
        figures = score.reason or ""
    if score.answered_by_baseline:
        figures += " Open cases get the rule's answer."
    verdict = f"{_OPENINGS[score.skill]}."
    return Quality(target.name, target.title, verdict, figures, _TONES.get(score.skill, ""))


def _figures(target: Target, score: TargetScore | ScoreInUse, rule: str) -> str:
    measure = target.measure
    if (value := getattr(score, measure.key, None)) is None:
        return ""
    text = f"{measure.label[:1].upper()}{measure.label[1:]} {measure.shown(value)}"
    if score.baseline is not None:
        text += f", against {measure.shown(score.baseline)} for {rule}"
    return "; ".join(filter(None, [text, target.remark(score)])) + "."
