"""`procinv backtest`"""

from pathlib import Path
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal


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
    from procinv.workspace.storage import write_file
    from procinv_cli.scores import show_qualities

    with terminal.progress() as progress:
        found = procinv.load_run(run_name, dir=workspace).backtest(progress=progress, **options)
    if html:
        write_file(html, found.to_html())
        terminal.note(f"Wrote {html}")
    if as_json:
        terminal.print_json(found.to_dict())
        return
    show_qualities(f"Backtest with the options of the run {found.run_name}", found.qualities)
    terminal.aside(found.basis)
    for title, (headings, *rows) in found.tables().items():
        terminal.heading(title)
        terminal.table(headings, rows, right=headings[1:])
