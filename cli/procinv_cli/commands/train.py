"""`procinv train`"""

from typing import Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.outcome import show_outcome


@flags.command("train")
@flags.training()
@click.option("--like", metavar="RUN", help="That run's options, but for those given now.")
@flags.name
@flags.overwrite
@click.option("--no-report", is_flag=True, help="Train and score only.")
@flags.workspace
@flags.as_json
def command(
    name: str | None,
    overwrite: bool,
    no_report: bool,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Train a model on the prepared data, and score it.

    It ends with how each forecast did on running cases and which attributes to trust, and writes
    report.html in the run's folder.
    """
    with terminal.progress() as progress:
        run = procinv.train(
            dir=workspace,
            name=name,
            overwrite=overwrite,
            report=not no_report,
            progress=progress,
            **options,
        )
    show_outcome(run, as_json=as_json, with_report=not no_report)
