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
from procinv.reading.values.cells import Cells, items_of, text_of
from procinv.reading.values.dates import DateHints, parse_dates

_HEADINGS = {ACTIVITY: "concept:name", TIME: "time:timestamp"}
_MOST_LISTED = 30
_ALWAYS = np.datetime64("0001-01-01", "us")

_TYPE_PREFIX = "ocel:type:"
_EVENT_ID = "ocel:eid"
_ROLES = {"ocel:activity": "activity", "ocel:timestamp": "timestamp"}


def flattened(log: ObjectLog, reading: Reading) -> RawLog:
    ids = [text_of(event.get(EVENT)) for event in log.events]
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ProcinvError(
            f"{reading.source} has duplicate event ids: {quoted(repeated)}. Give each its own."
        )
    links = pd.DataFrame(
        [tuple(map(text_of, link)) for link in log.links], columns=["event", "object"]
    )
    types = {text_of(name): text_of(type_) for name, type_ in log.types.items()}
    links = links.drop_duplicates().assign(
        type=lambda rows: rows["object"].map(types),
        row=lambda rows: pd.Index(ids).get_indexer(pd.Index(rows["event"])),
    )
    counts = links.groupby("type")["object"].nunique()
    type_ = chosen_type({str(name): count for name, count in counts.items()}, reading)
    links = links[(links["type"] == type_) & (links["row"] >= 0)].sort_values("row", kind="stable")
    rows, objects = links["row"].to_numpy(np.int64), links["object"].to_numpy(object)
    reading.notes.append(
        f"Each object of the type '{legible(type_)}' is a case (--object-type). Left out, as they "
        f"refer to none: {counted(len(ids) - len(set(rows)), 'event')} of {len(ids):,}."
    )
    events, history = [log.events[row] for row in rows], _history(log, set(objects), reading)
    keys = dict.fromkeys([*_HEADINGS, *(key for event in events for key in event if key != EVENT)])
    width = len(keys) + history["name"].nunique()
    limits.check_attribute_count(reading.source, width)
    limits.check_cell_count(reading.source, width * len(rows))
    found = [
        (_HEADINGS.get(key, str(key)), Cells.of_values(event.get(key) for event in events))
        for key in keys
    ]
    moments = pd.DataFrame(
        {"object": pd.Series(objects, dtype=object), "time": _times(found[1][1], reading)}
    )
    moments = moments.dropna().sort_values("time")
    for name, values in history.groupby("name", sort=False):
        latest = Cells.of_values(pd.merge_asof(moments, values, on="time", by="object")["value"])
        found.append((f"case:{name}", latest.placed(moments.index.to_numpy(), len(rows))))
    columns: dict[str, Cells] = {}
    for name, cells in found:
        limits.check_field_lengths(reading.source, cells.texts)
        if len(cells.texts):
            columns[numbered(legible(name), columns)] = replace(cells, typed=True)
    changing = history["name"][history["time"] > moments["time"].min()].unique()
    return RawLog(
        Table(columns, len(rows), lambda row: f"event '{ids[rows[row]]}'"),
        Cells.of_values(objects),
        event_ids=rows,
        dated=frozenset(legible(f"case:{name}") for name in changing),
    )


def chosen_type(counts: Mapping[str, int], reading: Reading) -> str:
    """`counts` has the number of objects of each type that events refer to."""
    if not counts:
        raise ProcinvError(
            f"{reading.source} is an object-centric log (OCEL), but has no events that refer to "
            "its objects. Check the export's filters."
        )
    wanted = reading.chosen("object_type")
    if len(found := find(wanted or "", counts)) == 1:
        return found[0]
    largest = sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_LISTED]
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


def _times(cells: Cells, reading: Reading) -> Times:
    if not len(cells.texts):
        return np.full(len(cells), np.datetime64("NaT", "us"))
    return cells.spread(
        parse_dates(cells.texts, DateHints(reading.chosen("timezone"))).values, "NaT"
    )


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
    case = find(reading.chosen("case") or "", columns)
    lower = {heading.lower() for heading in columns}
    if not case and lower >= COMPACT_HEADINGS and any(name.startswith("ot:") for name in lower):
        return flattened(from_compact_table(table, reading.source), reading)
    types = {
        column[len(_TYPE_PREFIX) :]: column
        for column in columns
        if column.lower().startswith(_TYPE_PREFIX)
    }
    has_case = case or reading.given("case") or TRACE_ID in columns
    if types and (reading.given("object_type") or not has_case):
        counts = {name: _object_count(columns[heading]) for name, heading in types.items()}
        case = [types[chosen_type({name: n for name, n in counts.items() if n}, reading)]]
    elif len(listing := find(reading.given("object_type") or "", columns)) == 1:
        case = listing
    elif len(case) != 1 or case[0] not in types.values():
        refuse_object_type(reading)
        return RawLog(table)
    others = {*types.values(), *(column for column in columns if column.lower() == _EVENT_ID)}
    return RawLog(_of_one_type(table, case[0], others, reading))


def _object_count(cells: Cells) -> int:
    return len({item for text in cells.texts.to_pylist() for item in items_of(text)})


def _of_one_type(table: Table, case: str, others: set[str], reading: Reading) -> Table:
    roles = {
        role: reading.given(role) or heading
        for heading in table.columns
        if (role := _ROLES.get(heading.lower()))
    }
    reading.options = replace(reading.options, case=case, **roles)  # type: ignore[arg-type]
    columns = {
        name: cells for name, cells in table.columns.items() if name == case or name not in others
    }
    related = columns[case].without({"[]", "{}"}).filled
    reading.notes.append(
        f"Each object in '{case}' is a case (--object-type). Left out, as they refer to none: "
        f"{counted(int((~related).sum()), 'event')} of {table.length:,}."
    )
    return replace(table, columns=columns).filter(related)
