"""How good each forecast is, in a sentence beside the best plain rule."""

from dataclasses import dataclass
from functools import cached_property

from procinv.core.wording import counted, duration
from procinv.learning.evaluation.scores import Evaluation
from procinv.learning.targets.base import Target, TargetScore
from procinv.learning.targets.choosing import backtested_targets, targets_of
from procinv.learning.targets.in_use import ScoreInUse
from procinv.reporting.background import UNITS, title_of
from procinv.reporting.figures import Label, Table, beside, capitalised, percent
from procinv.runs.record import RunRecord

_VERDICTS = {
    "better": Label("Better than the best plain rule.", "good"),
    "no better": Label("No better than a plain rule.", "caution"),
    "worse": Label("Worse than a plain rule.", "bad"),
    "unknown": Label("Not known on running cases."),
}
_MOST_MISTAKES = 5


@dataclass(frozen=True)
class Quality:
    name: str
    title: str
    verdict: Label
    """Empty where nothing was measured on running cases."""
    figures: str


@dataclass(frozen=True)
class ForecastQuality:
    record: RunRecord
    evaluation: Evaluation

    @cached_property
    def in_use(self) -> list[Quality]:
        """Each forecast that was backtested. Deadlines need the remaining time even unasked."""
        scores = self.evaluation.in_use.targets if self.evaluation.in_use else {}
        targets = backtested_targets(self.record.options)
        return [_in_use(target, scores[target.name]) for target in targets if target.name in scores]

    def basis(self, *, quick: bool = True) -> str:
        """What `in_use` was measured on."""
        if not ((backtest := self.evaluation.in_use) and backtest.origins):
            return ""
        days = sorted({origin.as_of[:10] for origin in backtest.origins})
        when = f"{len(days)} past days from {days[0]} to {days[-1]}" if days[1:] else days[0]
        test = "a quick backtest, with smaller models," if quick else "a backtest"
        if self.evaluation.scored_on == "log":
            test = "this run's forecasts"
        return (
            f"From {test} of the cases that were running on {when}. "
            f"Times count only up to {duration(backtest.horizon_days)} ahead."
        )

    @cached_property
    def after_each_event(self) -> list[Quality]:
        """The scores on the positions whose answer had come."""
        rule, baseline = max(self.baselines.items(), key=lambda item: item[1])
        main = TargetScore(self.evaluation.examples, baseline, accuracy=self.evaluation.accuracy)
        qualities = []
        for target in targets_of(self.record.options):
            score = self.evaluation.targets.get(target.name, main)
            against = f"the {rule} baseline" if score is main else "a rule by last activity"
            figures = score.examples and _figures(target, score, against)
            named = target.name, title_of(target, self.record.data.kind)
            qualities.append(Quality(*named, Label(""), figures or "No case shows the answer."))
        return qualities

    @property
    def unscored_in_use(self) -> list[Quality]:
        """`after_each_event`, for the forecasts that have no figure from running cases."""
        known = {line.name for line in self.in_use if line.verdict.tone}
        return [line for line in self.after_each_event if line.name not in known]

    @property
    def scored_on(self) -> str:
        """What `after_each_event` was measured on."""
        part, kind = self.evaluation.scored_on, self.record.data.kind
        cases = f"this file's {UNITS[kind]}s" if part == "log" else f"{part} {UNITS[kind]}s"
        return f"After each event of {cases}" if kind == "log" else f"On {cases}"

    @property
    def caveats(self) -> list[str]:
        """What a reader must know so as not to take `after_each_event` for more than it is."""
        part, running = self.evaluation.scored_on, self.record.running
        said = {
            "Only answers that had come are scored, mostly of ended cases. Running cases are "
            "slower and harder.": bool(self.evaluation.targets),
            "Nothing was held out: the validation cases also guided training, so they may flatter "
            "the model.": part == "validation",
            "The model was trained on these cases.": part == "training",
            "The scores are those of the first fit. The run predicts with a second fit on all "
            "cases.": self.record.refitted and part != "log",
        }
        if running and running.at_stake and part != "log":
            text = "With the fields blank that may not yet be filled in, accuracy is {:.1%}."
            said[text.format(running.accuracy)] = True
        return [*filter(said.get, said), *self.evaluation.notes]

    @property
    def baselines(self) -> dict[str, float]:
        own = self.evaluation.baselines
        scores = {"n-gram": own.ngram, "majority": own.majority}
        return {name: score for name, score in scores.items() if score is not None}

    @property
    def facts(self) -> dict[str, str]:
        """The scores beside accuracy, and what they were measured on."""
        scores, kind = self.evaluation, self.record.data.kind
        (low, high), cases = scores.accuracy_interval, counted(scores.cases, UNITS[kind])
        return {
            "Accuracy": f"{scores.accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})",
            "Scored on": f"{scores.examples:,} positions in {cases}" if kind == "log" else cases,
            "Top-3 accuracy": f"{scores.top3_accuracy:.1%}",
            "Macro F1": f"{scores.macro_f1:.1%}",
            "Log loss": f"{scores.log_loss:.3f}",
            "Calibration error": f"{scores.calibration_error:.1%}",
        }

    def tables(self) -> dict[str, Table]:
        """By prefix length, by activity, and the commonest mistakes."""
        scores, audit = self.evaluation, self.record.main.verdicts
        what = "activity" if self.record.data.kind == "log" else "label"

        def name(activity: str) -> str:
            return audit.activity_names.get(activity, activity) if audit else activity

        lengths = [
            (str(row.prefix_length), f"{row.examples:,}", percent(row.accuracy), percent(row.ngram))
            for row in scores.by_prefix_length * (len(scores.by_prefix_length) > 1)
        ]
        classes = [
            (name(row.activity), f"{row.examples:,}", percent(row.recall), percent(row.precision))
            for row in scores.by_activity
        ]
        mistakes = [
            (name(row.actual), name(row.predicted), f"{row.examples:,}")
            for row in scores.confusions[:_MOST_MISTAKES]
        ]
        rates = "Foreseen (recall)", "Right when predicted (precision)"
        return {
            "By prefix length": [("Events seen", "Examples", "Model", "N-gram"), *lengths],
            f"By {what}": [(f"True {what}", "Times", *rates), *classes],
            "The commonest mistakes": [(f"True {what}", "Predicted", "Times"), *mistakes],
        }


def _in_use(target: Target, score: ScoreInUse) -> Quality:
    figures = _figures(target, score, f"a rule by {score.baseline_name}")
    if score.skill == "unknown":
        figures = score.reason or ""
    return Quality(target.name, target.title, _VERDICTS[score.skill], figures)


def _figures(target: Target, score: TargetScore | ScoreInUse, rule: str) -> str:
    measure = target.measure
    if (value := getattr(score, measure.key, None)) is None:
        return ""
    text = f"{capitalised(measure.label)} {measure.shown(value)}"
    if score.baseline is not None:
        text += f", against {beside(score.baseline, value, measure.shown)} for {rule}"
    if isinstance(score, ScoreInUse) and score.answered_by_baseline:
        # The other figures are of the model, whose answers nobody gets.
        return f"{text}. Open cases get the rule's answer."
    return "; ".join(filter(None, [text, target.remark(score)])) + "."
