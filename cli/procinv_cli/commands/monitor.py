"""`procinv monitor`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.reporting.monitoring import Monitoring

_STYLES = {"changed": "bold red", "holds": "green", "inconclusive": "yellow"}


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
    from procinv.storage import write_file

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
        _show(found)
    raised = {
        "changed": found.changed,
        "accuracy": found.checks.accuracy_fell,
        "new-activities": found.new_activities,
    }
    if failed := [finding for finding in raised if finding in fail_on and raised[finding]]:
        terminal.note(f"Found what --fail-on names: {', '.join(failed)}.")
        sys.exit(flags.EXIT_FINDING)


def _show(found: "Monitoring") -> None:
    from procinv.reporting.figures import percent
    from procinv.runs.summary import UNITS
    from procinv.wording import counted, quoted

    checks, unit = found.checks, UNITS[found.record.data.kind]
    size = counted(checks.cases, unit)
    if checks.open_cases and unit == "case":
        size += f", of which {checks.open_cases:,} are still open and not scored as ended"
    terminal.say(f"Run {found.name} against {checks.source}: {size}.")
    terminal.say(found.accuracy_sentence)
    if found.new_activities:
        what = "activities" if unit == "case" else "labels"
        terminal.say(f"New {what}, which the run cannot predict: {quoted(found.new_activities)}.")
    if rows := [
        (check.name, terminal.styled(check.status, _STYLES[check.status]), check.reason)
        for check in checks.attributes
        if check.status != "slight"
    ]:
        terminal.say()
        terminal.table(["Attribute", "Effect", "Reason"], rows)
    if slight := [check.name for check in checks.attributes if check.status == "slight"]:
        terminal.aside(f"Too slight an effect to matter: {quoted(slight)}.")
    for check in checks.attributes:
        if check.new_values:
            terminal.aside(
                f"{percent(check.new_value_share)} of the values of '{check.name}' were new or "
                f"rare in training, such as {quoted(check.new_values[:3])}."
            )
    terminal.heading(found.headline)
    if found.advice:
        terminal.say(found.advice)
