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
    """From a log to its forecasts, the attributes to distrust, and a brief.

    It runs prepare, audit, train --refit and report, and takes their options. The brief is one
    page to send to a manager; `update` renews it.
    """
    from procinv.reporting.background import size_of
    from procinv.runs.folders import BRIEF_FILE
    from procinv.workspace.storage import workspace_path

    with terminal.progress() as progress:
        run = procinv.analyze(log, dir=workspace, progress=progress, **options)
    if not as_json:
        data = run.record.data
        terminal.say("Read ", terminal.styled(data.source, "bold"), f": {size_of(data)}.")
        for note in data.notes:
            terminal.aside(note)
        terminal.say(f"{data.split}\n")
    brief = workspace_path(workspace) / BRIEF_FILE if run.record.data.kind == "log" else None
    show_outcome(run, as_json=as_json, brief=brief)
