"""The options that commands share.

`reading`, `preparing` and `training` pass on only what the user gave, as keywords named like the
library's, so that its defaults and a run's remembered options apply to the rest.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from procinv_cli import terminal
from procinv_cli.flags import prepare, read, train
from procinv_cli.flags.specs import repeated, value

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


_OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)


def output(flag: str, metavar: str, help: str, *, required: bool = False) -> Decorator:
    """An option that names a file to write; the command gets a `Path` or None.

    The command does not start if that is a file that it reads: one named by an argument or by an
    option with the metavar FILE, or a file or source of the workspace or the run.
    """
    return click.option(flag, metavar=metavar, type=_OUTPUT, help=help, required=required)


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)  # for the commands that a fix suggests
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from procinv.core.sources import file_of
        from procinv.workspace.outputs import check_outputs
        from procinv.workspace.storage import check_writable, workspace_path

        outputs: list[Any] = []
        reads: list[Any] = []
        for param in self.params:
            given = ctx.params.get(param.name or "") or ()
            if param.type is _OUTPUT and given:
                outputs.append(given)
            elif isinstance(param, click.Argument) or str(param.metavar).endswith("FILE"):
                reads += given if isinstance(given, tuple) else [given]
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise click.UsageError("Two outputs name one file. Give each a file of its own.", ctx)
        if outputs:
            workspace, run = workspace_path(ctx.params.get("workspace")), ctx.params.get("run_name")
            check_outputs(outputs, workspace, filter(None, map(file_of, reads)), run)
        for path in outputs:
            if path.is_file() or not path.exists():  # not a pipe or a device
                check_writable(path.resolve().parent)
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The command's own options first, then each shared set under a title."""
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
    """`click.command`, with its outputs guarded and its options set out in sections."""
    return click.command(name, cls=_Command)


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
    return _only_given("Reading", read.FLAGS, without)


def preparing(*, without: Collection[str] = ()) -> Decorator:
    """The flags of `PrepareOptions`, less those named in `without`."""
    return _only_given("Preparing", prepare.FLAGS, without)


def training(*, without: Collection[str] = ()) -> Decorator:
    """The flags of `TrainOptions`, less those named in `without`."""
    return _only_given("Training", train.FLAGS, without)


def grid(*, without: Collection[str] = ()) -> Decorator:
    """The flags of the commands that train many runs."""
    count = click.IntRange(1)
    flags = {
        "--seeds": value("N", "The number of runs behind each figure.  [default: 3]", type=count),
        "--workers": value("N", "Local processes.  [default: one a core, up to 8]", type=count),
        "--scheduler": value("ADDRESS", "Train on this Dask cluster instead."),
    }
    return _only_given("Options", flags, without)


def exit_if_found(failed: Collection[str]) -> None:
    """End the command with the status of a finding, if `--fail-on` named any."""
    if failed:
        terminal.note(f"Found what --fail-on names: {', '.join(failed)}.")
        sys.exit(EXIT_FINDING)


def fail_on(*findings: str) -> Decorator:
    """`--fail-on`, repeatable or with commas: the command gets `fail_on`, a set of `findings`."""

    def named(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> set[str]:
        finding = click.Choice(findings)
        return {finding(name.strip(), param, ctx) for text in given for name in text.split(",")}

    help = f"Exit with status {EXIT_FINDING} on this finding."
    return click.option("--fail-on", **repeated(f"[{'|'.join(findings)}]", help, callback=named))
