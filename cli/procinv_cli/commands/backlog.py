"""`procinv backlog`"""

from pathlib import Path
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.flags import prepare

_MOST_ROWS = 15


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
    from procinv.workspace.storage import write_file

    with terminal.progress() as progress:
        found = procinv.load_run(run_name, dir=workspace).backlog(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    if html:
        write_file(html, found.to_html())
        terminal.note(f"Wrote {html}")
    if as_json:
        terminal.print_json(found.to_dict())
        return
    terminal.say(f"{found.title}, by the run {found.run_name}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    for title, (headings, *rows) in found.tables().items():
        terminal.heading(title)
        terminal.table(headings, rows[:_MOST_ROWS], right=headings[1:])
        if rows[_MOST_ROWS:]:
            terminal.aside(f"--html and --json have all {len(rows):,} rows.")
