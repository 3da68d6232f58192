"""`procinv monitor`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv.core.wording import quoted
from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv.reporting.monitoring import Monitoring

_STYLES = {"changed": "bold red", "worse": "bold red", "holds": "green", "inconclusive": "yellow"}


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

    It tells whether each forecast is as good as it was, whether each attribute that they rely on
    has broken or changed its effect, and which activities are new.
    """
    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        found = run.monitor(log, progress=progress, **options)
    terminal.warn(*found.checks.warnings)
    terminal.deliver(found, html, as_json, _show)
    flags.exit_if_found([alarm for alarm in found.alarms if alarm in fail_on])


def _show(found: "Monitoring") -> None:
    from procinv.reporting.monitoring import STATUS_WORDS

    checks = found.checks
    terminal.say(f"Run {found.name} against {checks.source}: {found.scope}.")
    for title, words, shown in (
        ("Forecast", STATUS_WORDS, checks.forecasts),
        ("Attribute", {}, [check for check in checks.attributes if check.status != "slight"]),
    ):
        if rows := [
            (c.name, terminal.styled(words.get(c.status, c.status), _STYLES[c.status]), c.reason)
            for c in shown
        ]:
            terminal.say()
            terminal.table([title, "Status", "Reason"], rows)
    if slight := [check.name for check in checks.attributes if check.status == "slight"]:
        terminal.aside(f"Too slight an effect to matter: {quoted(slight)}.")
    terminal.heading(found.headline)
    for advice in found.advice:
        terminal.say(advice)
