"""What every command shares: `--dir` and `--json`, guarded outputs, a progress bar, its help."""

import os
from collections.abc import Callable
from inspect import signature
from typing import Any

import click
from click.core import ParameterSource

import procinv
from procinv_cli import flags, terminal


class Command(click.Command):
    """Its function gets the parameters that it names; `run` is then the run itself.

    Its `**options` are for the library: `progress`, and only the flags that the user gave, so that
    the library's defaults and a run's remembered options apply to the rest.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        flags.workspace(self)
        click.option("--json", is_flag=True, help="Print one JSON document.")(self)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)  # for the commands that a fix suggests
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        assert self.callback is not None
        self._check_outputs(ctx)
        ctx.meta["json"], named = ctx.params.pop("json"), signature(self.callback).parameters
        values = {
            name: value
            for name, value in ctx.params.items()
            if name in named or ctx.get_parameter_source(name) is not ParameterSource.DEFAULT
        }
        with terminal.progress() as progress:
            if "run" in named:
                values["run"] = procinv.load_run(values["run"], dir=values.pop("dir", None))
            self.callback(**values, progress=progress)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The command's own options first, then each shared set under a title."""
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx)):
                sections.setdefault(getattr(param, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)

    def _check_outputs(self, ctx: click.Context) -> None:
        """None may be a file that is read: one that an argument or an option with the metavar FILE
        names, or a file or source of the workspace or the run."""
        from procinv.core.sources import file_of
        from procinv.workspace.outputs import check_outputs
        from procinv.workspace.storage import check_writable, workspace_path

        outputs: list[Any] = []
        reads: list[Any] = []
        for param in self.params:
            given = ctx.params.get(param.name or "") or ()
            if param.type is flags.OUTPUT and given:
                outputs.append(given)
            elif isinstance(param, click.Argument) or str(param.metavar).endswith("FILE"):
                reads += given if isinstance(given, tuple) else [given]
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise click.UsageError("Two outputs name one file. Give each a file of its own.", ctx)
        if outputs:
            workspace, run = workspace_path(ctx.params["dir"]), ctx.params.get("run")
            check_outputs(outputs, workspace, filter(None, map(file_of, reads)), run)
        for path in outputs:
            if path.is_file() or not path.exists():  # not a pipe or a device
                check_writable(path.resolve().parent)


def command(function: Callable[..., None]) -> click.Command:
    return click.command(cls=Command)(function)
