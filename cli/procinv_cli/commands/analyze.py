"""`procinv analyze`"""

from typing import Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.commands.audit import earlier_flag
from procinv_cli.outcome import show_outcome


@flags.command("analyze")
@click.argument("log")
@flags.reading()
@flags.preparing()
@flags.training(without=["--seed", "--refit"])
@earlier_flag
@flags.name
@flags.overwrite
@flags.workspace
@flags.as_json
def command(log: str, workspace: str | None, as_json: bool, **options: Any) -> None:
    """Find the spurious attributes of a log, in one go.

    It runs prepare, audit, train --refit and report, and takes their options.
    """
    from procinv.reporting.background import size_of

    with terminal.progress() as progress:
        run = procinv.analyze(log, dir=workspace, progress=progress, **options)
    if not as_json:
        data = run.record.data
        terminal.say("Read ", terminal.styled(data.source, "bold"), f": {size_of(data)}.")
        for note in data.notes:
            terminal.aside(note)
        terminal.say(f"{data.split}\n")
    show_outcome(run, as_json=as_json)
