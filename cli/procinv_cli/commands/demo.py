"""`procinv demo`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.outcome import outcome_document, show_outcome

_DEADLINE = "30d"
_RIGHT_VERDICTS = {"causal": "stable", "noise": "uninformative"}


@flags.command("demo")
@click.option(
    "--seed", type=click.IntRange(0), default=0, metavar="N", help="Simulate another log."
)
@flags.workspace
@flags.as_json
def command(seed: int, workspace: str | None, as_json: bool) -> None:
    """Analyze a simulated log whose true answers are known.

    It needs no file and no network. It also shows when the process changed, and a worklist of later
    orders. The logs, of a purchasing process, and the pages are left in the workspace.
    """
    from procinv.reporting.background import size_of
    from procinv.workspace.storage import workspace_path, write_beside
    from procinv_datasets import simulator
    from procinv_datasets.xes import xes_blocks

    def stored(name: str, content: bytes) -> Path:
        return write_beside(workspace_path(workspace) / "demo" / name, content)

    with terminal.progress() as progress:
        progress("simulating", 0, None)
        past, later = (
            simulator.with_filled_in_field(simulator.simulate_purchasing(seed=each))
            for each in (seed, seed + 1)
        )
        past, later = simulator.with_change(past), simulator.later_orders(later)
        log = stored("simulated-purchasing.xes", b"".join(xes_blocks(past)))
        orders = stored("later-orders.xes", b"".join(xes_blocks(later)))
        run = procinv.analyze(log, dir=workspace, reader="stream", seed=seed, progress=progress)
        changes = procinv.changes(past)
        worklist = run.worklist(orders, as_of=simulator.LATER_DAY, deadline=_DEADLINE)
    planted = simulator.PLANTED | simulator.FILLED_IN
    paths = {
        "log": log,
        "later_log": orders,
        "changes_page": stored("changes.html", changes.to_html().encode()),
        "worklist_page": stored("worklist.html", worklist.to_html().encode()),
    }
    if as_json:
        terminal.print_json(outcome_document(run) | paths | {"planted": planted})
        return
    terminal.say(f"Simulated a purchasing process: {size_of(run.record.data)}.")
    terminal.say("The audit's verdicts, beside what the simulator planted:\n")
    _show_truth(planted, {row.name: row.verdict for row in run.report().rows})
    show_outcome(run, as_json=False)
    terminal.say(terminal.styled("Log     ", "bold"), str(log), wrap=False)
    terminal.heading("What changed? (procinv changes LOG)")
    terminal.say(f"The simulator ended '{simulator.ENDED_STEP}' after a quarter of the cases.")
    for change in changes.changes:
        terminal.say(
            f"Found from {change.when}, at {change.cases_before:,} cases: {change.summary}"
        )
    terminal.say(terminal.styled("Page    ", "bold"), str(paths["changes_page"]), wrap=False)
    terminal.heading(f"Which cases need me today? (procinv worklist LOG --deadline {_DEADLINE})")
    terminal.say(f"Among later orders, on {simulator.LATER_DAY}: {worklist.headline}")
    terminal.say(f"In hindsight: {' '.join(worklist.replay_sentences[:1])}")
    terminal.say(terminal.styled("Page    ", "bold"), str(paths["worklist_page"]), wrap=False)
    terminal.say("\nOpen the pages in a browser. Then try your own log: procinv analyze LOG")


def _show_truth(planted: Mapping[str, Any], verdicts: Mapping[str, str | None]) -> None:
    rows = []
    for name, nature in planted.items():
        right = verdicts[name] == _RIGHT_VERDICTS.get(nature, nature)
        mark = terminal.styled("right", "green") if right else terminal.styled("missed", "red")
        rows.append((name, nature, str(verdicts[name]), mark))
    terminal.table(["Attribute", "Planted as", "Verdict", ""], rows)
    terminal.say()
