"""The answer and its evidence on the terminal."""

from collections.abc import Sequence

from procinv.reporting import background
from procinv.reporting.answer import Answer
from procinv.reporting.report import Report
from procinv.reporting.rows import AttributeRow, notable_rows
from procinv.reporting.wording import MISSING, listed, points, quoted, signed
from procinv_cli import terminal

_COLOURS = {
    "spurious": "red",
    "leak": "yellow",
    "identifier": "magenta",
    "stable": "green",
    "inconclusive": "cyan",
}
_MOST_NAMES = 8


def show_answer(answer: Answer) -> None:
    """The headline, and the attributes by verdict."""
    terminal.heading(answer.headline)
    terminal.facts(
        (_coloured(group.title, group.key), listed(group.names, _MOST_NAMES) or "none")
        for group in answer.groups
    )
    for group in answer.groups:
        if group.key == "suppressed" and group.names:
            terminal.aside(
                "A mask suppresses what the network leans on, spurious or not; only the verdicts "
                "say what changed."
            )


def show_steps(answer: Answer) -> None:
    if answer.steps:
        terminal.heading("What to do")
    for number, step in enumerate(answer.steps, 1):
        terminal.item(f"{number}.", step.advice)
        if step.command:
            terminal.command_line(step.command)


def show_evidence(rows: Sequence[AttributeRow]) -> None:
    """The reason for each verdict that calls for one."""
    for row in notable_rows(rows):
        terminal.say()
        level = " (of events)" if row.level == "event" else ""
        terminal.say(terminal.styled(row.name, "bold"), f"{level}: ", _verdict(row))
        terminal.item(" ", row.reason)
        for warning in row.warnings:
            terminal.item(" ", terminal.styled(f"Warning: {warning}", "yellow"))
        copies = [f"It says much the same as {quoted(row.near_copies)}."] if row.near_copies else []
        for remark in (*row.remarks, *copies):
            terminal.item(" ", terminal.styled(remark, "dim"))


def show_ranking(report: Report) -> None:
    """Every attribute, lowest mask first, with what its columns mean."""
    masks = report.record.masks
    columns = ["Rank", "Attribute", "Verdict", "In the model", "Mask", "Worth"]
    shown = [name for name in columns if masks or name != "Rank"]
    shown = [name for name in shown if (masks and masks.learned) or name != "Mask"]
    cells = [dict(zip(columns, _ranking_cells(row), strict=True)) for row in report.rows]
    terminal.say()
    terminal.table(
        shown, ([row[name] for name in shown] for row in cells), right=["Rank", "Mask", "Worth"]
    )
    notes = background.mask_note(report.record), background.worth_note(report.rows, report.record)
    for note in filter(None, notes):
        terminal.aside(note)


def _ranking_cells(row: AttributeRow) -> list[terminal.Cell]:
    return [
        str(row.rank or MISSING),
        row.name + (" (of events)" if row.level == "event" else ""),
        _verdict(row),
        row.treatment,
        signed(row.mask),
        f"{points(row.worth)} {row.worth_source or '':5}",
    ]


def _verdict(row: AttributeRow) -> terminal.Cell:
    return _coloured(row.verdict or "no verdict", row.verdict or "")


def _coloured(text: str, key: str) -> terminal.Cell:
    return terminal.styled(text, _COLOURS.get(key, ""))
