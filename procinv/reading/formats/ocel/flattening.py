"""Each object of one type becomes a case, with the events that refer to it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Times
from procinv.core.wording import counted, legible, quoted
from procinv.reading.files import limits
from procinv.reading.formats.ocel.importers import (
    ACTIVITY,
    COMPACT_HEADINGS,
    EVENT,
    TIME,
    ObjectLog,
    from_compact_table,
)
from procinv.reading.headings import TRACE_ID, find, numbered
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.table.time_columns import times_at
from procinv.reading.values.cells import Cells, items_of, text_of

_HEADINGS = {ACTIVITY: "concept:name", TIME: "time:timestamp"}
_ALWAYS = np.datetime64("0001-01-01", "us")

_TYPE = "ocel:type:"


def flattened(log: ObjectLog, reading: Reading) -> RawLog:
    ids = [text_of(event.get(EVENT)) for event in log.events]
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        twice = quoted(repeated)
        raise ProcinvError(f"{reading.source} has duplicate event ids: {twice}. Give each its own.")
    types = {text_of(name): text_of(type_) for name, type_ in log.types.items()}
    row_of = {name: row for row, name in enumerate(ids)}
    links = dict.fromkeys((text_of(event), text_of(item)) for event, item in log.links)
    linked = Counter(types.get(item) for item in {item for _, item in links})
    type_ = _chosen_type({name: count for name, count in linked.items() if name}, reading)
    own = [(row_of[at], item) for at, item in links if at in row_of and types.get(item) == type_]
    own.sort(key=lambda link: link[0])
    rows, objects = np.array([row for row, _ in own], np.int64), [item for _, item in own]
    _note_cases(f"of the type '{legible(type_)}'", len(set(rows)), len(ids), reading)
    events, history = [log.events[row] for row in rows], _history(log, set(objects), reading)
    keys = dict.fromkeys([*_HEADINGS, *(key for event in events for key in event if key != EVENT)])
    limits.check_size(reading.source, len(keys) + history["name"].nunique(), len(rows))
    found = [
        (_HEADINGS.get(key, str(key)), Cells.of_values(event.get(key) for event in events))
        for key in keys
    ]
    times = _times(found[1][1], reading)
    moments = pd.DataFrame({"object": pd.Series(objects, dtype=object), "time": times})
    moments = moments.dropna().sort_values("time")
    for name, values in history.groupby("name", sort=False):
        latest = Cells.of_values(pd.merge_asof(moments, values, on="time", by="object")["value"])
        found.append((f"case:{name}", latest.placed(moments.index.to_numpy(), len(rows))))
    columns: dict[str, Cells] = {}
    for name, cells in found:
        limits.check_field_lengths(reading.source, cells.texts)
        if cells.distinct:
            columns[numbered(legible(name), columns)] = replace(cells, typed=True)
    changing = history["name"][history["time"] > moments["time"].min()].unique()
    return RawLog(
        Table(columns, len(rows), lambda row: f"event '{ids[rows[row]]}'"),
        Cells.of_values(objects),
        event_ids=rows,
        dated=frozenset(legible(f"case:{name}") for name in changing),
    )


def _chosen_type(counts: Mapping[str, int], reading: Reading) -> str:
    """`counts` has the number of objects of each type that events refer to."""
    if not counts:
        raise ProcinvError(
            f"{reading.source} is an object-centric log (OCEL), but has no events that refer to "
            "its objects. Check the export's filters."
        )
    wanted = reading.chosen("object_type")
    if len(found := find(wanted, counts)) == 1:
        return found[0]
    largest = sorted(counts, key=lambda name: (-counts[name], name))[:30]
    listed = ", ".join(f"'{legible(name)}' ({counts[name]:,})" for name in largest)
    cause = f"has no objects of the type '{wanted}'" if wanted else "has no single case"
    raise ProcinvError(
        f"{reading.source} is an object-centric log (OCEL), and {cause}. With --object-type TYPE, "
        f"each object of that type is a case. Its object types, with their counts: {listed}."
    )


def refuse_object_type(reading: Reading) -> None:
    if reading.given("object_type"):
        raise ProcinvError(
            f"--object-type is for object-centric logs (OCEL), and {reading.source} lists no "
            "objects of that type. Leave it out, or name the column of case ids with --case."
        )


def _note_cases(which: str, kept: int, events: int, reading: Reading) -> None:
    reading.note(
        f"Each object {which} is a case (--object-type). Left out, as they refer to none: "
        f"{counted(events - kept, 'event')} of {events:,}."
    )


def _times(cells: Cells, reading: Reading) -> Times:
    return times_at(np.arange(len(cells)), [TIME], {TIME: cells}, reading)


def _history(log: ObjectLog, objects: set[Any], reading: Reading) -> pd.DataFrame:
    """A row for each value that an attribute of these objects has had, oldest first."""
    texts = [tuple(map(text_of, row)) for row in log.history if text_of(row[0]) in objects]
    history = pd.DataFrame(texts, columns=["object", "name", "time", "value"], dtype=object)
    written = Cells.of_values(history["time"]).without({"0"})
    times = np.where(written.filled, _times(written, reading), _ALWAYS)
    if np.isnat(times).any():
        item, name, time, _ = texts[np.isnat(times).argmax()]
        raise ProcinvError(
            f"{reading.source}: the attribute '{name}' of the object '{item}' was "
            f"recorded at '{time}', which is no time. Write it in ISO 8601."
        )
    return history.assign(time=times).sort_values("time", kind="stable")


def table_log(table: Table, reading: Reading) -> RawLog:
    """The table as it is, unless it is object-centric: then one type's column is the case."""
    columns = table.columns
    case = find(reading.chosen("case"), columns)
    lower = {heading.lower() for heading in columns}
    if not case and lower >= COMPACT_HEADINGS and any(name.startswith("ot:") for name in lower):
        return flattened(from_compact_table(table, reading.source), reading)
    types = {name[len(_TYPE) :]: name for name in columns if name.lower().startswith(_TYPE)}
    has_case = case or reading.given("case") or TRACE_ID in columns
    if types and (reading.given("object_type") or not has_case):
        lists = {name: columns[heading].texts.to_pylist() for name, heading in types.items()}
        counts = Counter({name: len(set().union(*map(items_of, lists[name]))) for name in lists})
        case = [types[_chosen_type(+counts, reading)]]
    elif len(listing := find(reading.given("object_type"), columns)) == 1:
        case = listing
    elif len(case) != 1 or case[0] not in types.values():
        refuse_object_type(reading)
        return RawLog(table)
    headed = {name.lower(): name for name in columns}
    reading.options = replace(
        reading.options,
        case=case[0],
        activity=reading.options.activity or headed.get(ACTIVITY),
        timestamp=reading.options.timestamp or headed.get(TIME),
    )
    for name in {*types.values(), headed.get(EVENT, "")} - {*case}:
        columns.pop(name, None)
    related = columns[case[0]].without({"[]", "{}"}).filled
    _note_cases(f"in '{case[0]}'", int(related.sum()), table.length, reading)
    return RawLog(table.filter(related))
