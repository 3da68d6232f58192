"""`procinv evaluate`"""

from pathlib import Path
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal


@flags.command("evaluate")
@click.argument("log", required=False)
@flags.run
@flags.allow_missing
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str | None, run_name: str | None, workspace: str | None, as_json: bool, **options: Any
) -> None:
    """Score a run on the held-out cases, or on another log."""
    from procinv_cli.scores import show_scores

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        evaluation = run.evaluate(log, progress=progress, **options)
    if as_json:
        head = {"run": run.name, "refit": run.record.refitted}
        terminal.print_json(
            head | vars(evaluation) | {"running": None if log else run.record.running}
        )
    else:
        terminal.say(f"Run {run.name}, trained on {run.record.data.source}.")
        show_scores(run.record, evaluation, in_full=True)
    if log and Path(log).name == run.record.data.source:
        terminal.warn(
            "The run was trained on a file of this name. Cases that it learned from flatter the "
            "scores; without LOG you get those of the held-out cases."
        )
