"""JSON and JSON lines: an object an event, and nested objects as dotted names."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.wording import legible
from procinv.reading.files import limits
from procinv.reading.files.encoding import utf8_content
from procinv.reading.files.opening import Opened
from procinv.reading.formats.frames import arrow_cells, list_text, warn_of_nested
from procinv.reading.reading import Reading
from procinv.reading.table.layout import table_of
from procinv.reading.table.parsed import Table
from procinv.reading.values.cells import Cells

Record = dict[str, Any]

_BETWEEN_VALUES = re.compile(r"[\s,]*")
_EVENTS = "events"
_HOLDERS = (_EVENTS, "data")
"""Keys that hold the records, however short their lists."""


@dataclass(frozen=True)
class JsonValues:
    """Those at the top of a file: one for a document, many for JSON lines."""

    values: list[Any]
    lines: list[int]
    """On which each starts."""


def load_json(file: Opened, reading: Reading) -> JsonValues:
    text = utf8_content(file, reading, limits.DOCUMENT_BYTES).decode()
    decoder, found = json.JSONDecoder(strict=False), JsonValues([], [])
    line, start, end = 1, 0, 0
    try:
        while (following := _after_blanks(text, end)) < len(text):
            line, start = line + text.count("\n", start, following), following
            value, end = decoder.raw_decode(text, start)
            found.values.append(value)
            found.lines.append(line)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
            raise ProcinvError(
                f"{file.name} is truncated: the JSON that starts on line {line} is never closed. "
                "Download or export it again."
            ) from None
        raise ProcinvError(
            f"{file.name} is not valid JSON at line {error.lineno}, column {error.colno} "
            f"({error.msg}). Mend it there, or export the file again."
        ) from None
    except RecursionError:
        raise limits.too_deep(file.name) from None
    except ValueError:  # a number of thousands of digits
        raise limits.field_too_long(f"{file.name}, line {line},") from None
    return found


def _after_blanks(text: str, start: int) -> int:
    blanks = _BETWEEN_VALUES.match(text, start)
    return blanks.end() if blanks else start


def json_table(found: JsonValues, reading: Reading) -> Table:
    records, place = _records(found, reading)
    owners: list[int] = []
    rows: dict[str, list[int]] = defaultdict(list)
    values: dict[str, list[Any]] = defaultdict(list)
    for owner, record in enumerate(records):
        if not isinstance(record, dict):
            raise ProcinvError(
                f"{reading.source}, {place(owner)}, is no JSON object. Write each event as one, "
                'such as {"case": "17", "activity": "Check", "timestamp": "2024-03-01T09:00"}.'
            )
        for fields in _events(record, reading.source):
            for name, value in fields.items():
                rows[name].append(len(owners))
                values[name].append(value)
            owners.append(owner)
            limits.check_attribute_count(reading.source, len(rows))
    if not owners:
        raise ProcinvError(f"{reading.source} has no events: its list is empty. Check the export.")
    limits.check_cell_count(reading.source, len(rows) * len(owners))
    nested = [name for name, column in values.items() if any(map(_holds_records, column))]
    warn_of_nested(nested, reading)
    names = [name for name in rows if name not in nested]
    columns = [_cells(values.pop(it)).placed(np.array(rows.pop(it)), len(owners)) for it in names]
    return table_of(list(map(legible, names)), columns, lambda row: place(owners[row]), reading)


def _records(found: JsonValues, reading: Reading) -> tuple[list[Any], Callable[[int], str]]:
    """The file's records, and how to point at one."""
    values, lines = found.values, found.lines
    if len(values) > 1 and not isinstance(values[0], list):
        return values, lambda at: f"line {lines[at]}"
    records = (
        _unwrapped(values[0], reading)
        if isinstance(values[0], dict)
        else [record for page in values for record in (page if isinstance(page, list) else [page])]
    )
    return records, lambda at: f"record {at + 1}"


def _unwrapped(document: Record, reading: Reading) -> list[Any]:
    """The records of one object: an API's answer, a table as pandas writes it, or one event."""
    if isinstance(document.get("columns"), list) and _all(list, document.get("data")):
        return [
            dict(zip(map(str, document["columns"]), it, strict=False)) for it in document["data"]
        ]
    fields = _flattened(document, reading.source)
    if lists := [name for name, value in fields.items() if _all(dict, value)]:
        name = max(lists, key=lambda it: (it in _HOLDERS, len(fields[it])))
        reading.notes.append(f"The records are those under '{legible(name)}'.")
        return [document] if name == _EVENTS else list(fields[name])
    columns = list(document.values())
    if _all(list, columns) and len(set(map(len, columns))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    if _all(dict, columns) and all(it.keys() == columns[0].keys() for it in columns):
        if all(map(str.isdecimal, columns[0])):
            return [{name: document[name][row] for name in document} for row in columns[0]]
        return columns
    return [document]


def _all(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(it, kind) for it in items)


def _events(record: Record, source: str) -> Iterator[Record]:
    """The record itself; or, for a case with its `events`, each of them with the case's fields."""
    fields = _flattened(record, source)
    if fields.get(_EVENTS) != [] and not _all(dict, fields.get(_EVENTS)):
        yield fields
        return
    for event in fields.pop(_EVENTS):
        own = _flattened(event, source)
        yield {f"case:{it}" if it in own else it: fields[it] for it in fields} | own


def _flattened(record: Record, source: str, prefix: str = "", depth: int = 1) -> Record:
    if depth > limits.NESTING:
        raise limits.too_deep(source)
    fields = {}
    for key, value in record.items():
        if isinstance(value, dict):
            fields.update(_flattened(value, source, f"{prefix}{key}.", depth + 1))
        elif not (value is None and prefix):
            fields[prefix + key] = value
    return fields


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _cells(values: list[Any]) -> Cells:
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {float}, {bool}):
        with suppress(UnicodeError):  # half a character
            return arrow_cells(pa.chunked_array([pa.array(values)]))
    return Cells.of_values(list_text(it) if isinstance(it, list) else it for it in values)
