"""A few cases given as plain values, such as a request's JSON, read as a run's file was."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from procinv.errors import ProcinvError
from procinv.log import EventLog, Schema
from procinv.read.assembly import assemble
from procinv.read.cells import TEXT, Cells, text_of
from procinv.read.raw import RawLog, Table
from procinv.read.retyping import already_read

_FIELDS = {
    "activity": "concept:name",
    "lifecycle": "lifecycle:transition",
    "timestamp": "time:timestamp",
}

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
        for field, heading in _FIELDS.items()
    }
    columns = _attribute_columns(events, like) | columns
    table = Table(columns, len(events), lambda row: "cases[{}].events[{}]".format(*places[row]))
    ids = pa.array([text_of(case["id"]) for case in cases], TEXT)
    case_ids = Cells(np.array([at for at, _ in places], np.int32), ids)
    reading = already_read("The request", like, like.options.keep_order)
    told = like.options
    reading.options = replace(reading.options, timezone=told.timezone)
    log = assemble(RawLog(table, case_ids, _attribute_columns(cases, like)), reading)
    return replace(log, schema=like)


def _attribute_columns(records: Iterable[Record], like: Schema) -> dict[str, Cells]:
    values = [record.get("attributes") or {} for record in records]
    names = dict.fromkeys(name for given in values for name in given)
    return {name: Cells.of_values(given.get(name) for given in values) for name in names}
