"""Columns become attributes: each gets a name, a kind, a level and the event that reveals it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Attribute, EventLog, Ints, Kind, Level
from procinv.core.names import attributes_matching, simplified, unprefixed
from procinv.core.wording import quoted
from procinv.reading.headings import numbered
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog
from procinv.reading.values.cells import NULLS, Cells, same_texts
from procinv.reading.values.kinds import TypedColumn, convert, guess_decimal_mark, infer_column

_EVENT = "event:"
_BOOKKEEPING = "@@"  # pm4py's own row and case numbers


def infer_attributes(
    raw: RawLog, timeline: EventLog, activities: Cells, reading: Reading
) -> tuple[tuple[Attribute, ...], dict[str, TypedColumn]]:
    """A run's attributes, then the table's other ones. Each column is parsed once, here.

    Empties the table as it goes, so that a large log is never held twice.
    """
    known = reading.known
    sources = _named(raw, known)
    told = _told_kinds(list(sources | known), reading)
    respelled = {simplified(name): name for name in sources if name not in known}
    plan, table = dict(known), {}
    for name, item in known.items():
        heading = name if name in sources else respelled.get(simplified(name), "")
        if source := sources.pop(heading, None):
            column = convert(name, source[0], item.kind, reading)
            table[name] = replace(column, per_case=source[1], lasting=item.level == "case")
            if item.level == "case":
                plan[name] = replace(item, level=_level(table[name], timeline))
    reading = reading.quiet() if reading.like and sources else reading  # no model reads the rest
    guess_decimal_mark((cells for cells, _ in sources.values()), reading)
    each_case = Cells(np.arange(timeline.case_count, dtype=np.int32), raw.ids.texts)
    dated_names = {unprefixed(heading)[1] for heading in raw.dated}
    repeats, total = [], len(sources)
    for done, name in enumerate(list(sources), 1):
        cells, per_case = sources.pop(name)
        ids = each_case if per_case else raw.ids
        reading.progress("Reading attributes", done, total)
        if same_texts(cells, ids) or (not per_case and same_texts(cells, activities)):
            repeats.append(name)
        elif cells.without(NULLS).distinct:
            column = infer_column(name, cells, ids, timeline.times, reading, told.get(name))
            if not per_case and _repeats_the_time(column, timeline):
                repeats.append(name)
                continue
            table[name] = replace(column, per_case=per_case)
            dated = not per_case and name.removeprefix(_EVENT) in dated_names
            own = dated or (raw.replayed and not per_case)
            level = "event" if own else _level(table[name], timeline)
            plan[name] = Attribute(name, level, column.kind, dated)
    if repeats:
        reading.note(f"Left out, as they repeat the case, activity or time: {quoted(repeats, 30)}.")
    return tuple(plan.values()), table


def _named(raw: RawLog, known: dict[str, Attribute]) -> dict[str, tuple[Cells, bool]]:
    """By attribute: its cells, and whether they are per case. A case's column keeps its name."""
    per_case, per_event = raw.case_columns, raw.events.columns
    for name in [name for name in per_case if f"case:{name}" in per_event]:
        # Converting a pm4py log copies the traces' attributes onto their events.
        if same_texts(per_case[name].take(raw.ids.codes), per_event[f"case:{name}"]):
            del per_event[f"case:{name}"]
    headings = {*per_case, *per_event}
    columns = [(name, per_case.pop(name), True) for name in list(per_case)]
    for name in sorted(per_event, key=lambda name: unprefixed(name)[0] != "case"):
        columns.append((name, per_event.pop(name), False))
    sources: dict[str, tuple[Cells, bool]] = {}
    for heading, cells, of_cases in columns:
        prefix, name = unprefixed(heading)
        if not of_cases and prefix != "case":
            own_name = _EVENT + name
            if name in sources and own_name in known:
                name = own_name
            elif name in known and known[name].level == "event":
                sources.pop(name, None)
            elif name in sources or (own_name in known and own_name not in headings):
                name = own_name
        if not name.startswith(_BOOKKEEPING):
            sources[numbered(name, sources)] = cells, of_cases
    return sources


def _told_kinds(names: list[str], reading: Reading) -> dict[str, Kind]:
    categorical = attributes_matching(reading.options.categorical, names)
    told: dict[str, Kind] = dict.fromkeys(categorical, "category")
    for name in attributes_matching(reading.options.numeric, names):
        if told.setdefault(name, "number") != "number":
            raise ProcinvError(f"'{name}' cannot be both --categorical and --numeric. Drop one.")
    for name, item in reading.known.items():
        if told.get(name, item.kind) != item.kind:
            raise ProcinvError(
                f"'{name}' was read as a {item.kind} before, and a later file must agree. "
                f"To make it a {told[name]}, prepare the data and train again."
            )
    return told


def _repeats_the_time(column: TypedColumn, timeline: EventLog) -> bool:
    if column.kind != "date" or column.values is None or timeline.times is None:
        return False
    times = column.cells.spread(column.values, "NaT")[timeline.rows]
    return np.array_equal(times, timeline.times, equal_nan=True)


def _level(column: TypedColumn, timeline: EventLog) -> Level:
    """That of cases, if no case has two values."""
    if column.per_case:
        return "case"
    keys = column.cells.codes
    if column.values is not None:  # `35` and `35.0` are one value
        keys = column.cells.spread(pd.factorize(column.values)[0].astype(np.int32), -1)
    keys = keys[timeline.rows]
    greatest = np.maximum.reduceat(keys, timeline.offsets[:-1])[timeline.case_of_event]
    return "case" if ((keys < 0) | (keys == greatest)).all() else "event"


def with_attributes(
    log: EventLog, plan: Sequence[Attribute], table: dict[str, TypedColumn]
) -> EventLog:
    """Each column at its level."""
    assert log.rows is not None
    frames: dict[Level, dict[str, Any]] = {"case": {}, "event": {}}
    known_from: dict[str, Ints] = {}
    for item in (item for item in plan if item.name in table):
        column, rows = table.pop(item.name), log.rows
        if column.per_case:
            rows = np.arange(log.case_count) if item.level == "case" else log.case_of_event
        elif item.level == "case":
            first = log.first_positions(column.cells.filled[rows])
            present = first < log.lengths
            rows = np.where(present, rows[log.offsets[:-1] + first * present], -1)
            if first[present].any():
                known_from[item.name] = first
        elif column.lasting:
            anchors = column.cells.filled[rows] | (log.positions == 0)
            rows = rows[np.maximum.accumulate(np.arange(len(rows)) * anchors)]
        frames[item.level][item.name] = column.array(rows)
    return replace(
        log,
        case_values=pd.DataFrame(frames["case"], pd.RangeIndex(log.case_count), copy=False),
        event_values=pd.DataFrame(frames["event"], pd.RangeIndex(log.event_count), copy=False),
        known_from=known_from,
    )
