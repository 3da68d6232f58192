"""A trained run at work."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from procinv.core.progress import Progress
from procinv_cli import flags, terminal
from procinv_cli.frame import command
from procinv_cli.results import present, show_page, show_worklist, write

if TYPE_CHECKING:
    from procinv.run import Run

_TABLE = "FILE.csv|FILE.parquet"
_ORDERS = "late|outcome:NAME|age"
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PORT = click.IntRange(0, 65535)


@command
@click.argument("log")
@flags.run
@click.option("--open-only", is_flag=True, help="Only the cases that have not ended.")
@click.option("--every-prefix", is_flag=True, help="A row for every event, not only the last.")
@flags.flag("--top", "K", "Give the K likeliest answers.", type=flags.COUNT)
@click.option("--explain", is_flag=True, help="Name the attributes that moved each prediction.")
@flags.allow_missing
@flags.output("--out", "Write the table to this file instead of stdout.", _TABLE)
@flags.reading()
def predict(log: str, run: "Run", out: Path | None, **options: Any) -> None:
    """Give the run's forecasts for each case, as CSV.

    Every case of LOG is taken as still running. With a run on texts or sensor windows, it predicts
    their labels.
    """
    from procinv.reporting.spreadsheet import to_csv

    table = run.predict(log, **options)
    terminal.warn(*table.attrs["warnings"])
    write(out, table, f"{len(table):,} predictions to ")
    terminal.document({"run": run.name, "predictions": table})
    if not (out or terminal.wants_json()):
        terminal.print_data(to_csv(table).encode())


@command
@click.argument("log", required=False)
@flags.run
@flags.flag("--within", "TIME", "Add the chance of being done within, say, 7d.")
@flags.flag("--sort", _ORDERS, "What comes first.  [default: late with a deadline, else age]")
@flags.output("--html", "Write a page that can be sorted and filtered.")
@flags.output("--out", "Write every open case as a table.", _TABLE)
@flags.allow_missing
@flags.preparing("--open-when --end-activity --deadline --working-hours --holidays --pause --by")
@flags.reading()
def worklist(
    log: str | None, run: "Run", html: Path | None, out: Path | None, **options: Any
) -> None:
    """List the open cases of LOG, or of the workspace, the most urgent first.

    Each has the run's forecasts, the chance of missing a deadline, and the reasons. Preparing
    options replace those that the run remembers. With --as-of on a past date, it also tells how the
    list would have done.
    """
    found = run.worklist(log, **options)
    write(out, found.cases)
    show_worklist(present(found, html))


@command
@click.argument("log", required=False)
@flags.run
@flags.flag("--weeks", "N", "Weeks ahead.  [default: 4]", type=int)
@flags.output("--html", "Write a page with a chart.")
@flags.allow_missing
@flags.preparing("--open-when --end-activity --by")
@flags.reading()
def backlog(log: str | None, run: "Run", html: Path | None, **options: Any) -> None:
    """Forecast how many cases will start, finish and be open, week by week.

    The open cases are those of the worklist, of LOG or of the workspace. Cases that have not yet
    begun are included, and intervals are 80%.
    """
    show_page(present(run.backlog(log, **options), html))


@command
@click.argument("log")
@flags.run
@flags.flag("--since", "DATE", "Only the cases that start on or after this date.")
@flags.fail_on("changed", "accuracy", "new-activities")
@flags.output("--html", "Write the findings as a page.")
@flags.allow_missing
@flags.reading()
def monitor(log: str, run: "Run", fail_on: list[str], html: Path | None, **options: Any) -> None:
    """Hold a run against newer cases.

    It tells whether each forecast is as good as it was, whether each attribute that they rely on
    has broken or changed its effect, and which activities are new.
    """
    show_page(found := present(run.monitor(log, **options), html), most=sys.maxsize)
    flags.exit_if_found([alarm for alarm in found.alarms if alarm in fail_on])


@command
@flags.run
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@flags.flag("--port", "N", "0 picks a free one.", type=_PORT, default=8000, show_default=True)
def serve(run: "Run", host: str, port: int, progress: Progress) -> None:
    """Answer requests for predictions over HTTP.

    POST /predict gives the answers of `procinv predict`; /docs describes the request.
    """
    from procinv.serving import server

    def announce(address: str) -> None:
        if host not in _LOOPBACK:
            terminal.warn("The server asks for no password: whoever reaches it can use the model.")
        text = f"Serving {run.name} at {address} (see {address}/docs). Ctrl-C stops it."
        terminal.say(text, stderr=True, wrap=False)
        terminal.document({"run": run.name, "address": address})
        sys.stdout.flush()

    server.serve(run, host, port, announce)
