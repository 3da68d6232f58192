"""The `procinv` program: it lists the commands, and turns what goes wrong into an exit status."""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from procinv.core.errors import ProcinvError, unknown_name
from procinv_cli import terminal
from procinv_cli.commands.experiments import compare, datasets, plant, reproduce
from procinv_cli.commands.inspect import inspect
from procinv_cli.commands.routine import analyze, changes, demo, explore, update
from procinv_cli.commands.steps import audit, backtest, evaluate, prepare, report, train
from procinv_cli.commands.using import backlog, monitor, predict, serve, worklist

SECTIONS = {
    "Start here": (demo, analyze, update, explore, changes),
    "Step by step": (inspect, prepare, audit, train, evaluate, backtest, report),
    "Use a trained model": (predict, worklist, backlog, monitor, serve),
    "Experiment": (compare, plant, reproduce, datasets),
}

EXIT_BAD_INPUT = 2
# As a shell reports a process ended by SIGINT and by SIGPIPE.
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141


class Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Collecting among the objects of torch and pandas, as they load and at exit, frees nothing.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # On Windows, click would turn a pattern such as 'Task_*' into the names of files.
        return super().__call__(*args, windows_expand_args=False, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            raise unknown_name("command", args[0], names)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            rows = [(f"{each.name:9}", each.get_short_help_str(120)) for each in commands]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        _set_up_streams()
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            _drop_unwritable_output()
            ctx.exit(EXIT_PIPE_CLOSED)
        except KeyboardInterrupt:
            terminal.note("Interrupted.")
            ctx.exit(EXIT_INTERRUPTED)
        except (ProcinvError, OSError) as error:
            _drop_unwritable_output()
            terminal.say(terminal.styled("Error: ", "bold red"), _described(error), stderr=True)
            ctx.exit(EXIT_BAD_INPUT)
        return result


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        return f"{error.strerror}: {path}" if path else f"{error.strerror}."
    return str(error)


def _drop_unwritable_output() -> None:
    """Python flushes stdout once more as it exits, and would complain again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _set_up_streams() -> None:
    """Stand in for a closed stream, and escape what the terminal's encoding cannot show."""
    sys.stdout, sys.stderr = (
        stream or io.TextIOWrapper(io.BytesIO()) for stream in (sys.stdout, sys.stderr)
    )
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@click.group(
    "procinv",
    cls=Commands,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="`procinv COMMAND --help` gives a command's options.",
)
@click.version_option(package_name="procinv", message="procinv %(version)s")
def main() -> None:
    """Predict the next activity of a running case, and find the attributes that will mislead."""
