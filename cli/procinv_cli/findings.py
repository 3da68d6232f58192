"""A run's scores, verdicts and advice on the terminal, cut to what gets read."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from procinv.core.registry import METHODS
from procinv.core.wording import counted
from procinv.learning.evaluation.scores import Evaluation
from procinv.preparation.prepared import DataSummary
from procinv.reporting import background
from procinv.reporting.figures import Label, capitalised
from procinv.reporting.forecast_quality import ForecastQuality, Quality
from procinv.reporting.report import AuditReport, Report, run_document
from procinv.reporting.verdict_table import WORDS, Cell, Topic
from procinv.run import Run
from procinv.runs.folders import REPORT_FILE
from procinv.runs.record import RunRecord
from procinv_cli import terminal

_MARKS = {"*": "The model reads it", "†": "The model reads it once it is known"}
_FEW_ROWS, MOST_ROWS, _MOST_REASONS = 6, 12, 3


def show_source(data: DataSummary) -> None:
    terminal.say("Read ", terminal.styled(data.source, "bold"), f": {background.size_of(data)}.")


def show_training(run: Run, *, with_report: bool = True, brief: Path | None = None) -> None:
    """How `train` and `analyze` end."""
    record, options = run.record, run.record.options
    method = f" ({options.learner}): {METHODS[options.method].summary}."
    terminal.say("Trained ", terminal.styled(options.method, "bold"), method)
    if options.prefix is not None:
        terminal.say(background.examples_sentence(options, record.data.kind))
    terminal.aside(*record.notes)
    if report := run.report() if with_report else None:
        show_report(report)
    else:
        show_scores(record, record.evaluation)
    terminal.say()
    paths = {"Run": run.path, "Report": report and run.path / REPORT_FILE, "Brief": brief}
    for label in filter(paths.get, paths):
        terminal.say(terminal.styled(f"{label:8}", "bold"), str(paths[label]), wrap=False)
    terminal.document(training_document(run, report) | {"page": brief})
    terminal.warn(*record.data.warnings)


def training_document(run: Run, report: Report | None) -> dict[str, Any]:
    paths = {"path": run.path, "report": report and run.path / REPORT_FILE}
    return (report.to_dict() if report else run_document(run.name, run.record)) | paths


def show_report(report: Report, *, in_full: bool = False) -> None:
    show_scores(report.record, report.record.evaluation)
    show_findings(report, in_full=in_full)
    if masks := report.masks_table():  # the order of learned masks is what their method is run for
        terminal.heading(f"The mask suppressed {counted(len(report.suppressed), 'attribute')}")
        terminal.table(masks[0], masks[1 : None if in_full else 1 + MOST_ROWS])
        terminal.aside(background.MASKS)


def show_scores(record: RunRecord, evaluation: Evaluation, *, in_full: bool = False) -> None:
    """The figures in use first. `in_full`: with those after each event, whatever else is known."""
    quality = ForecastQuality(record, evaluation)
    show_qualities("On running cases", quality.in_use, quality.basis())
    others = quality.after_each_event if in_full else quality.unscored_in_use
    show_qualities(quality.scored_on, others, *quality.caveats)
    if (main := quality.after_each_event[0]) not in others:
        terminal.aside(f"{quality.scored_on}, {main.title}: {main.figures}")
    if in_full:
        terminal.say()
        terminal.facts(quality.facts.items())
        terminal.tables(quality.tables(), MOST_ROWS)


def show_qualities(title: str, lines: Sequence[Quality], *remarks: str) -> None:
    if lines:
        terminal.heading(title)
        for line in lines:
            text = terminal.styled(f"{capitalised(line.title)}: ") + terminal.styled(line.verdict)
            terminal.item("-", text + terminal.styled(f"{' ' * bool(line.verdict)}{line.figures}"))
        terminal.aside(*remarks)


def show_findings(report: AuditReport, *, in_full: bool = False) -> None:
    """`in_full`: with a row and a reason for every attribute."""
    topics = report.table.topics(gathered=not in_full)
    telling = [
        t for t in topics if t.lead.matters or t.lead.still_helps or t.lead.standing == "stable"
    ]
    shown = topics if in_full or len(topics) <= _FEW_ROWS else telling[:MOST_ROWS]
    terminal.heading(report.answer.headline)
    if topics:
        terminal.say(report.safe_sentence(MOST_ROWS))
    if shown:
        rows = [[topic.label, *map(_marked, topic.cells), topic.stake] for topic in shown]
        marks = {cell[-1] for row in rows for cell in row[1:-1]}
        legend = [f"{mark} {meaning}." for mark, meaning in _MARKS.items() if mark in marks]
        terminal.say()
        terminal.table(["Attribute", *report.table.rows, "At stake"], rows)
        terminal.aside(" ".join([*legend, "At stake: points of accuracy."]))
    if rest := Counter(WORDS[topic.lead.standing] for topic in topics if topic not in shown):
        counts = ", ".join(f"{count} {word}" for word, count in rest.items())
        terminal.aside(f"Not shown without --all: {counts}.")
    for topic in shown if in_full else [t for t in shown if t.lead.is_finding][:_MOST_REASONS]:
        _show_reasons(topic)
    for number, step in enumerate(report.answer.steps, 1):
        if number == 1:
            terminal.heading("What to do")
        terminal.item(f"{number}.", step.advice)
        if step.command:
            terminal.command_line(step.command)


def _marked(cell: Cell) -> Label:
    read = [row for row in cell.rows if row.used]
    mark = "" if not read else "†" if all(row.read_after for row in read) else "*"
    return Label(WORDS[cell.lead.standing] + mark, cell.lead.standing)


def _show_reasons(topic: Topic) -> None:
    terminal.heading(topic.label)
    for forecasts, row in topic.reasons:
        if row.standing != "doubtful":
            terminal.item(" ", f"For {forecasts}: {row.reason}" if forecasts else row.reason)
        for doubt in row.doubts:
            terminal.item(" ", terminal.styled(doubt, "yellow"))
    for remark in topic.lead.remarks:
        terminal.item(" ", terminal.styled(remark, "dim"))
