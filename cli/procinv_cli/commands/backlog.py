"""`procinv backlog`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.flags import prepare

if TYPE_CHECKING:
    from procinv.reporting.backlog import Backlog


@flags.command("backlog")
@click.argument("log", required=False)
@flags.run
@click.option("--weeks", type=int, default=4, metavar="N", help="Weeks ahead.  [default: 4]")
@flags.output("--html", "FILE", "Write a page with a chart.")
@flags.allow_missing
@flags.preparing(without=prepare.FLAGS.keys() - {"--open-when", "--end-activity", "--by"})
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str | None,
    run_name: str | None,
    html: Path | None,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Forecast how many cases will start, finish and be open, week by week.

    The open cases are those of the worklist, of LOG or of the workspace. Cases that have not yet
    begun are included, and intervals are 80%.
    """
    with terminal.progress() as progress:
        found = procinv.load_run(run_name, dir=workspace).backlog(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    terminal.deliver(found, html, as_json, _show)


def _show(found: "Backlog") -> None:
    terminal.say(f"{found.title}, by the run {found.run_name}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    terminal.tables(found.tables())
