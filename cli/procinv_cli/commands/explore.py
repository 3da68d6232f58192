"""`procinv explore`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv.core.wording import duration
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.reporting.exploration import Exploration

_MOST_ROWS = 6


@flags.command("explore")
@click.argument("log")
@flags.output("--html", "FILE", "Write a page with the process map.")
@flags.reading()
@flags.preparing()
@flags.workspace
@flags.as_json
def command(
    log: str, html: Path | None, workspace: str | None, as_json: bool, **options: Any
) -> None:
    """Show the process, where its time goes, and which cases are slow.

    It needs no workspace and no training.
    """
    from procinv.workspace.storage import write_file

    with terminal.progress() as progress:
        found = procinv.explore(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    if html:
        write_file(html, found.to_html())
        terminal.note(f"Wrote {html}")
    if as_json:
        terminal.print_json(found.to_dict())
    else:
        show_exploration(found)


def show_exploration(found: "Exploration") -> None:
    terminal.say(f"{found.size}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    if not (total := found.steps["total_days"].sum()):
        return
    steps = [
        (
            f"{found.name(step['from'])} → {found.name(step['to'])}",
            f"{step['count']:,}",
            duration(step["median_days"]),
            f"{step['total_days'] / total:.0%}",
        )
        for step in found.steps.query("total_days > 0")[:_MOST_ROWS].to_dict("records")
    ]
    terminal.say()
    columns = ["Step", "Times", "Median", "Of all time"]
    terminal.table(columns, steps, right=columns[1:])
    terminal.say()
    if not found.drivers:
        terminal.say("No attribute that is known at a case's start sets the slow cases apart.")
        return
    groups = [
        (
            driver.condition,
            f"{driver.cases:,}",
            "mostly open" if driver.median_days is None else duration(driver.median_days),
            duration(driver.other_median_days),
        )
        for driver in found.drivers
    ]
    columns = ["Slow cases start with", "Cases", "Median", "All others"]
    terminal.table(columns, groups, right=columns[1:])
    terminal.aside("These are associations, not causes.")
