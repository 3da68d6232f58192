"""`procinv monitor`"""

from pathlib import Path
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal


@flags.command("monitor")
@click.argument("log")
@flags.run
@click.option("--since", metavar="DATE", help="Only the cases that start on or after this date.")
@flags.fail_on("changed", "accuracy", "new-activities")
@flags.output("--html", "FILE", "Write the findings as a page.")
@flags.allow_missing
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str,
    run_name: str | None,
    fail_on: set[str],
    html: Path | None,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Hold a run against newer cases.

    It compares accuracy now with accuracy then, lists new activities and values, and tests whether
    each attribute that the run relies on still has the effect that the run learned.
    """
    from procinv.workspace.storage import write_file
    from procinv_cli.monitoring import show_monitoring

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        found = run.monitor(log, progress=progress, **options)
    terminal.warn(*found.checks.warnings)
    if html:
        write_file(html, found.to_html())
        terminal.note(f"Wrote {html}")
    if as_json:
        terminal.print_json(found.to_dict())
    else:
        show_monitoring(found)
    raised = {
        "changed": found.changed,
        "accuracy": found.checks.accuracy_fell,
        "new-activities": found.new_activities,
    }
    flags.exit_if_found([finding for finding in raised if finding in fail_on and raised[finding]])
