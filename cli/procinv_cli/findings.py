"""The table of verdicts, its reasons and the advice on the terminal, cut to what gets read."""

from collections import Counter
from collections.abc import Sequence

from procinv.core.wording import counted
from procinv.reporting import background
from procinv.reporting.audit_report import AuditReport
from procinv.reporting.figures import MISSING, points, signed
from procinv.reporting.report import Report
from procinv.reporting.verdict_table import WORDS, Cell, Topic
from procinv_cli import terminal

_COLOURS = {
    "spurious": "red",
    "leak": "yellow",
    "doubtful": "yellow",
    "identifier": "magenta",
    "stable": "green",
    "inconclusive": "cyan",
}
_MARKS = {"*": "The model reads it", "†": "The model reads it once it is known"}
_FEW_ROWS, _MOST_ROWS = 6, 12
_MOST_REASONS = 3
_MOST_NOTES = 3


def show_findings(report: AuditReport, *, in_full: bool = False) -> None:
    """`in_full`: with a row and a reason for every attribute."""
    topics = report.table.topics(gathered=not in_full)
    telling = [
        t for t in topics if t.lead.matters or t.lead.still_helps or t.lead.standing == "stable"
    ]
    shown = topics if in_full or len(topics) <= _FEW_ROWS else telling[:_MOST_ROWS]
    terminal.heading(report.answer.headline)
    if topics:
        terminal.say(report.safe_sentence(_MOST_ROWS))
    if shown:
        terminal.say()
        rows = ([topic.label, *map(_cell, topic.cells), topic.stake] for topic in shown)
        terminal.table(["Attribute", *report.table.rows, "At stake"], rows, right=["At stake"])
        marks = {_mark(cell) for topic in shown for cell in topic.cells}
        legend = [f"{mark} {meaning}." for mark, meaning in _MARKS.items() if mark in marks]
        terminal.aside(" ".join([*legend, "At stake: points of accuracy."]))
    if rest := Counter(WORDS[topic.lead.standing] for topic in topics if topic not in shown):
        counts = ", ".join(f"{count} {word}" for word, count in rest.items())
        terminal.aside(f"Not shown without --all: {counts}.")
    _show_reasons(shown if in_full else [t for t in shown if t.lead.is_finding][:_MOST_REASONS])
    for number, step in enumerate(report.answer.steps, 1):
        if number == 1:
            terminal.heading("What to do")
        terminal.item(f"{number}.", step.advice)
        if step.command:
            terminal.command_line(step.command)


def show_audit(audit: AuditReport, *, in_full: bool = False) -> None:
    for note in audit.notes if in_full else audit.notes[:_MOST_NOTES]:
        terminal.aside(note)
    show_findings(audit, in_full=in_full or len(audit.rows) <= _MOST_ROWS)


def show_masks(report: Report, *, in_full: bool = False) -> None:
    """The order of learned masks is what their method is run for."""
    if not (report.record.masks_learned and report.rows):
        return
    terminal.heading(f"The mask suppressed {counted(len(report.suppressed), 'attribute')}")
    columns = ["Rank", "Attribute", "Mask", "In the model", "Verdict", "Worth"]
    rows = (
        (
            str(row.rank or MISSING),
            row.name,
            signed(row.mask),
            "suppressed" if row.suppressed else "read" if row.used else "not read",
            terminal.styled(WORDS[row.standing], _COLOURS.get(row.standing, "")),
            points(row.worth),
        )
        for row in (report.rows if in_full else report.rows[:_MOST_ROWS])
    )
    terminal.table(columns, rows, right=["Rank", "Mask", "Worth"])
    terminal.aside(background.MASKS)


def _mark(cell: Cell) -> str:
    if not (read := [row for row in cell.rows if row.used]):
        return ""
    return "†" if all(row.read_after for row in read) else "*"


def _cell(cell: Cell) -> terminal.Cell:
    standing = cell.lead.standing
    return terminal.styled(WORDS[standing] + _mark(cell), _COLOURS.get(standing, ""))


def _show_reasons(topics: Sequence[Topic]) -> None:
    for topic in topics:
        terminal.heading(topic.label)
        for forecasts, row in topic.reasons:
            if row.standing != "doubtful":
                terminal.item(" ", f"For {forecasts}: {row.reason}" if forecasts else row.reason)
            for doubt in row.doubts:
                terminal.item(" ", terminal.styled(doubt, "yellow"))
        for remark in topic.lead.remarks:
            terminal.item(" ", terminal.styled(remark, "dim"))
