"""What the monitor found, on the terminal."""

from procinv.core.wording import counted, quoted
from procinv.reporting.figures import percent
from procinv.reporting.monitoring import Monitoring
from procinv.runs.summary import UNITS
from procinv_cli import terminal
from procinv_cli.scores import show_forecasts

_STYLES = {"changed": "bold red", "holds": "green", "inconclusive": "yellow"}


def show_monitoring(found: Monitoring) -> None:
    checks, unit = found.checks, UNITS[found.record.data.kind]
    size = counted(checks.cases, unit)
    if checks.open_cases and unit == "case":
        size += f", of which {checks.open_cases:,} are still open and not scored as ended"
    terminal.say(f"Run {found.name} against {checks.source}: {size}.")
    terminal.say(found.accuracy_sentence)
    if sentence := found.new_activities_sentence:
        terminal.say(sentence)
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
        if check.new_values and check.status != "slight":
            terminal.aside(
                f"{percent(check.new_value_share)} of the values of '{check.name}' were new or "
                f"rare in training, such as {quoted(check.new_values[:3])}."
            )
    show_forecasts(found.record, checks.evaluation)
    terminal.heading(found.headline)
    if found.advice:
        terminal.say(found.advice)
