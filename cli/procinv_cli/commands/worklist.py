"""`procinv worklist`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.flags import prepare

if TYPE_CHECKING:
    import pandas as pd

    from procinv.reporting.worklist import Worklist

_MOST_ROWS, _MOST_OF_OTHERS, _MOST_TOTALS = 15, 5, 8
_ROOMY = 120
_RULES = "--open-when --end-activity --deadline --working-hours --holidays --pause --by"


@flags.command("worklist")
@click.argument("log", required=False)
@flags.run
@click.option("--within", metavar="TIME", help="Add the chance of being done within, say, 7d.")
@click.option(
    "--sort",
    metavar="late|outcome:NAME|age",
    help="What comes first.  [default: late with a deadline, else age]",
)
@flags.output("--html", "FILE", "Write a page that can be sorted and filtered.")
@flags.output("--out", "FILE.csv|FILE.parquet", "Write every open case as a table.")
@flags.allow_missing
@flags.preparing(without=prepare.FLAGS.keys() - _RULES.split())
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str | None,
    run_name: str | None,
    html: Path | None,
    out: Path | None,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """List the open cases of LOG, or of the workspace, the most urgent first.

    Each has the run's forecasts, the chance of missing a deadline, and the reasons. Preparing
    options replace those that the run remembers. With --as-of on a past date, it also tells how the
    list would have done.
    """
    from procinv.reporting.spreadsheet import write_table

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        found = run.worklist(log, progress=progress, **options)
    terminal.warn(*found.warnings)
    if out:
        write_table(out, found.cases)
        terminal.note(f"Wrote {out}")
    terminal.deliver(found, html, as_json, _show)


def _show(found: "Worklist") -> None:
    terminal.say(f"{found.title}, by the run {found.run_name}.")
    terminal.say(terminal.styled(found.headline, "bold"))
    for index, (title, cases) in enumerate(found.groups.items()):
        _show_cases(found, title, cases, _MOST_OF_OTHERS if index else _MOST_ROWS)
    totals = found.total_texts().items()
    terminal.tables({f"Totals by {name}": rows for name, rows in totals if rows[1:]}, _MOST_TOTALS)
    if found.replay:
        terminal.heading("How this list would have done")
        for sentence in found.replay_sentences:
            terminal.say(sentence)
    terminal.say()
    for note in (*found.notes, "--html, --out and --json give every case, with the reasons."):
        terminal.aside(note)


def _show_cases(found: "Worklist", title: str, cases: "pd.DataFrame", most: int) -> None:
    if cases.empty:
        return
    minor = ("finish", "age_days", "idle_days") if "due" in cases else ("finish",)
    left_out = minor if terminal.console().width < _ROOMY else ()
    columns = [
        column
        for column in found.columns(cases.head(most))
        if column.kind not in ("sentences", "detail") and column.key not in left_out
    ]
    if len(cases) > most:
        title += f" (the first {most} of {len(cases):,})"
    terminal.heading(title)
    terminal.table(
        [column.title for column in columns],
        zip(*([text.partition("\n")[0] for text in each.texts] for each in columns), strict=True),
        right=[column.title for column in columns if column.kind not in ("name", "filter")],
    )
