"""`procinv worklist`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.flags import prepare

if TYPE_CHECKING:
    from procinv.reporting.worklist import Worklist

_MOST_ROWS, _MOST_OVERDUE = 15, 5
_ROOMY = 110
_ESSENTIAL = ("case", "age_days", "idle_days", "last_activity")


@flags.command("worklist")
@click.argument("log")
@flags.run
@click.option(
    "--deadline",
    metavar="DURATION|ATTR",
    help="A time from the case's start, such as 36h, 30d or 6w, or a date attribute.",
)
@click.option(
    "--sort",
    metavar="late|outcome:NAME|age",
    help="What comes first.  [default: late with a deadline, else age]",
)
@flags.output("--html", "FILE", "Write a page that can be sorted and filtered.")
@flags.output("--out", "FILE.csv", "Write every open case as CSV.")
@flags.allow_missing
@flags.preparing(without=prepare.FLAGS.keys() - {"--open-when", "--end-activity"})
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str,
    run_name: str | None,
    html: Path | None,
    out: Path | None,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """List the open cases, the most urgent first.

    Each has the run's forecasts, the chance of missing a deadline, and the reasons. With --as-of on
    a past date, it also tells how the list would have done.
    """
    from procinv.workspace.storage import write_file

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        found = run.worklist(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    for path, content in ((html, found.to_html), (out, found.to_csv)):
        if path:
            write_file(path, content())
            terminal.note(f"Wrote {path}")
    if as_json:
        terminal.print_json(found.to_dict())
    else:
        _show(found)


def _show(found: "Worklist") -> None:
    terminal.say(f"{found.title}, by the run {found.run_name}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    cases, skipped = found.cases, 0
    if found.sort == "late" and len(cases) > _MOST_ROWS:
        # Cases that are long overdue must not crowd out those that can still be saved.
        overdue = int((cases["due_days"] < 0).sum())
        skipped = max(min(overdue - _MOST_OVERDUE, len(cases) - _MOST_ROWS), 0)
        cases = cases.drop(cases.index[overdue - skipped : overdue])
    if rows := cases.head(_MOST_ROWS).to_dict("records"):
        roomy = terminal.console().width >= _ROOMY
        columns = [
            column
            for column in found.columns()
            if column.kind == "chance"
            or column.key in _ESSENTIAL
            or (roomy and column.key not in ("reasons", "next_days"))
        ]
        terminal.say()
        terminal.table(
            [column.title for column in columns],
            [[column.text(row).partition("\n")[0] for column in columns] for row in rows],
            right=[column.title for column in columns if column.kind != "name"],
        )
        if skipped:
            terminal.aside(f"Not shown: {skipped:,} more past the deadline.")
        terminal.aside("--html, --out and --json give every case and forecast, with the reasons.")
    if found.replay:
        terminal.heading("How this list would have done")
        for sentence in found.replay_sentences:
            terminal.say(sentence)
    terminal.say()
    for note in found.notes:
        terminal.aside(note)
