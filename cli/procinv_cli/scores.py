"""A run's scores on the terminal."""

from typing import TYPE_CHECKING

from procinv_cli import terminal

if TYPE_CHECKING:
    from procinv.learning.evaluation.scores import Evaluation
    from procinv.runs.record import RunRecord

_MOST_LENGTHS = 12
_MOST_MISTAKES = 5
_MOST_ACTIVITIES = 12


def show_scores(record: "RunRecord", evaluation: "Evaluation") -> None:
    """The accuracy beside the baselines, whether the model earned its keep, and the forecasts."""
    from procinv.runs import summary

    low, high = evaluation.accuracy_interval
    running = record.running if evaluation.scored_on != "log" else None
    rows = [(record.options.method, f"{evaluation.accuracy:.1%}  (95%: {low:.1%} to {high:.1%})")]
    if evaluation.accuracy_by_case is not None:
        rows.append(("mean by case", f"{evaluation.accuracy_by_case:.1%}"))
    if running:
        rows.append(("on running cases", f"{running.accuracy:.1%}"))
    for name, score in reversed(summary.baseline_scores(evaluation).items()):
        rows.append((f"{name} baseline", f"{score:.1%}"))
    terminal.heading(summary.accuracy_label(evaluation))
    terminal.facts(rows)
    terminal.say(summary.standing_sentence(evaluation))
    if running:
        terminal.aside(f"On running cases: {summary.running_sentence(record)}")
    for caveat in (*summary.score_caveats(record, evaluation), *evaluation.notes):
        terminal.aside(caveat)
    show_forecasts(record, evaluation)


def show_forecasts(record: "RunRecord", evaluation: "Evaluation") -> None:
    """Each further forecast beside its baseline; on another file, beside its score in training."""
    from procinv.runs.forecast_summary import forecast_caveats, forecast_lines

    if not evaluation.targets:
        return
    earlier = forecast_lines(record, record.evaluation) if evaluation.scored_on == "log" else ()
    then = {line.name: f", {line.score} when trained" for line in earlier}
    terminal.heading("Further forecasts")
    for line in forecast_lines(record, evaluation):
        terminal.say(
            terminal.styled(line.name, "bold"),
            f": {line.measure} {line.score} (baseline {line.baseline}{then.get(line.name, '')})",
            f"; {line.remark}." if line.remark else ".",
        )
        if line.caution:
            terminal.item(" ", terminal.styled(line.caution, "dim"))
    terminal.aside(" ".join(forecast_caveats(record, evaluation)))


def show_scores_in_full(record: "RunRecord", evaluation: "Evaluation") -> None:
    from procinv.runs import summary

    names = summary.activity_names(record)
    show_scores(record, evaluation)
    terminal.say()
    terminal.facts(summary.score_facts(evaluation, record.data.kind).items())
    if len(evaluation.by_prefix_length) > 1:
        _show_by_length(evaluation)
    if evaluation.by_activity:
        _show_by_activity(evaluation, names, "Activity" if record.data.kind == "log" else "Label")
    if evaluation.confusions:
        terminal.heading("The commonest mistakes")
        rows = [
            (names.get(c.actual, c.actual), names.get(c.predicted, c.predicted), f"{c.examples:,}")
            for c in evaluation.confusions[:_MOST_MISTAKES]
        ]
        terminal.table(["Actual", "Predicted", "Times"], rows, right=["Times"])


def _show_by_activity(evaluation: "Evaluation", names: dict[str, str], what: str) -> None:
    from procinv.reporting.figures import percent

    terminal.heading(f"By {what.lower()}")
    columns = [what, "Examples", "Recall", "Precision"]
    rows = [
        (
            names.get(score.activity, score.activity),
            f"{score.examples:,}",
            percent(score.recall),
            percent(score.precision),
        )
        for score in evaluation.by_activity
    ]
    terminal.table(columns, rows[:_MOST_ACTIVITIES], right=columns[1:])
    if len(rows) > _MOST_ACTIVITIES:
        terminal.aside("--json has the rarer ones too.")


def _show_by_length(evaluation: "Evaluation") -> None:
    terminal.heading("By prefix length")
    columns = ["Events seen", "Examples", "Model", "N-gram"]
    rows = [
        (
            str(score.prefix_length),
            f"{score.examples:,}",
            f"{score.accuracy:.1%}",
            "" if score.ngram is None else f"{score.ngram:.1%}",
        )
        for score in evaluation.by_prefix_length
    ]
    terminal.table(columns, rows[:_MOST_LENGTHS], right=columns)
    if len(rows) > _MOST_LENGTHS:
        terminal.aside("--json has the longer prefixes too.")
