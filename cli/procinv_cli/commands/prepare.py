"""`procinv prepare`"""

import shlex
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv_cli import flags, terminal
from procinv_cli.guesses import show_other_guesses, show_roles

if TYPE_CHECKING:
    from procinv.core.log import Attribute
    from procinv.preparation.prepared import Prepared

_MOST_NAMES = 20


@flags.command("prepare")
@click.argument("log", required=False)
@flags.reading()
@flags.preparing()
@flags.workspace
@flags.as_json
def command(log: str | None, workspace: str | None, as_json: bool, **options: Any) -> None:
    """Read a log, split it by case, and store it.

    The data replace any that were prepared in the workspace before. Trained runs are kept.
    Without LOG, the stored data are prepared again, with their options but for those given.
    """
    from procinv.reporting.documents import data_document
    from procinv.workspace.data import data_folder
    from procinv.workspace.storage import workspace_path

    with terminal.progress() as progress:
        prepared = procinv.prepare(log, dir=workspace, progress=progress, **options)
    folder = data_folder(workspace_path(workspace))
    if as_json:
        attributes = prepared.examples.log.attributes
        more = {"attributes": attributes, "options": prepared.options, "path": folder}
        terminal.print_json(data_document(prepared.summary) | more)
    else:
        _show(prepared)
        terminal.say()
        terminal.say(f"Stored in {folder}. Next:", wrap=False)
        where = f" --dir {shlex.quote(workspace)}" if workspace else ""
        terminal.command_line(f"procinv train{where}")
    terminal.warn(*prepared.summary.warnings)


def _show(prepared: "Prepared") -> None:
    from procinv.reporting.background import size_of

    data, attributes = prepared.summary, prepared.examples.log.attributes
    terminal.say("Read ", terminal.styled(data.source, "bold"), f": {size_of(data)}.")
    show_roles(data.notes)
    terminal.say()
    facts: list[tuple[terminal.Cell, terminal.Cell]] = []
    if data.first_time and data.last_time:
        facts.append(("Period", f"{data.first_time[:10]} to {data.last_time[:10]}"))
    sizes = (
        f"{data.train_cases:,} training, {data.validation_cases:,} validation, "
        f"{data.test_cases:,} held out"
    )
    facts += [("Split", sizes), ("", data.split)]
    for level in ("case", "event") if data.kind == "log" else ("case",):
        names = _by_kind([item for item in attributes if item.level == level])
        facts.append((f"{level.title()} attributes" if data.kind == "log" else "Attributes", names))
    terminal.facts(facts)
    show_other_guesses(data.notes, "Found and guessed")


def _by_kind(attributes: "list[Attribute]") -> str:
    from procinv.core.wording import listed

    names = defaultdict(list)
    for attribute in attributes:
        names[attribute.kind].append(attribute.name)
    lines = [f"{kind}: {listed(names[kind], _MOST_NAMES)}" for kind in sorted(names)]
    return "\n".join(lines) or "none"
