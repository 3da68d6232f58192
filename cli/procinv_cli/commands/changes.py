"""`procinv changes`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.reporting.changes import ChangeReport

_MOST_ROWS = 5


@flags.command("changes")
@click.argument("log")
@flags.output("--html", "FILE", "Write a page with a timeline.")
@flags.fail_on("changed")
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str,
    html: Path | None,
    fail_on: set[str],
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Tell when the process changed, and how.

    It compares which steps the cases contain and how long those take. It needs no workspace and
    no training.
    """
    with terminal.progress() as progress:
        found = procinv.changes(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    terminal.deliver(found, html, as_json, _show)
    flags.exit_if_found(fail_on if found.changes else ())


def _show(found: "ChangeReport") -> None:
    from procinv.core.wording import counted

    terminal.say(f"{found.source}: {counted(found.cases, 'case')}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    for change in found.changes:
        terminal.heading(f"From {change.when}, after {counted(change.cases_before, 'case')}")
        terminal.say(change.summary)
        rows = [(row.what, f"{row.before:.0%}", f"{row.after:.0%}") for row in change.differences]
        columns = ["Cases that contain", "Before", "After"]
        terminal.table(columns, rows[:_MOST_ROWS], right=columns[1:])
        if more := rows[_MOST_ROWS:]:
            terminal.aside(f"--html and --json list {len(more)} more.")
    terminal.say()
    for note in found.notes:
        terminal.aside(note)
