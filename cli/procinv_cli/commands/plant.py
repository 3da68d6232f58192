"""`procinv plant`"""

import gzip
from pathlib import Path
from typing import Any

import click

from procinv.core.errors import ProcinvError
from procinv_cli import flags, terminal

_FORMATS = (".xes", ".xes.gz", ".csv", ".csv.gz")


@flags.command("plant")
@click.argument("log")
@flags.output("--out", "FILE", "The new log: .xes or .csv, plain or .gz.", required=True)
@click.option("--name", default="planted", show_default=True, help="The attribute's name.")
@click.option(
    "--behaviour",
    "--behavior",
    "behaviour",
    metavar="NAME",
    default="paper",
    show_default=True,
    help="How often it agrees with 'this case contains the --target activity': steady (85%), "
    "noise (50%), step (90%, then 80%), fade (95% down to 70%), late-turn (85%, then 10% in the "
    "latest fifth), reversal (90%, then 10%), seasons (95% and 70% by turns), paper (90%, 80%, "
    "then 10%) or groups (90% and 80% by --environment). Or a leak: case-length, end-time or "
    "last-activity.",
)
@click.option(
    "--as",
    "signal_kind",
    type=click.Choice(["category", "number"]),
    default="category",
    show_default=True,
    help="The attribute's kind.",
)
@click.option(
    "--target",
    metavar="ACTIVITY",
    help="The activity to foretell.  [default: the one that splits the cases most evenly]",
)
@click.option(
    "--agreement",
    multiple=True,
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    help="Your own schedule: repeat it, once for each equal stretch of cases in start order.",
)
@click.option("--environment", metavar="ATTR", help="The grouping for --behaviour groups.")
@click.option(
    "--shuffle-starts",
    is_flag=True,
    help="First deal the start times out anew, so that the process itself does not drift.",
)
@click.option("--seed", default=0, show_default=True, metavar="N", type=click.IntRange(0))
@flags.reading(without=["--kind", "--text", "--label"])
@flags.workspace
@flags.as_json
def command(
    log: str,
    out: Path,
    name: str,
    behaviour: str,
    signal_kind: Any,
    target: str | None,
    agreement: tuple[float, ...],
    environment: str | None,
    shuffle_starts: bool,
    seed: int,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Add an attribute of known behaviour to a log.

    Audit the new log to see what the audit can find in data of this size and shape.
    """
    import procinv
    from procinv_datasets import planting

    if not out.name.lower().endswith(_FORMATS):
        raise ProcinvError(f"Cannot write {out.name}. End --out in one of {', '.join(_FORMATS)}.")
    planting.check_behaviour(behaviour, agreement or None, environment)
    with terminal.progress() as progress:
        events = procinv.read_log(log, progress=progress, **options)
    terminal.warn(*events.warnings)
    if shuffle_starts:
        events = planting.shuffle_start_times(events, seed)
    if behaviour not in planting.LEAKS:
        target = target or planting.telling_activity(events)
    planted = planting.plant(
        events,
        name,
        behaviour=behaviour,
        kind=signal_kind,
        activity=target,
        agreement=agreement or None,
        environment=environment,
        seed=seed,
    )
    _write(planted, out)
    facts = {"out": out, "name": name, "behaviour": behaviour, "target": target}
    if as_json:
        terminal.print_json(facts | {"agreement": agreement or None, "cases": planted.case_count})
        return
    how = " then ".join(f"{share:.0%}" for share in agreement) or behaviour
    about = f", about whether a case contains '{target}'" if target else ""
    terminal.say(f"Wrote {out}: {planted.case_count:,} cases with '{name}' ({how}){about}.")
    terminal.aside("To see what the audit makes of it, prepare that file and run `procinv audit`.")


def _write(log: Any, out: Path) -> None:
    from procinv.reporting.spreadsheet import to_csv
    from procinv.workspace.storage import write_file
    from procinv_datasets.flat import event_rows
    from procinv_datasets.xes import write_xes

    if ".xes" in out.name.lower()[-len(".xes.gz") :]:
        write_xes(log, out)
        return
    table = to_csv(event_rows(log)).encode()
    write_file(out, gzip.compress(table, 3, mtime=0) if out.suffix.lower() == ".gz" else table)
