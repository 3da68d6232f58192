"""`procinv update`"""

from typing import TYPE_CHECKING, Any, get_args

import click

import procinv
from procinv.core.options.training import Retrain
from procinv.core.wording import counted
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.updating import Update

_LATEST = 8


@flags.command("update")
@click.argument("log")
@flags.run
@click.option(
    "--retrain",
    type=click.Choice(get_args(Retrain)),
    default="auto",
    show_default=True,
    help="auto trains again if a new model is better on the same cases.",
)
@flags.fail_on("changed", "accuracy", "new-activities")
@flags.output("--html", "FILE", "Also write the brief here, as one file to send.")
@flags.allow_missing
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str,
    run_name: str | None,
    fail_on: set[str],
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Add this week's export, and renew the brief.

    LOG is a whole export, or only the recent events. It is read as the first one was. The last
    forecasts are held against it, the monitor is checked, and the run is trained again if due.
    """
    with terminal.progress() as progress:
        found = procinv.update(log, run=run_name, dir=workspace, progress=progress, **options)
    terminal.warn(*found.warnings)
    if as_json:
        terminal.print_json(found.to_dict())
    else:
        show_update(found)
    flags.exit_if_found([alarm for alarm in found.alarms if alarm in fail_on])


def show_update(found: "Update") -> None:
    from procinv.core.times import local_day, time_of  # late: --help needs no pandas

    added = found.added
    news = f"{counted(added.cases, 'new case')} and {counted(added.events, 'new event')}"
    terminal.say("Read ", terminal.styled(added.source, "bold"), f": {news}.")
    if found.track_record:
        terminal.heading("How the forecasts did")
        rows, zone = [], found.run.record.schema.options.timezone
        for past in found.track_record[-_LATEST:]:
            counts = (past.open, past.said_done, past.done, past.undecided)
            days = (local_day(time_of(time), zone) for time in (past.as_of, past.until))
            rows.append((*days, *(f"{count:,.0f}" for count in counts)))
        terminal.table(["Made on", "Until", "Open", "Said done", "Were done", "Undecided"], rows)
    terminal.say()
    monitor = found.monitoring.headline if found.monitoring else "No new case can be checked yet."
    kept = "is new" if found.retrained else "stays in use"
    terminal.facts([("Monitor", monitor), ("Run", f"{found.run.name} {kept}. {found.reason}")])
    terminal.say(f"\nThe brief: {found.page}", wrap=False)
