"""`procinv audit`"""

from typing import Any

import click

import procinv
from procinv.core.registry import TARGETS
from procinv_cli import flags, terminal
from procinv_cli.flags.specs import definitions

earlier_flag = click.option(
    "--earlier",
    metavar="FILE",
    help="An older export of the process. A value that differs there was written afterwards.",
)


@flags.command("audit")
@earlier_flag
@click.option("--target", type=click.Choice(list(TARGETS)), help="Judge for this forecast.")
@click.option(
    "--outcome",
    metavar="NAME=PATTERN",
    multiple=True,
    callback=definitions,
    help="Judge for whether an activity that matches PATTERN is still to come.",
)
@click.option(
    "--outcome-if",
    metavar="NAME=ATTR==VALUE",
    multiple=True,
    callback=definitions,
    help="Judge for whether this will hold of the attribute's last value.",
)
@flags.fail_on("spurious", "leak", "identifier", "uninformative", "inconclusive")
@click.option("--all", "in_full", is_flag=True, help="Give the reason for every attribute.")
@flags.workspace
@flags.as_json
def command(
    fail_on: set[str], in_full: bool, workspace: str | None, as_json: bool, **options: Any
) -> None:
    """Give each attribute a verdict, with its evidence.

    It works on the prepared data and needs no trained model. The result is kept and reused.
    Without a target or an outcome, the verdicts are for the next activity.
    """
    from procinv_cli import findings

    given = {name: value for name, value in options.items() if value}
    with terminal.progress() as progress:
        audit = procinv.audit(dir=workspace, progress=progress, **given)
    if as_json:
        terminal.print_json(audit.to_dict())
    else:
        findings.show_audit(audit, in_full=in_full)
    terminal.warn(*audit.warnings)
    flags.exit_if_found(
        [f"{row.name} ({row.verdict})" for row in audit.rows if row.verdict in fail_on]
    )
