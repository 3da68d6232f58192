"""A log that was read by itself, read again as a run's file was."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from procinv.core.log import PER_CASE, EventLog, Schema
from procinv.core.options.reading import ReadOptions
from procinv.reading.eventlog.assembly import assemble
from procinv.reading.eventlog.lifecycle import COMPLETE
from procinv.reading.formats.frames import cells_of
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import TEXT, Cells

HEADINGS = {field: f"({field})" for field in ("activity", "lifecycle", "timestamp")}
"""For values that come from no file. XES's own keys will not do: they may be a run's attributes."""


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
    same_cases = result.case_count == log.case_count
    per_case: dict[str, Any] = {
        name: getattr(log, name) if same_cases else None for name in PER_CASE
    }
    return replace(
        result,
        schema=replace(like, attributes=result.schema.attributes),
        exported_at=log.exported_at,
        step_starts=log.step_starts if result.event_count == log.event_count else None,
        **per_case,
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
    rows = log.activities.codes.astype(np.int64)
    activities, transitions = (
        Cells.of_values(texts).take(rows) for texts in zip(*pairs, strict=True)
    )
    return {HEADINGS["activity"]: activities, HEADINGS["lifecycle"]: transitions}
