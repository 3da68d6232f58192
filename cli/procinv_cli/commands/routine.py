"""The weekly routine, and the commands that need no workspace."""

from pathlib import Path
from typing import Any

import click

import procinv
from procinv.core.calls import Call
from procinv.core.options.training import Retrain
from procinv.core.progress import Progress
from procinv.reporting.figures import Label
from procinv_cli import flags, terminal
from procinv_cli.frame import command
from procinv_cli.results import present, show_page, show_update

_DEMO: dict[str, Any] = {"deadline": "30d", "by": "cost_centre", "learner": "boosting"}
_RETRAIN = "auto trains again if a new model is better on the same cases.  [default: auto]"
_RIGHT_VERDICTS = {"causal": "stable", "noise": "uninformative"}


@command
@click.argument("log")
@flags.reading()
@flags.preparing()
@flags.training(without="--seed --refit")
@flags.earlier
@flags.name
@flags.overwrite
def analyze(log: str, dir: str | None, **options: Any) -> None:
    """From a log to its forecasts, the attributes to distrust, and a brief.

    It runs prepare, audit, train --refit and report, and takes their options. The brief is one
    page to send to a manager; `update` renews it.
    """
    from procinv.runs.folders import BRIEF_FILE
    from procinv.workspace.storage import workspace_path
    from procinv_cli.findings import show_source, show_training

    run = procinv.analyze(log, dir=dir, **options)
    data = run.record.data
    show_source(data)
    terminal.aside(*data.notes)
    terminal.say(f"{data.split}\n")
    show_training(run, brief=workspace_path(dir) / BRIEF_FILE if data.kind == "log" else None)


@command
@click.argument("log")
@flags.run
@click.option("--retrain", **flags.choice(Retrain, _RETRAIN))
@flags.fail_on("changed", "accuracy", "new-activities")
@flags.output("--html", "Also write the brief here, as one file to send.")
@flags.allow_missing
@flags.reading()
def update(log: str, fail_on: list[str], **options: Any) -> None:
    """Add this week's export, and renew the brief.

    LOG is a whole export, or only the recent events. It is read as the first one was. The last
    forecasts are held against it, the monitor is checked, and the run is trained again if due.
    """
    found = procinv.update(log, **options)
    terminal.warn(*found.warnings)
    show_update(found)
    terminal.document(found)
    flags.exit_if_found([alarm for alarm in found.alarms if alarm in fail_on])


@command
@click.argument("log")
@flags.output("--html", "Write a page with the process map.")
@flags.reading()
@flags.preparing()
def explore(log: str, html: Path | None, dir: str | None, **options: Any) -> None:
    """Show the process, where its time goes, and which cases are slow.

    It needs no workspace and no training.
    """
    show_page(present(procinv.explore(log, **options), html), most=6)


@command
@click.argument("log")
@flags.output("--html", "Write a page with a timeline.")
@flags.fail_on("changed")
@flags.reading()
def changes(
    log: str, html: Path | None, fail_on: list[str], dir: str | None, **options: Any
) -> None:
    """Tell when the process changed, and how.

    It compares which steps the cases contain and how long those take. It needs no workspace and
    no training.
    """
    show_page(found := present(procinv.changes(log, **options), html), most=5)
    flags.exit_if_found(fail_on[:1] if found.changes else ())


@command
@flags.flag("--seed", "N", "Simulate another log.", type=click.IntRange(0), default=0)
def demo(seed: int, dir: str | None, progress: Progress) -> None:
    """Show the whole routine on a simulated log whose true answers are known.

    It needs no file and no network. It analyzes a purchasing process, adds the next week's export,
    and leaves the logs and the pages in the workspace.
    """
    from procinv.reporting.background import size_of
    from procinv.workspace.storage import workspace_path, write_beside
    from procinv_cli.findings import training_document
    from procinv_datasets import simulator
    from procinv_datasets.xes import xes_blocks

    folder = workspace_path(dir)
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
    run = procinv.analyze(log, dir=folder, seed=seed, reader="stream", progress=progress, **_DEMO)
    update = procinv.update(next_week, dir=folder, progress=progress)
    planted, report = simulator.PLANTED | simulator.FILLED_IN, run.report()

    terminal.say(f"Simulated a purchasing process: {size_of(run.record.data)}.")
    terminal.heading(f"1. {Call('analyze', (log.name,), _DEMO).shell()}")
    terminal.say("The audit's verdicts, beside what the simulator planted:\n")
    verdicts, rows = {row.name: str(row.verdict) for row in report.rows}, []
    for name, nature in planted.items():
        right = verdicts[name] == _RIGHT_VERDICTS.get(nature, nature)
        mark = Label("right", "good") if right else Label("missed", "bad")
        rows.append((name, nature, verdicts[name], mark))
    terminal.table(["Attribute", "Planted as", "Verdict", ""], rows)
    terminal.heading(f"2. procinv update {next_week.name}")
    show_update(update)
    terminal.heading("3. Where the time goes, as `procinv explore` shows it")
    terminal.say("The simulator made the orders for services slow.")
    show_page(update.brief.explore, most=6)
    terminal.heading("4. What changed, as `procinv changes` shows it")
    terminal.say(f"The simulator ended '{simulator.ENDED_STEP}' after a quarter of the cases.")
    for change in update.brief.changes.changes:
        terminal.say(f"Found from {change.when}: {change.summary}")
    terminal.say("\nOpen the brief in a browser. It links to the other pages:")
    terminal.command_line(str(update.page))
    terminal.say("Then try your own log: procinv analyze LOG")
    pages = ("explore", "changes", "worklist")
    paths = {f"{name}_page": folder / "pages" / f"{name}.html" for name in pages}
    paths |= {"log": log, "later_log": next_week, "page": update.page}
    terminal.document(training_document(run, report) | paths | {"planted": planted})
