"""The flags that commands share. Each is passed on under the name of the library's keyword."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from procinv.core.options.preparing import OpenCases, Split
from procinv.core.options.reading import DataKind, Lifecycle, Reader, RepeatedIds
from procinv.core.options.training import Device, Windows
from procinv.core.registry import LEARNERS, METHODS, TARGETS, Entry
from procinv_cli import terminal

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

EXIT_FINDING = 3
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)
COUNT = click.IntRange(1)


def _value(metavar: str | None, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


def _repeated(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return _value(metavar, f"{help} Repeatable.", multiple=True, **more)


def choice(literal: Any, help: str) -> dict[str, Any]:
    return {"type": click.Choice(get_args(literal)), "help": help}


def _switch(help: str) -> dict[str, Any]:
    return {"is_flag": True, "help": help}


def _split(param: click.Parameter, text: str) -> tuple[str, str]:
    key, equals, rest = text.partition("=")
    if not (key and equals):
        raise click.BadParameter(f"'{text}' does not have the form {param.metavar}.")
    return key, rest


def _pairs(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    return dict(_split(param, text) for text in given)


def definitions(ctx: click.Context, param: click.Parameter, given: list[str]) -> dict[str, str]:
    """Pairs of which a later one must not replace an earlier one."""
    if len(found := _pairs(ctx, param, given)) < len(set(given)):
        raise click.BadParameter("a name is given twice. Give each its own.")
    return found


def _values_by_name(ctx: click.Context, param: click.Parameter, given: list[str]) -> object:
    pairs = [_split(param, text) for text in given]
    return {name: [text for key, text in pairs if key == name] for name, _ in pairs}


def with_commas(convert: Callable[[str], object]) -> dict[str, Any]:
    """For an option that is repeated, or given a list with commas."""

    def items(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> list[object]:
        return [convert(item.strip()) for text in given for item in text.split(",")]

    return {"multiple": True, "callback": items}


def _registered(entries: Mapping[str, Entry], ending: str) -> dict[str, Any]:
    described = "; ".join(f"{name} is {entry.summary}" for name, entry in entries.items())
    return {"type": click.Choice(entries), "help": f"{described}.  {ending}"}


_SEED = _value("N", "The same seed gives the same result.  [default: 0]", type=click.IntRange(0))
_READING = {
    "--case": _value("COL", "The column of case ids."),
    "--activity": _value("COL", "The column of activities."),
    "--timestamp": _value("COL", "The column of event times."),
    "--start-timestamp": _value("COL", "The column of the times at which steps began."),
    "--order": _value("COL", "A counter that orders events of the same time."),
    "--as-of": _value("TIME", "Read the log as it stood then, such as '2024-03-01 14:30'."),
    "--date-format": _value("FMT", "How times are written, such as '%d/%m/%Y %H:%M'."),
    "--timezone": _value("ZONE", "The zone of times that name none, such as Europe/Berlin."),
    "--encoding": _value("NAME", "The file's encoding, such as cp1252."),
    "--separator": _value("CHAR", "What separates the columns."),
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, where in doubt."},
    "--columns": _value("A,B,C", "The names of the columns, for a table without a heading."),
    "--categorical": _repeated("ATTR", "Read this attribute as labels, though it holds numbers."),
    "--numeric": _repeated("ATTR", "Read this attribute as a quantity; other texts are missing."),
    "--sheet": _value("NAME", "The sheet of a workbook."),
    "--lifecycle": choice(
        Lifecycle,
        "Join the transition to the activity, keep only completions, or ignore it.",
    ),
    "--keep-order": _switch("Keep the file's order of events instead of sorting by time."),
    "--skip-blank-ids": _switch("Leave out the rows that have no case id."),
    "--repeated-ids": choice(
        RepeatedIds, "XES traces with one id: each is a case, or together they are one."
    ),
    "--object-type": _value("TYPE", "For an object-centric log: each such object is a case."),
    "--reader": choice(Reader, "The XES reader. auto streams large files."),
    "--case-table": _value("FILE", "A second table, with a row of attributes for each case."),
    "--case-key": _value("COL", "The case table's column of case ids."),
    "--field": _value("COL", "In a change log: the field that a row sets. --activity names one."),
    "--value": _value("COL", "In a change log: the field's new value."),
    "--old-value": _value("COL", "In a change log: the field's value before the change."),
    "--created": _value("COL", "In a change log or its case table: when the case began."),
    "--query": _value("SQL", "For a database's URL or an SQLite file: the query to read."),
    "--table": _value("NAME", "For a database's URL or an SQLite file: the table to read."),
    "--kind": choice(DataKind, "What the file holds.  [default: log]"),
    "--text": _value("COL", "The column of texts, for --kind text."),
    "--label": _value("COL", "The column of labels, for --kind text or sensor."),
    "--subject": _value("COL", "Whom sensor readings are of. A subject is never split apart."),
    "--recording": _value("COL", "The recording that a sensor reading belongs to."),
    "--channels": _value("A,B,C", "The columns of a sensor table that hold readings."),
    "--window": _value("N", "Readings in a sensor window.  [default: 128]", type=COUNT),
    "--stride": _value(
        "N", "Readings between windows' starts.  [default: half a window]", type=COUNT
    ),
}
_PREPARING = {
    "--split": choice(
        Split,
        "time holds out the latest-starting cases; strict also cuts training cases where the "
        "held-out period starts.  [default: time]",
    ),
    "--test-share": _value(
        "SHARE", "The share of cases held out; 0 trains on all.  [default: 0.2]", type=float
    ),
    "--test-log": _value("FILE", "Take the held-out cases from this file."),
    "--environment": _value("ATTR", "A known grouping, such as a department. It is no input."),
    "--ignore": _repeated("ATTR", "Leave this attribute out altogether; 'Task_*' names many."),
    "--group": _value("ATTR", "Cases with one value belong together and are never split apart."),
    "--known-after": _repeated(
        "ATTR=ACTIVITY",
        "Hide the attribute until that activity; ATTR takes wildcards.",
        callback=_pairs,
    ),
    "--known-in-time": _repeated(
        "ATTR", "Answers a question of the audit: the value was there from the case's start."
    ),
    "--until": _repeated(
        "ACTIVITY", "A case is done at its first such event. Forecasts, lists and scores end there."
    ),
    "--open-cases": choice(
        OpenCases, "auto finds the cases cut off by the export.  [default: auto]"
    ),
    "--end-activity": _repeated("NAME", "An activity that ends a case; other cases are open."),
    "--open-when": _repeated(
        "ATTR=VALUE",
        "A case is open if this is its latest value; ATTR= means none. ATTR is no input.",
        callback=_values_by_name,
    ),
    "--deadline": _repeated(
        "TIME|ATTR|ATTR=VALUE:TIME",
        "A time from the case's start (90m, 36h, 30d, 6w), a date attribute, or a time for some "
        "cases. The first that fits a case holds, and a bare time for the rest.",
    ),
    "--working-hours": _value(
        "HOURS", "Deadlines count only these, such as 'Mon-Fri 08:00-16:00'."
    ),
    "--holidays": _repeated("CODE|FILE", "A region, such as DE or US-NY, or a file of dates."),
    "--pause": _repeated("ACTIVITY", "The deadline's clock stops from such an event to the next."),
    "--by": _repeated("ATTR", "Show this attribute in the worklist, with totals by it."),
    "--vectors": _value("FILE", "Word vectors in GloVe format, for --kind text."),
    "--seed": _SEED,
}
_TRAINING = {
    "--method": _registered(METHODS, "[default: easp-audit]"),
    "--learner": _registered(LEARNERS, "[default: blend for easp-audit, else lstm]"),
    "--target": _registered(TARGETS, "Forecast this too. Repeatable.") | {"multiple": True},
    "--outcome": _repeated(
        "NAME=PATTERN",
        "Forecast too whether an activity that matches, such as 'Reject*', is still to come.",
        callback=definitions,
    ),
    "--outcome-if": _repeated(
        "NAME=ATTR==VALUE",
        "Forecast too whether this will hold of the attribute's last value; also !=, >, >=, <, <=.",
        callback=definitions,
    ),
    "--prefix": _value(
        "N", "Read a case's last N events.  [default: the whole case so far]", type=COUNT
    ),
    "--windows": choice(
        Windows,
        "Make an example of every position, only of those with N events behind them, or only of "
        "each case's first N events.  [default: all]",
    ),
    "--drop": _repeated("ATTR", "Hide this attribute, or those that match 'Task_*'."),
    "--keep": _repeated("ATTR", "Read this attribute throughout, whatever its verdict."),
    "--since": _value("DATE", "Learn only from the cases that start on or after this date."),
    "--refit": _switch("After scoring, fit again on all cases, and predict with that fit."),
    "--seed": _SEED,
    "--device": choice(Device, "Where to train.  [default: auto]"),
    "--set": _repeated("KEY=VALUE", "Change one of the method's settings.", callback=_pairs),
}
_GRID = {
    "--seeds": _value("N", "The number of runs behind each figure.  [default: 3]", type=COUNT),
    "--workers": _value("N", "Local processes.  [default: one a core, up to 8]", type=COUNT),
    "--scheduler": _value("ADDRESS", "Train on this Dask cluster instead."),
}


class _Shared(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


def _section(
    title: str, flags: Mapping[str, dict[str, Any]], only: str = "", without: str = ""
) -> Decorator:
    """The `flags`, or `only` some of them, or all `without` some."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for name, spec in reversed(list(flags.items())):
            if name in (only.split() or flags) and name not in without.split():
                names = (name, "settings") if name == "--set" else (name,)
                click.option(*names, cls=_Shared, section=title, **spec)(function)
        return function

    return decorate


reading = partial(_section, "Reading", _READING)
preparing = partial(_section, "Preparing", _PREPARING)
training = partial(_section, "Training", _TRAINING)
grid = partial(_section, "Options", _GRID)


def flag(name: str, metavar: str | None, help: str, **more: Any) -> Decorator:
    return click.option(name, **_value(metavar, help, **more))


def output(name: str, help: str, metavar: str = "FILE", **more: Any) -> Decorator:
    """It names a file to write. The command does not start if that is a file that it reads."""
    return flag(name, metavar, help, type=OUTPUT, **more)


def fail_on(*findings: str) -> Decorator:
    help = f"Exit with status {EXIT_FINDING} on this finding. Repeatable."
    return flag("--fail-on", f"[{'|'.join(findings)}]", help, **with_commas(click.Choice(findings)))


def exit_if_found(failed: Collection[str]) -> None:
    """End the command with the status of a finding, if `--fail-on` named any."""
    if failed:
        terminal.note(f"Found what --fail-on names: {', '.join(failed)}.")
        sys.exit(EXIT_FINDING)


workspace = flag("--dir", "DIR", "The workspace.  [default: $PROCINV_DIR, else ./procinv-out]")
run = flag("--run", "NAME_OR_PATH", "The run to use.  [default: the newest]")
name = flag("--name", "NAME", "The run's name.  [default: a new one]")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the run of that --name.")
allow_missing = click.option(
    "--allow-missing", is_flag=True, help="Go on without columns that the run relies on."
)
earlier = flag(
    "--earlier",
    "FILE",
    "An older export of the process. A value that differs there was written afterwards.",
)
