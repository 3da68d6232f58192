"""Columns become attributes: each gets a name, a kind, a level and the event that reveals it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import Attribute, Ints, Level, Times
from procinv.core.names import simplified, unprefixed
from procinv.core.wording import quoted
from procinv.reading.reading import Reading
from procinv.reading.table.headings import numbered
from procinv.reading.values.cells import Cells, same_texts
from procinv.reading.values.kinds import NULLS, TypedColumn, convert, guess_decimal_mark, infer

_EVENT = "event:"
_BOOKKEEPING = "@@"  # pm4py's own row and case numbers


@dataclass(frozen=True, eq=False)
class EventIndex:
    """Where each case's events are among the rows, and what an attribute need not repeat."""

    order: Ints
    offsets: Ints
    ids: Cells
    """Per row, numbered as the cases are."""
    activities: Cells
    times: Times | None
    """Per row."""

    @cached_property
    def cases(self) -> Ints:
        return np.arange(len(self.offsets) - 1)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)


@dataclass
class Attributes:
    described: list[Attribute] = field(default_factory=list)
    arrays: dict[str, Any] = field(default_factory=dict)
    known_from: dict[str, Ints] = field(default_factory=dict)

    def frame(self, level: Level, length: int) -> pd.DataFrame:
        columns = {it.name: self.arrays[it.name] for it in self.described if it.level == level}
        return pd.DataFrame(columns, index=pd.RangeIndex(length), copy=False)


@dataclass(frozen=True, eq=False)
class _Source:
    cells: Cells
    per_case: bool
    """Whether the cells have a row per case, and not per event."""


def read_attributes(
    per_case: dict[str, Cells], per_event: dict[str, Cells], index: EventIndex, reading: Reading
) -> Attributes:
    """Empties both dictionaries as it goes, so that a large log is never held twice."""
    for name in [it for it in per_case if f"case:{it}" in per_event]:
        # Converting a pm4py log copies the traces' attributes onto their events.
        if same_texts(per_case[name].take(index.ids.codes.astype(int)), per_event[f"case:{name}"]):
            del per_event[f"case:{name}"]
    sources = _named(per_case, per_event, reading)
    if reading.like is None:
        return _inferred(sources, index, reading)
    return _imposed(reading.like.attributes, sources, index, reading)


def _imposed(
    attributes: Sequence[Attribute],
    sources: dict[str, _Source],
    index: EventIndex,
    reading: Reading,
) -> Attributes:
    """Those of a run's attributes that the file has, if need be in another spelling."""
    found, known = Attributes(), {item.name for item in attributes}
    respelled = {simplified(name): name for name in sources if name not in known}
    for item in attributes:
        name = item.name if item.name in sources else respelled.get(simplified(item.name), "")
        if source := sources.pop(name, None):
            column = convert(item.name, source.cells, item.kind, reading)
            _place(item.name, column, source.per_case, item.level, index, found)
    return found


def _inferred(sources: dict[str, _Source], index: EventIndex, reading: Reading) -> Attributes:
    guess_decimal_mark((source.cells for source in sources.values()), reading)
    found = Attributes()
    repeats, total = [], len(sources)
    for done, name in enumerate(list(sources), 1):
        source = sources.pop(name)
        if _repeats_a_name(source, index):
            repeats.append(name)
        elif len(source.cells.without(NULLS).texts):
            column = infer(name, source.cells, len(index.cases), index.times, reading)
            if not source.per_case and _repeats_the_time(column, index):
                repeats.append(name)
            else:
                _place(name, column, source.per_case, None, index, found)
        reading.progress("Reading attributes", done, total)
    if repeats:
        reading.notes.append(
            f"Left out, as they only repeat the case, activity or time: {quoted(repeats, 30)}."
        )
    return found


def _named(
    per_case: dict[str, Cells], per_event: dict[str, Cells], reading: Reading
) -> dict[str, _Source]:
    """The columns by attribute name. A case's own column keeps a name that it shares."""
    known = {it.name: it.level for it in reading.like.attributes} if reading.like else {}
    columns = [*_drained(per_case, True), *_drained(per_event, False)]
    columns.sort(key=lambda it: not it[1].per_case and unprefixed(it[0])[0] != "case")
    headings = {heading for heading, _ in columns}
    sources: dict[str, _Source] = {}
    for heading, source in columns:
        prefix, name = unprefixed(heading)
        if not source.per_case and prefix != "case":
            own_name = _EVENT + name
            if name in sources and own_name in known:
                name = own_name
            elif known.get(name) == "event":
                sources.pop(name, None)
            elif name in sources or (own_name in known and own_name not in headings):
                name = own_name
        if not name.startswith(_BOOKKEEPING):
            sources[numbered(name, sources)] = source
    return sources


def _drained(columns: dict[str, Cells], per_case: bool) -> Iterator[tuple[str, _Source]]:
    for name in list(columns):
        yield name, _Source(columns.pop(name), per_case)


def _repeats_a_name(source: _Source, index: EventIndex) -> bool:
    cells = source.cells
    if source.per_case:
        return same_texts(cells, Cells(index.cases.astype(np.int32), index.ids.texts))
    return same_texts(cells, index.ids) or same_texts(cells, index.activities)


def _repeats_the_time(column: TypedColumn, index: EventIndex) -> bool:
    if column.kind != "date" or column.values is None or index.times is None:
        return False
    return np.array_equal(column.cells.spread(column.values, "NaT"), index.times, equal_nan=True)


def _place(
    name: str,
    column: TypedColumn,
    per_case: bool,
    level: Level | None,
    index: EventIndex,
    found: Attributes,
) -> None:
    """Add the column at this level, or without one at the level that its values have."""
    if per_case:
        level = level or "case"
        rows = index.cases if level == "case" else np.repeat(index.cases, index.lengths)
    elif level == "event":
        rows = index.order
    else:
        starts = index.offsets[:-1]
        recorded = np.flatnonzero(np.concatenate([column.cells.filled[index.order], [True]]))
        first = recorded[recorded.searchsorted(starts)]
        present = first < index.offsets[1:]
        first = np.where(present, first, starts)
        steady = level == "case" or _never_changes(column, first, index)
        level = "case" if steady else "event"
        rows = np.where(present, index.order[first], -1) if steady else index.order
        if steady and (first > starts).any():
            found.known_from[name] = np.where(present, first - starts, index.lengths)
    found.described.append(Attribute(name, level, column.kind))
    found.arrays[name] = column.array(rows)


def _never_changes(column: TypedColumn, first: Ints, index: EventIndex) -> bool:
    keys = column.keys()[index.order]
    return bool(((keys < 0) | (keys == np.repeat(keys[first], index.lengths))).all())
