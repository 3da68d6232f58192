"""`procinv demo`"""

from collections.abc import Mapping
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.commands.explore import show_exploration
from procinv_cli.commands.update import show_update
from procinv_cli.outcome import outcome_document

_OPTIONS: dict[str, Any] = {
    "deadline": "30d",
    "by": "cost_centre",
    "learner": "boosting",
    "reader": "stream",
}
_RIGHT_VERDICTS = {"causal": "stable", "noise": "uninformative"}


@flags.command("demo")
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Simulate another log."
)
@flags.workspace
@flags.as_json
def command(seed: int, workspace: str | None, as_json: bool) -> None:
    """Show the whole routine on a simulated log whose true answers are known.

    It needs no file and no network. It analyzes a purchasing process, adds the next week's export,
    and leaves the logs and the pages in the workspace.
    """
    from procinv.reporting.background import size_of
    from procinv.workspace.storage import workspace_path, write_beside
    from procinv_datasets import simulator
    from procinv_datasets.xes import xes_blocks

    folder = workspace_path(workspace)
    with terminal.progress() as progress:
        progress("simulating", 0, None)
        whole = simulator.simulate_purchasing(seed=seed)
        whole = simulator.with_change(simulator.with_slow_services(whole))
        first, later = (simulator.exported(whole, day) for day in simulator.EXPORT_DAYS)
        assert later.end_times is not None and first.exported_at is not None
        recent = later.take((later.end_times > first.exported_at).nonzero()[0])
        log, next_week = (
            write_beside(folder / "demo" / name, b"".join(xes_blocks(export)))
            for name, export in (("simulated-purchasing.xes", first), ("next-week.xes", recent))
        )
        run = procinv.analyze(log, dir=folder, seed=seed, progress=progress, **_OPTIONS)
        update = procinv.update(next_week, dir=folder, progress=progress)
    planted = simulator.PLANTED | simulator.FILLED_IN
    pages = {name: folder / "pages" / f"{name}.html" for name in ("explore", "changes", "worklist")}
    if as_json:
        paths = {f"{name}_page": path for name, path in pages.items()}
        paths |= {"log": log, "later_log": next_week, "page": update.page}
        terminal.print_json(outcome_document(run) | paths | {"planted": planted})
        return
    terminal.say(f"Simulated a purchasing process: {size_of(run.record.data)}.")
    terminal.heading(
        f"1. procinv analyze {log.name} --deadline 30d --by cost_centre --learner boosting"
    )
    terminal.say("The audit's verdicts, beside what the simulator planted:\n")
    _show_truth(planted, {row.name: row.verdict for row in run.report().rows})
    terminal.heading(f"2. procinv update {next_week.name}")
    show_update(update)
    terminal.heading(f"3. procinv explore {log.name}")
    terminal.say("The simulator made the orders for services slow.")
    show_exploration(procinv.explore(first))
    terminal.heading(f"4. procinv changes {log.name}")
    terminal.say(f"The simulator ended '{simulator.ENDED_STEP}' after a quarter of the cases.")
    for change in procinv.changes(first).changes:
        terminal.say(f"Found from {change.when}: {change.summary}")
    terminal.say("\nOpen the brief in a browser. It links to the other pages:")
    terminal.command_line(str(update.page))
    terminal.say("Then try your own log: procinv analyze LOG")


def _show_truth(planted: Mapping[str, Any], verdicts: Mapping[str, str | None]) -> None:
    rows = []
    for name, nature in planted.items():
        right = verdicts[name] == _RIGHT_VERDICTS.get(nature, nature)
        mark = terminal.styled("right", "green") if right else terminal.styled("missed", "red")
        rows.append((name, nature, str(verdicts[name]), mark))
    terminal.table(["Attribute", "Planted as", "Verdict", ""], rows)
