"""Documents of earlier formats, converted as they are opened. No other module knows of them.

A step changes a decoded JSON document in place, from the format before it to its own.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from procinv.core.names import simplified
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions

if TYPE_CHECKING:
    from procinv.core.examples import Examples

FORMAT_VERSION = 3

Json = dict[str, Any]
_DATA, _RUN, _MODEL = "procinv-data.json", "run.json", "model.json"
_FORMER_NAMES = {"leakage.json": "hindsight.json"}
_START_HEADING = "(event|activity)?(start|started|begin)(timestamp|datetime|time|date|ts|at|on)?"


def stored_at(path: Path) -> Path:
    """`path`, or if that is missing, the same document under the name that it had before."""
    former = path.with_name(_FORMER_NAMES.get(path.name, path.name))
    return path if path.exists() else former


def migrate(file_name: str, document: Json) -> Json:
    """The document in today's format. One that lacks what its format had raises KeyError."""
    for version, file_names, step in _STEPS:
        if document["format_version"] < version and file_name in file_names:
            step(document)
    return document


def migrate_examples(examples: "Examples", options: PrepareOptions) -> "Examples":
    """Format 1 did not store the export's date. Format 2 did not store the columns of
    `--open-when`, only which cases they left open."""
    from procinv.preparation.open_cases import end_of_export  # late: `--help` needs no pandas

    log = replace(examples.log, exported_at=end_of_export(examples.log))
    if not options.open_when.keys() <= {*log.field_names}:
        log = replace(log, stated_open=examples.open_cases)
    return replace(examples, log=log)


def migrate_arrays(arrays: dict[str, Any]) -> dict[str, Any]:
    """In format 1, those of the one target had no prefix."""
    if any(name.startswith("target0.") for name in arrays):
        return arrays
    return arrays | {f"target0.{name}": array for name, array in arrays.items()}


def _nest_guesses(document: Json) -> None:
    """They were one flat table, with keys such as `separator` and `decimal:amount`."""
    flat = document["schema"].pop("guessed")

    def under(prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): flat[key] for key in flat if key.startswith(prefix)}

    document["schema"]["guesses"] = {
        "options": msgspec.to_builtins(msgspec.convert(flat, ReadOptions, strict=False)),
        "date_order": flat.get("date_order"),
        "date_orders": under("date_order:"),
        "decimal_marks": under("decimal:"),
        "utc_offsets": under("zone:"),
        "clock_counts_steps": "time_unit" in flat,
        "lifecycle_column": flat.get("transition"),
        "transitions": under("transition:"),
        "complete_by_default": "missing_transition" in flat,
        "class_names": under("class:"),
        "window_shape": flat.get("window_shape"),
        "first_rules": True,
    }


def _complete_the_plan(document: Json) -> None:
    """Format 1 left unsaid what it took for granted, or found anew in each file."""
    guesses = document["schema"]["guesses"]
    if not guesses.pop("first_rules", False):
        return
    guesses["repairs"] = ["completions"] if guesses["complete_by_default"] else []
    settled = guesses["options"]
    settled["encoding"] = settled.get("encoding") or "cp1252"
    guesses["clock_digits"] = dict.fromkeys((settled.get("timestamp") or "").split(",")[1:], 6)
    dates = [item["name"] for item in document["schema"]["attributes"] if item["kind"] == "date"]
    starts = (name for name in dates if re.fullmatch(_START_HEADING, simplified(name)))
    settled["start_timestamp"] = next(starts, None)


def _endings_as_rules(document: Json) -> None:
    """In format 1, and in later runs on its data, they went by the last activity or the last two.

    Of two rules the later holds. Format 2 had another name for the timeout.
    """
    endings = document["data" if "data" in document else "summary"]["endings"]
    if alone := endings.get("after_activity"):
        pairs = endings.get("after_pair", {})
        endings["by_history"] = {
            last: [
                {"seen": [], "unseen": [], "previous": previous, "patience": seconds}
                for previous, seconds in [(None, alone.get(last)), *pairs.get(last, {}).items()]
            ]
            for last in alone | pairs
        }
    for rules in endings.get("by_history", {}).values():
        for rule in rules:
            rule["inactivity_timeout"] = rule.pop("patience")


def _list_the_one_export(data: Json) -> None:
    summary = data["summary"]
    export = {key: summary[key] for key in ("source", "cases", "events")}
    data["exports"] = [export | {"as_of": data.get("exported_at") or summary["last_time"]}]


def _list_the_one_target(model: Json) -> None:
    """The next activity had its head among the model's fields."""
    head = {"names": model["encoder"]["labels"], "temperature": model["temperature"]}
    model["targets"] = [{"head": head, "learner": "lstm"}]


def _name_the_learner(run: Json) -> None:
    """There was only the network. Where its training cases ended is known only after a refit."""
    run["options"]["learner"] = "lstm"
    run["learned_until"] = run["data"]["last_time"] if run["options"]["refit"] else None


def _one_record_a_target(run: Json) -> None:
    """The next activity's findings stood among the run's fields, and the others' in two tables.

    Nor were the forecasts of a case made to agree with each other.
    """
    fields = ("relies_on", "audit", "training_audit", "reliance", "effect_strengths")
    run["reconciled"] = False
    run["targets"] = {"next-activity": {name: run.pop(name) for name in fields if name in run}}
    for name, relies_on in run.pop("target_relies_on", {}).items():
        run["targets"][name] = {"relies_on": relies_on}
    for name, audit in run.pop("target_audits", {}).items():
        run["targets"][name]["audit" if audit["scope"] == "all" else "training_audit"] = audit


_STEPS: list[tuple[int, list[str], Callable[[Json], None]]] = [
    (2, [_DATA, _RUN], _nest_guesses),
    (2, [_MODEL], _list_the_one_target),
    (2, [_RUN], _name_the_learner),
    (3, [_DATA, _RUN], _endings_as_rules),
    (3, [_DATA, _RUN], _complete_the_plan),
    (3, [_DATA], _list_the_one_export),
    (3, [_RUN], _one_record_a_target),
]
"""In order: the format that a step leads to, and the documents that it applies to."""
