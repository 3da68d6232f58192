"""A few cases given as plain values, such as a request's JSON, read as a run's file was."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Schema
from procinv.core.names import unprefixed
from procinv.reading.eventlog.assembly import assemble
from procinv.reading.retyping import HEADINGS, without_file
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import TEXT, Cells, text_of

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
    given = [_attributes(case, set()) for case in cases]
    names = {item.name for item in like.attributes}
    on_events = [_attributes(event, names) for event in events]
    on_any_event = {name for values in on_events for name in values}
    per_case = {}
    for name in (item.name for item in like.attributes):
        if name in on_any_event:
            own = zip(on_events, places, strict=True)
            columns[name] = Cells.of_values(
                values.get(name, given[at].get(name)) for values, (at, _) in own
            )
        elif any(name in values for values in given):
            per_case[name] = Cells.of_values(values.get(name) for values in given)
    table = Table(columns, len(events), lambda row: "cases[{}].events[{}]".format(*places[row]))
    ids = pa.array([text_of(case["id"]) for case in cases], TEXT)
    case_ids = Cells(np.array([at for at, _ in places], np.int32), ids)
    log = assemble(RawLog(table, case_ids, per_case), without_file("The request", like))
    return replace(log, schema=replace(like, attributes=log.schema.attributes))


def _attributes(record: Record, known: Collection[str]) -> dict[str, Any]:
    """By the names that a file's columns would get: `event:NAME` where that is `known`."""
    plain = {unprefixed(key)[1]: value for key, value in (record.get("attributes") or {}).items()}
    return {f"event:{name}" if f"event:{name}" in known else name: plain[name] for name in plain}
