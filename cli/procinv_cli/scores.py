"""A run's scores on the terminal."""

from collections.abc import Iterable, Sequence

from procinv.learning.evaluation.scores import Evaluation
from procinv.reporting import forecast_quality as quality
from procinv.reporting.figures import percent
from procinv.runs.record import RunRecord
from procinv_cli import terminal

_COLOURS = {"good": "green", "caution": "bold yellow", "bad": "bold red"}
_MOST_ROWS = 12
_MOST_MISTAKES = 5


def show_scores(record: RunRecord, evaluation: Evaluation, *, in_full: bool = False) -> None:
    """The figures in use first. `in_full`: with those after each event, whatever else is known."""
    if in_use := quality.in_use(record, evaluation):
        show_qualities("On running cases", in_use)
        if basis := quality.in_use_basis(evaluation):
            terminal.aside(basis)
    wanted = quality.after_each_event if in_full else quality.unscored_in_use
    if others := wanted(record, evaluation):
        show_qualities(quality.scored_on(record, evaluation), others)
        for caveat in quality.caveats(record, evaluation):
            terminal.aside(caveat)
    if (main := quality.after_each_event(record, evaluation)[0]) not in others:
        terminal.aside(f"{quality.scored_on(record, evaluation)}, {main.title}: {main.figures}")
    if in_full:
        terminal.say()
        terminal.facts(quality.score_facts(record, evaluation).items())
        _show_tables(record, evaluation)


def show_qualities(title: str, lines: Iterable[quality.Quality]) -> None:
    terminal.heading(title)
    for line in lines:
        text = terminal.styled(f"{line.title[:1].upper()}{line.title[1:]}: ")
        if line.verdict:
            text += terminal.styled(f"{line.verdict} ", _COLOURS.get(line.tone, ""))
        terminal.item("-", terminal.styled("") + text + terminal.styled(line.figures))


def _show_tables(record: RunRecord, evaluation: Evaluation) -> None:
    audit = record.main.verdicts
    names = audit.activity_names if audit else {}
    lengths = [
        (str(row.prefix_length), f"{row.examples:,}", percent(row.accuracy), percent(row.ngram))
        for row in evaluation.by_prefix_length
    ]
    if len(lengths) > 1:
        _show_table("By prefix length", ["Events seen", "Examples", "Model", "N-gram"], lengths)
    what = "Activity" if record.data.kind == "log" else "Label"
    activities = [
        (
            names.get(a.activity, a.activity),
            f"{a.examples:,}",
            *map(percent, (a.recall, a.precision)),
        )
        for a in evaluation.by_activity
    ]
    _show_table(f"By {what.lower()}", [what, "Examples", "Recall", "Precision"], activities)
    mistakes = [
        (names.get(c.actual, c.actual), names.get(c.predicted, c.predicted), f"{c.examples:,}")
        for c in evaluation.confusions[:_MOST_MISTAKES]
    ]
    _show_table("The commonest mistakes", ["Actual", "Predicted", "Times"], mistakes, words=2)


def _show_table(
    title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], words: int = 1
) -> None:
    """The first columns hold `words`, and the others numbers."""
    if rows:
        terminal.heading(title)
        terminal.table(columns, rows[:_MOST_ROWS], right=columns[words:])
    if len(rows) > _MOST_ROWS:
        terminal.aside("--json has the rest.")
