"""Cases that come from no file, read as a run's file was: a request's, or a log in memory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.log import PER_CASE, EventLog, Schema
from procinv.core.names import unprefixed
from procinv.core.options.reading import ReadOptions
from procinv.reading.eventlog.assembly import assemble
from procinv.reading.eventlog.lifecycle import COMPLETE
from procinv.reading.formats.frames import cells_of
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import TEXT, Cells, text_of

HEADINGS = {field: f"({field})" for field in ("activity", "lifecycle", "timestamp")}
"""For values that come from no file. XES's own keys will not do: they may be a run's attributes."""

Record = Mapping[str, Any]


def read_records(cases: Sequence[Record], like: Schema) -> EventLog:
    """The log of cases that each have an `id`, `events` and perhaps `attributes`.

    An event has an `activity`, and may have a `timestamp`, a `lifecycle` and `attributes`. Cases
    keep their order, also where ids repeat. A value that does not fit its attribute's kind is
    missing, and named in the log's warnings.
    """
    places = [(at, event) for at, case in enumerate(cases) for event in range(len(case["events"]))]
    if empty := [at for at, case in enumerate(cases) if not case["events"]]:
        raise ProcinvError(f"cases[{empty[0]}] has no events. Give each case at least one.")
    events = [event for case in cases for event in case["events"]]
    columns = {
        heading: Cells.of_values(event.get(field) for event in events)
        for field, heading in HEADINGS.items()
    }
    names = dict.fromkeys(item.name for item in like.attributes)
    on_cases = [_attributes(case, ()) for case in cases]
    on_events = [_attributes(event, names) for event in events]
    merged = [on_cases[at] | values for (at, _), values in zip(places, on_events, strict=True)]
    on_any_event, on_any_case = set().union(*on_events), set().union(*on_cases)
    per_case = {}
    for name in names:
        if name in on_any_event:
            columns[name] = Cells.of_values(values.get(name) for values in merged)
        elif name in on_any_case:
            per_case[name] = Cells.of_values(values.get(name) for values in on_cases)
    table = Table(columns, len(events), lambda row: "cases[{}].events[{}]".format(*places[row]))
    ids = pa.array([text_of(case["id"]) for case in cases], TEXT)
    case_ids = Cells(np.array([at for at, _ in places], np.int32), ids)
    log = assemble(RawLog(table, case_ids, per_case), without_file("The request", like))
    return replace(log, schema=replace(like, attributes=log.schema.attributes))


def _attributes(record: Record, known: Collection[str]) -> dict[str, Any]:
    """By the names that a file's columns would get: `event:NAME` where that is `known`."""
    plain = {unprefixed(key)[1]: value for key, value in (record.get("attributes") or {}).items()}
    return {f"event:{name}" if f"event:{name}" in known else name: plain[name] for name in plain}


def retyped(log: EventLog, like: Schema) -> EventLog:
    same_labels = log.schema.lifecycle_joined == like.lifecycle_joined
    if same_labels and set(log.attributes) <= set(like.attributes):
        return replace(log, schema=like)
    events = _label_columns(log)
    if log.times is not None:
        events[HEADINGS["timestamp"]] = Cells.of_times(log.times)
    cases = {}
    for item in log.attributes:
        if item.level == "case" and item.name not in log.known_from:
            cases[item.name] = cells_of(log.values(item))
        else:
            events[item.name] = cells_of(log.visible(item))
    ids = Cells(log.case_of_event.astype(np.int32), pa.array(log.case_ids, TEXT))
    table = Table(events, log.event_count, lambda row: f"case '{ids.text(row)}'")
    reading = without_file(log.source, like)
    reading.options = ReadOptions(keep_order=True)
    dated = frozenset(item.name for item in log.attributes if item.dated)
    result = assemble(RawLog(table, ids, cases, dated=dated), reading)
    if result.case_count == log.case_count:
        result = replace(result, **{name: getattr(log, name) for name in PER_CASE})
    return replace(
        result,
        schema=replace(like, attributes=result.schema.attributes),
        exported_at=log.exported_at,
        step_starts=log.step_starts if result.event_count == log.event_count else None,
        changes=log.changes,
        notes=log.notes,
        warnings=tuple(dict.fromkeys(log.warnings + result.warnings)),
    )


def without_file(source: str, like: Schema) -> Reading:
    """A reading of values under `HEADINGS`, to which no file's columns or tables apply."""
    told, settled = (
        replace(options, case=None, activity=None, timestamp=None, case_table=None)
        for options in (like.options, like.guesses.options)
    )
    settled = replace(settled, activity=HEADINGS["activity"], timestamp=HEADINGS["timestamp"])
    guesses = replace(like.guesses, options=settled, lifecycle_column=None, newest_first=False)
    return Reading(source, ReadOptions(), replace(like, options=told, guesses=guesses))


def _label_columns(log: EventLog) -> dict[str, Cells]:
    labels = [str(label) for label in log.activities.categories]
    if log.schema.lifecycle_joined:
        pairs = [label.rpartition("+")[::2] if "+" in label else (label, "") for label in labels]
    else:
        known = log.schema.guesses
        usual = COMPLETE if known.lifecycle_column else ""
        pairs = [(label, known.transitions.get(label, usual)) for label in labels]
    parts = (Cells.of_values(part).take(log.activities.codes) for part in zip(*pairs, strict=True))
    return {HEADINGS["activity"]: next(parts), HEADINGS["lifecycle"]: next(parts)}
