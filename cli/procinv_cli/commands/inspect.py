"""`procinv inspect`: how a file is read."""

from collections.abc import Sequence
from typing import Any

import click

from procinv.core.notices import Notice
from procinv.core.options.building import build_options
from procinv.core.options.reading import ReadOptions
from procinv.core.progress import Progress
from procinv.core.wording import quoted
from procinv_cli import flags, terminal
from procinv_cli.frame import command

_MOST_ROWS = 20
_LONGEST_VALUE = 24
_LONGEST_VARIANT = 12


@command
@click.argument("log")
@click.option("--cases", is_flag=True, help="Also list every case.")
@flags.reading()
def inspect(log: str, cases: bool, dir: str | None, progress: Progress, **options: Any) -> None:
    """Show how a file is read, without writing anything.

    Gives its size, period, activities, variants and attributes, and every guess made in reading
    it, with the option that corrects the guess.
    """
    from procinv.reading.overview import examples_overview
    from procinv.reading.source import read_examples

    examples = read_examples(log, build_options(ReadOptions, options), progress=progress)
    found = examples_overview(examples, cases=cases)
    _show(found)
    terminal.document(found)
    terminal.warn(*found["warnings"])


def _show(found: dict[str, Any]) -> None:
    terminal.facts(_facts(found))
    show_roles(found["notes"])
    if found["kind"] == "log":
        _show_counts("Activity", "Events", found["activity_counts"])
        _show_variants(found)
    else:
        _show_counts("Label", "Cases", found["label_counts"])
    _show_attributes(found)
    show_other_guesses(found["notes"], "How it was read, and the options that change it")
    if "traces" in found and not terminal.wants_json():
        terminal.heading("Cases")
        for trace in found["traces"]:
            attributes = trace["attributes"].items()
            values = ", ".join(f"{name} = {_value(value)}" for name, value in attributes)
            steps = trace.get("label") or " > ".join(trace["activities"])
            terminal.say(
                terminal.styled(trace["id"], "bold"), f": {steps}", values and f" ({values})"
            )


def _roles(notes: Sequence[str]) -> list[Notice]:
    return [note for note in notes if isinstance(note, Notice) and note.kind == "role"]


def show_roles(notes: Sequence[str]) -> None:
    rows = []
    for role in (note.figures for note in _roles(notes)):
        column = f"--{role['title'].lower()}", quoted(role["columns"])
        rows.append((*column, ", ".join(role["values"]), role["reason"].strip()))
    if rows:
        terminal.say()
        terminal.table(["Role", "Column", "Such as", "Why"], rows)


def show_other_guesses(notes: Sequence[str], heading: str) -> None:
    roles = _roles(notes)
    if others := [note for note in notes if note not in roles]:
        terminal.heading(heading)
        for note in others:
            terminal.item("•", note)


def _facts(found: dict[str, Any]) -> list[tuple[str, str]]:
    facts = [("File", found["source"]), ("Cases", f"{found['cases']:,}")]
    if found["kind"] == "log":
        lengths = "{min:,} to {max:,} a case, median {median:,g}".format(**found["case_length"])
        facts += [
            ("Events", f"{found['events']:,} ({lengths})"),
            ("Activities", f"{len(found['activities']):,}"),
            ("Variants", f"{found['variants']:,}"),
        ]
    if found["first_time"]:
        first, last = (found[end][:16].replace("T", " ") for end in ("first_time", "last_time"))
        facts.append(("Period", f"{first} to {last} UTC"))
    return facts


def _show_counts(what: str, unit: str, counts: dict[str, int]) -> None:
    total, shown = sum(counts.values()), list(counts.items())[:_MOST_ROWS]
    terminal.say()
    rows = [(name, f"{count:,}", f"{count / total:.1%}") for name, count in shown]
    terminal.table([what, unit, "Share"], rows)
    if len(counts) > len(shown):
        terminal.aside(f"and {len(counts) - len(shown):,} rarer ones; --json lists them all")


def _show_variants(found: dict[str, Any]) -> None:
    rows = []
    for variant in found["top_variants"]:
        steps, count = variant["activities"], variant["cases"]
        rest = f" > {len(steps) - _LONGEST_VARIANT} more" if len(steps) > _LONGEST_VARIANT else ""
        path = " > ".join(steps[:_LONGEST_VARIANT]) + rest
        rows.append((path, f"{count:,}", f"{count / found['cases']:.1%}"))
    terminal.say()
    terminal.table(["Commonest variants", "Cases", "Share"], rows)


def _show_attributes(found: dict[str, Any]) -> None:
    terminal.say()
    if not found["attributes"]:
        terminal.say("There are no attributes.")
        return
    rows = [
        (
            item["name"],
            item["level"] + ("*" if item["recorded_late"] else ""),
            item["kind"],
            f"{item['distinct']:,}",
            _share(item["missing"] / found[item["level"] + "s"]) if item["missing"] else "",
            _values(item),
        )
        for item in found["attributes"]
    ]
    columns = ["Attribute", "Level", "Kind", "Distinct", "Missing", "Values"]
    terminal.table(columns, rows)
    if any(item["recorded_late"] for item in found["attributes"]):
        terminal.aside("* Recorded after the first event in some cases, and hidden until then.")


def _share(share: float) -> str:
    """A few values are neither all nor none."""
    return "<0.1%" if share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


def _values(item: dict[str, Any]) -> str:
    if item["range"]:
        ends = (end[:10] if item["kind"] == "date" else _value(end) for end in item["range"])
        return " to ".join(dict.fromkeys(ends))
    more = ", …" if item["distinct"] > len(item["commonest"]) else ""
    return ", ".join(map(_value, item["commonest"])) + more


def _value(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:,.10g}" if abs(value) < 1 else f"{round(value, 2):,.15g}"
    text = " ".join(str(value).split())
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
