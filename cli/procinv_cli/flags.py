"""The options that commands share.

`reading`, `preparing` and `training` pass on only what the user gave, as keywords named like the
library's, so that its defaults and a run's remembered options apply to the rest.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click
from click.core import ParameterSource

from procinv import options

Callback = Callable[..., None]
Decorator = Callable[[Callback], Callback]

EXIT_FINDING = 3

workspace = click.option(
    "--dir",
    "workspace",
    metavar="DIR",
    help="The workspace.  [default: $PROCINV_DIR, else ./procinv-out]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
run = click.option(
    "--run", "run_name", metavar="NAME_OR_PATH", help="The run to use.  [default: the newest]"
)
name = click.option("--name", metavar="NAME", help="The run's name.  [default: a new one]")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the run of that --name.")
allow_missing = click.option(
    "--allow-missing", is_flag=True, help="Go on without columns that the run relies on."
)


def output(flag: str, metavar: str, help: str) -> Decorator:
    """An option that names a file to write; the command gets a `Path` or None."""
    file = click.Path(dir_okay=False, readable=False, path_type=Path)
    return click.option(flag, metavar=metavar, type=file, help=help)


def _value(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **more}


def _repeated(metavar: str, help: str, **more: Any) -> dict[str, Any]:
    return _value(metavar, f"{help} Repeatable.", multiple=True, **more)


def _choice(literal: Any, help: str) -> dict[str, Any]:
    return {"type": click.Choice(get_args(literal)), "help": help}


def _switch(help: str) -> dict[str, Any]:
    return {"is_flag": True, "help": help}


def _pairs(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise click.BadParameter(f"'{text}' does not have the form {param.metavar}.")
        pairs[key] = value
    return pairs


_SEED = _value("N", "The same seed gives the same result.  [default: 0]", type=click.IntRange(0))

_READING = {
    "--case": _value("COL", "The column of case ids."),
    "--activity": _value("COL", "The column of activities."),
    "--timestamp": _value("COL", "The column of event times."),
    "--date-format": _value("FMT", "How times are written, such as '%d/%m/%Y %H:%M'."),
    "--timezone": _value("ZONE", "The zone of times that name none, such as Europe/Berlin."),
    "--encoding": _value("NAME", "The file's encoding, such as cp1252."),
    "--separator": _value("CHAR", "What separates the columns."),
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, where in doubt."},
    "--columns": _value("A,B,C", "The names of the columns, for a table without a heading."),
    "--sheet": _value("NAME", "The sheet of a workbook."),
    "--lifecycle": _choice(
        options.Lifecycle,
        "Join the transition to the activity, keep only completions, or ignore it.",
    ),
    "--keep-order": _switch("Keep the file's order of events instead of sorting by time."),
    "--reader": _choice(options.Reader, "The XES reader. auto streams large files."),
    "--case-table": _value("FILE", "A second table, with a row of attributes for each case."),
    "--case-key": _value("COL", "The case table's column of case ids."),
    "--kind": _choice(options.DataKind, "What the file holds.  [default: log]"),
    "--text": _value("COL", "The column of texts, for --kind text."),
    "--label": _value("COL", "The column of labels, for --kind text or sensor."),
    "--subject": _value("COL", "Whom sensor readings are of. A subject is never split apart."),
    "--recording": _value("COL", "The recording that a sensor reading belongs to."),
    "--channels": _value("A,B,C", "The columns of a sensor table that hold readings."),
    "--window": _value("N", "Readings in a sensor window.  [default: 128]", type=click.IntRange(1)),
    "--stride": _value(
        "N", "Readings between windows' starts.  [default: half a window]", type=click.IntRange(1)
    ),
}

_PREPARING = {
    "--split": _choice(
        options.Split,
        "time holds out the latest-starting cases; strict also cuts training cases where the "
        "held-out period starts.  [default: time]",
    ),
    "--test-share": _value(
        "SHARE", "The share of cases held out; 0 trains on all.  [default: 0.2]", type=float
    ),
    "--test-log": _value("FILE", "Take the held-out cases from this file."),
    "--environment": _value("ATTR", "A known grouping, such as a department. It is no input."),
    "--ignore": _repeated("ATTR", "Leave this attribute out altogether."),
    "--group": _value("ATTR", "Cases with one value belong together and are never split apart."),
    "--known-after": _repeated(
        "ATTR=ACTIVITY", "Hide the attribute until that activity.", callback=_pairs
    ),
    "--open-cases": _choice(
        options.OpenCases, "auto finds the cases cut off by the export.  [default: auto]"
    ),
    "--end-activity": _repeated("NAME", "An activity that ends a case; other cases are open."),
    "--vectors": _value("FILE", "Word vectors in GloVe format, for --kind text."),
    "--seed": _SEED,
}

_TRAINING = {
    "--method": _choice(
        options.MethodName,
        "easp-audit masks what the audit flags; easp, the paper's method, suppresses whichever "
        "attributes the network leans on; irm penalises what differs between environments; erm "
        "uses every attribute; inv-erm drops the case attributes.  [default: easp-audit]",
    ),
    "--prefix": _value(
        "N",
        "Read a case's last N events.  [default: the whole case so far]",
        type=click.IntRange(1),
    ),
    "--windows": _choice(
        options.Windows,
        "Make an example of every position, only of those with N events behind them, or only of "
        "each case's first N events.  [default: all]",
    ),
    "--drop": _repeated("ATTR", "Hide this attribute from the model."),
    "--keep": _repeated("ATTR", "Give the model this attribute, whatever its verdict."),
    "--refit": _switch("After scoring, fit again on all cases, and predict with that fit."),
    "--seed": _SEED,
    "--device": _choice(options.Device, "Where to train.  [default: auto]"),
    "--set": _repeated("KEY=VALUE", "Change one of the method's settings.", callback=_pairs),
}


class _Sectioned(click.Command):
    """Its help has the command's own options first, then each shared set under a title."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                sections.setdefault(getattr(param, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


class _Shared(click.Option):
    def __init__(self, *args: Any, section: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.section = section


def command(name: str) -> Callable[[Callback], click.Command]:
    """`click.command`, with a long list of options set out in sections."""
    return click.command(name, cls=_Sectioned)


def _keyword(flag: str) -> str:
    return "settings" if flag == "--set" else flag.removeprefix("--").replace("-", "_")


def _only_given(
    section: str, flags: Mapping[str, dict[str, Any]], without: Collection[str]
) -> Decorator:
    chosen = {flag: spec for flag, spec in flags.items() if flag not in without}

    def decorate(callback: Callback) -> Callback:
        @wraps(callback)
        def with_given(**values: Any) -> None:
            context = click.get_current_context()
            for keyword in map(_keyword, chosen):
                if context.get_parameter_source(keyword) is ParameterSource.DEFAULT:
                    del values[keyword]
            callback(**values)

        decorated: Callback = with_given
        for flag, spec in reversed(chosen.items()):
            decorated = click.option(flag, _keyword(flag), cls=_Shared, section=section, **spec)(
                decorated
            )
        return decorated

    return decorate


def reading(*, without: Collection[str] = ()) -> Decorator:
    """The flags of `ReadOptions`, less those named in `without`."""
    return _only_given("Reading", _READING, without)


def preparing(*, without: Collection[str] = ()) -> Decorator:
    """The flags of `PrepareOptions`, less those named in `without`."""
    return _only_given("Preparing", _PREPARING, without)


def training(*, without: Collection[str] = ()) -> Decorator:
    """The flags of `TrainOptions`, less those named in `without`."""
    return _only_given("Training", _TRAINING, without)


def fail_on(*findings: str) -> Decorator:
    """`--fail-on`, repeatable or with commas: the command gets `fail_on`, a set of `findings`."""

    def named(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> set[str]:
        choice = click.Choice(findings)
        return {choice(name.strip(), param, ctx) for text in given for name in text.split(",")}

    help = f"Exit with status {EXIT_FINDING} on this finding."
    return click.option("--fail-on", **_repeated(f"[{'|'.join(findings)}]", help, callback=named))
