"""`procinv explore`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.reporting.exploration import Exploration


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
    with terminal.progress() as progress:
        found = procinv.explore(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    terminal.deliver(found, html, as_json, show_exploration)


def show_exploration(found: "Exploration") -> None:
    terminal.say(f"{found.size}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    terminal.tables(found.tables(), most=6)
    terminal.aside(found.about_drivers)
