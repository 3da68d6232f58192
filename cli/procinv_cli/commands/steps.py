"""The steps of an analysis, one by one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv.core.calls import Call
from procinv.core.progress import Progress
from procinv.core.registry import TARGETS
from procinv.core.wording import listed
from procinv_cli import flags, terminal
from procinv_cli.commands.inspect import show_other_guesses, show_roles
from procinv_cli.frame import command
from procinv_cli.results import present, write

if TYPE_CHECKING:
    from procinv.run import Run

_MOST_NAMES, _MOST_NOTES = 20, 3
_DEFINITIONS: dict[str, Any] = {"multiple": True, "callback": flags.definitions}


@command
@click.argument("log", required=False)
@flags.reading()
@flags.preparing()
def prepare(log: str | None, dir: str | None, **options: Any) -> None:
    """Read a log, split it by case, and store it.

    The data replace any that were prepared in the workspace before. Trained runs are kept.
    Without LOG, the stored data are prepared again, with their options but for those given.
    """
    from procinv.reporting.background import parts_of, period_of
    from procinv.reporting.documents import data_document
    from procinv.workspace.data import data_folder
    from procinv.workspace.storage import workspace_path
    from procinv_cli.findings import show_source

    prepared = procinv.prepare(log, dir=dir, **options)
    data, attributes = prepared.summary, prepared.examples.log.attributes
    show_source(data)
    show_roles(data.notes)
    terminal.say()
    facts = {"Period": period_of(data.first_time, data.last_time)}
    facts["Split"] = f"{parts_of(data)}\n{data.split}"
    for level in ("case", "event") if data.kind == "log" else ("case",):
        names: dict[str, list[str]] = {}
        for attribute in (each for each in attributes if each.level == level):
            names.setdefault(attribute.kind, []).append(attribute.name)
        lines = [f"{kind}: {listed(names[kind], _MOST_NAMES)}" for kind in sorted(names)]
        label = f"{level.title()} attributes" if data.kind == "log" else "Attributes"
        facts[label] = "\n".join(lines) or "none"
    terminal.facts((label, text) for label, text in facts.items() if text)
    show_other_guesses(data.notes, "Found and guessed")
    folder = data_folder(workspace_path(dir))
    terminal.say(f"\nStored in {folder}. Next:", wrap=False)
    terminal.command_line(Call("train", options={"dir": dir or None}).shell())
    more = {"attributes": attributes, "options": prepared.options, "path": folder}
    terminal.document(data_document(data) | more)
    terminal.warn(*data.warnings)


@command
@flags.earlier
@flags.flag("--target", None, "Judge for this forecast.", type=click.Choice(list(TARGETS)))
@flags.flag(
    "--outcome",
    "NAME=PATTERN",
    "Judge for whether an activity that matches PATTERN is still to come.",
    **_DEFINITIONS,
)
@flags.flag(
    "--outcome-if",
    "NAME=ATTR==VALUE",
    "Judge for whether this will hold of the attribute's last value.",
    **_DEFINITIONS,
)
@flags.fail_on("spurious", "leak", "identifier", "uninformative", "inconclusive")
@click.option("--all", "in_full", is_flag=True, help="Give the reason for every attribute.")
def audit(fail_on: list[str], in_full: bool, **options: Any) -> None:
    """Give each attribute a verdict, with its evidence.

    It works on the prepared data and needs no trained model. The result is kept and reused.
    Without a target or an outcome, the verdicts are for the next activity.
    """
    from procinv_cli.findings import MOST_ROWS, show_findings

    found = procinv.audit(**options)
    terminal.aside(*found.notes[: None if in_full else _MOST_NOTES])
    show_findings(found, in_full=in_full or len(found.rows) <= MOST_ROWS)
    terminal.document(found)
    terminal.warn(*found.warnings)
    failed = [f"{row.name} ({row.verdict})" for row in found.rows if row.verdict in fail_on]
    flags.exit_if_found(failed)


@command
@flags.training()
@flags.flag("--like", "RUN", "That run's options, but for those given now.")
@flags.name
@flags.overwrite
@click.option("--no-report", is_flag=True, help="Train and score only.")
def train(no_report: bool, **options: Any) -> None:
    """Train a model on the prepared data, and score it.

    It ends with how each forecast did on running cases and which attributes to trust, and writes
    report.html in the run's folder.
    """
    from procinv_cli.findings import show_training

    show_training(procinv.train(report=not no_report, **options), with_report=not no_report)


@command
@click.argument("log", required=False)
@flags.run
@flags.allow_missing
@flags.reading()
def evaluate(log: str | None, run: "Run", **options: Any) -> None:
    """Score a run on the held-out cases, or on another log."""
    from procinv_cli.findings import show_scores

    evaluation, record = run.evaluate(log, **options), run.record
    terminal.say(f"Run {run.name}, trained on {record.data.source}.")
    show_scores(record, evaluation, in_full=True)
    head = {"run": run.name, "refit": record.refitted}
    terminal.document(head | vars(evaluation) | {"running": None if log else record.running})
    if log and Path(log).name == record.data.source:
        terminal.warn(
            "The run was trained on a file of this name. Cases that it learned from flatter the "
            "scores; without LOG you get those of the held-out cases."
        )


@command
@flags.run
@flags.flag("--origins", "N", "Earlier days.  [default: 6]", type=int)
@flags.flag(
    "--horizon",
    "TIME",
    "How far ahead to judge.  [default: 14d, unless cases are far slower or the log shorter]",
)
@flags.output("--html", "Write a page with a chart.")
@flags.grid(without="--seeds")
def backtest(run: "Run", html: Path | None, **options: Any) -> None:
    """Train as of earlier days, and score the cases that were running then.

    Each day gets a run of its own, with this run's options, from what the prepared log held by
    then. Each forecast is judged against the best plain rule.
    """
    from procinv_cli.findings import show_qualities

    found = present(run.backtest(**options), html)
    show_qualities(f"Backtest with the options of the run {run.name}", found.qualities, found.basis)
    terminal.tables(found.tables())


@command
@flags.run
@flags.output("--html", "Write the report as one self-contained page.")
@flags.output("--csv", "Write the table of attributes; as Parquet if FILE ends so.")
@click.option("--all", "in_full", is_flag=True, help="Show every attribute, however many.")
def report(
    run: "Run", html: Path | None, csv: Path | None, in_full: bool, progress: Progress
) -> None:
    """Show a run's findings, the costliest first, or write them to a file."""
    from procinv.runs.folders import REPORT_FILE
    from procinv_cli.findings import show_report

    found = run.report(progress=progress)
    write(csv, found.attributes)
    present(found, html)
    terminal.say(f"Run {run.name}, trained on {found.data.source}.")
    show_report(found, in_full=in_full)
    if not html and (page := run.path / REPORT_FILE).exists():
        terminal.say("\nWith charts: ", str(page), wrap=False)
