"""`procinv backtest`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.reporting.backtest import BacktestReport


@flags.command("backtest")
@flags.run
@click.option("--origins", type=int, default=6, metavar="N", help="Earlier days.  [default: 6]")
@click.option(
    "--horizon",
    metavar="TIME",
    help="How far ahead to judge.  [default: 14d, unless cases are far slower or the log shorter]",
)
@flags.output("--html", "FILE", "Write a page with a chart.")
@flags.grid(without=["--seeds"])
@flags.workspace
@flags.as_json
def command(
    run_name: str | None, html: Path | None, workspace: str | None, as_json: bool, **options: Any
) -> None:
    """Train as of earlier days, and score the cases that were running then.

    Each day gets a run of its own, with this run's options, from what the prepared log held by
    then. Each forecast is judged against the best plain rule.
    """
    with terminal.progress() as progress:
        found = procinv.load_run(run_name, dir=workspace).backtest(progress=progress, **options)
    terminal.deliver(found, html, as_json, _show)


def _show(found: "BacktestReport") -> None:
    from procinv_cli.scores import show_qualities

    show_qualities(f"Backtest with the options of the run {found.run_name}", found.qualities)
    terminal.aside(found.basis)
    terminal.tables(found.tables())
