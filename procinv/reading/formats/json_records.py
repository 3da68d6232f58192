"""JSON and JSON lines: an object an event, nested objects as dotted names, lists unrolled."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.wording import legible, quoted
from procinv.reading.files import limits
from procinv.reading.files.encoding import utf8_content
from procinv.reading.files.opening import Opened
from procinv.reading.formats.frames import value_cells, warn_of_nested
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table, table_of

Record = dict[str, Any]
Values = list[tuple[int, Any]]

_NEXT_VALUE = re.compile(r"[^\s,]")
_EVENTS = "events"
_HOLDERS = (_EVENTS, "data")
"""Keys that hold the records, however short their lists."""
_PAGING = ("startAt", "maxResults", "total", "totalSize", "done")
_PAGE_KEYS = {"startAt", "nextPageToken", "totalSize", "next_page"}
"""They mark an answer of Jira's, Salesforce's or Zendesk's API."""
_HISTORY = re.compile(r"(?i).*(histor|changelog).*\.field")
_SAMPLE = 100
_ALIKE = 0.6
"""Of the keys that either of two lists has, the share that both need."""
_COLUMN_OPTIONS = ("case", "activity", "timestamp", "start_timestamp", "field", "value", "text")


def load_json(file: Opened, reading: Reading) -> Values:
    """The values at the top of a file, each after its line. JSON lines have many."""
    text = utf8_content(file.whole(limits.DOCUMENT_BYTES), reading).decode()
    decoder, found = json.JSONDecoder(strict=False), []
    line, start, end = 1, 0, 0
    try:
        while following := _NEXT_VALUE.search(text, end):
            line, start = line + text.count("\n", start, following.start()), following.start()
            value, end = decoder.raw_decode(text, start)
            found.append((line, value))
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


def json_table(found: Values, reading: Reading) -> Table:
    records, place = _records(found, reading)
    wanted = _named_columns(reading) + _history_in(records, reading)
    owners: list[int] = []
    rows: dict[str, list[int]] = defaultdict(list)
    values: dict[str, list[Any]] = defaultdict(list)
    for owner, record in enumerate(records):
        if not isinstance(record, dict):
            raise ProcinvError(
                f"{reading.source}, {place(owner)}, is no JSON object. Write each event as one, "
                'such as {"case": "17", "activity": "Check", "timestamp": "2024-03-01T09:00"}.'
            )
        for fields in _unrolled(_flattened(record, reading.source), wanted, reading.source):
            for name, value in fields.items():
                rows[name].append(len(owners))
                values[name].append(value)
            owners.append(owner)
            limits.check_size(reading.source, len(rows), len(owners))
    if not owners:
        raise ProcinvError(f"{reading.source} has no events: its list is empty. Check the export.")
    nested = {name: values.pop(name) for name in rows if any(map(_holds_records, values[name]))}
    inner = list(_inner_names(nested, reading.source))
    advice = f" An option that names a column within unrolls its list: {quoted(inner, 12)}."
    if changed := [name for name in inner if name.lower().endswith((".field", ".field_name"))]:
        advice += f" To read it as a change log, give `--field {changed[0]}`."
    warn_of_nested(list(nested), reading, advice if inner else "")
    columns = (
        (legible(name), value_cells(values.pop(name)).placed(np.array(rows.pop(name)), len(owners)))
        for name in list(values)
    )
    table = table_of(columns, reading, lambda row: place(owners[row]))
    # A record whose unrolled list is empty is no event. In a change log, it is a case.
    activity = "".join(find(reading.chosen("activity"), table.columns)[:1])
    if "." not in activity or reading.chosen("field"):
        return table
    empty = ~table.columns[activity].filled
    table.warn_left_out(empty, "row", f"with nothing in '{activity}'", reading)
    return table.filter(~empty)


def _named_columns(reading: Reading) -> list[str]:
    names = ",".join(map(reading.chosen, _COLUMN_OPTIONS)).split(",")
    return [name.strip().casefold() for name in names]


def _history_in(records: list[Any], reading: Reading) -> list[str]:
    """The column of fields in a history that each case holds, unless the records are events."""
    is_settled = reading.chosen("field") or reading.earlier.milestones
    for record in () if is_settled else records[:_SAMPLE]:
        fields = _flattened(record, reading.source) if isinstance(record, dict) else {}
        activity = reading.chosen("activity")
        if candidates("activity", fields) or "." in activity or activity in fields:
            break
        lists = {name: [value] for name, value in fields.items()}
        for name in filter(_HISTORY.fullmatch, _inner_names(lists, reading.source)):
            return [name.casefold()]
    return []


def _names_within(name: str, wanted: list[str]) -> bool:
    return any(column.startswith(f"{name.casefold()}.") for column in wanted)


def _inner_names(columns: dict[str, list[Any]], source: str) -> Iterator[str]:
    """The columns that each list among these would give, by its first record."""
    for name, values in columns.items():
        first: Record = next((items[0] for items in values if _all(dict, items)), {})
        for inner, value in _flattened(first, source, f"{name}.").items():
            is_list = _all(dict, value)
            yield from _inner_names({inner: [value]}, source) if is_list else [legible(inner)]


def _records(found: Values, reading: Reading) -> tuple[list[Any], Callable[[int], str]]:
    """The file's records, and how to point at one."""
    values = [value for _, value in found]
    records = [record for page in values for record in (page if isinstance(page, list) else [page])]
    pages = _all(dict, records) and all(_PAGE_KEYS & record.keys() for record in records)
    if pages or (len(values) == 1 and isinstance(values[0], dict)):
        records = [record for page in records for record in _unwrapped(page, reading)]
        reading.notes[:] = dict.fromkeys(reading.notes)
    elif len(values) == len(records) > 1:
        return records, lambda at: f"line {found[at][0]}"
    return records, lambda at: f"record {at + 1}"


def _unwrapped(document: Record, reading: Reading) -> list[Any]:
    """The records of one object: an API's answer, a table as pandas writes it, or one event."""
    if isinstance(document.get("columns"), list) and _all(list, document.get("data")):
        names = list(map(str, document["columns"]))
        return [dict(zip(names, row, strict=False)) for row in document["data"]]
    fields = _flattened(document, reading.source)
    if lists := {name: value for name, value in fields.items() if _all(dict, value)}:
        if any(_names_within(name, _named_columns(reading)) for name in lists):
            return [document]
        parts = _parts(lists, reading)
        return [document] if parts == [_EVENTS] else [row for name in parts for row in lists[name]]
    columns = list(document.values())
    if _all(list, columns) and len(set(map(len, columns))) == 1:
        return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]
    if _all(dict, columns) and all(column.keys() == columns[0].keys() for column in columns):
        if all(map(str.isdecimal, columns[0])):
            return [{name: document[name][row] for name in document} for row in columns[0]]
        return columns
    return [document]


def _parts(lists: dict[str, list[Record]], reading: Reading) -> list[str]:
    """The list of events, and any with much the same keys, as `open` beside `closed`."""
    keys = {name: set().union(*records) for name, records in lists.items()}
    main = keys[max(lists, key=lambda name: (name in _HOLDERS, len(lists[name])))]
    parts = [name for name, own in keys.items() if len(own & main) >= _ALIKE * len(own | main)]
    reading.note(legible(f"The records are those under {quoted(parts)}."))
    warn_of_nested([legible(name) for name in lists if name not in parts], reading)
    return parts


def _all(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, kind) for item in items)


def _unrolled(fields: Record, wanted: list[str], source: str) -> Iterator[Record]:
    """A row for each record in the list that an option names, or else in `events`."""
    lists = [name for name, value in fields.items() if value == [] or _all(dict, value)]
    named = [name for name in lists if _names_within(name, wanted)]
    if len(named) > 1:
        raise ProcinvError(
            f"The options name columns within several lists of {source}: {quoted(named)}. Only "
            "one list, and those inside it, can give the events."
        )
    if named:
        holder = named[0].rpartition(".")[0]
        for count in _PAGING:  # the length of a case's history would tell how it goes on
            fields.pop(f"{holder}.{count}", None)
        for item in fields.pop(named[0]) or [{}]:
            own = _flattened(item, source, f"{named[0]}.")
            yield from (fields | row for row in _unrolled(own, wanted, source))
    elif _EVENTS in lists:
        for item in fields.pop(_EVENTS):
            own = _flattened(item, source)
            yield {f"case:{name}" if name in own else name: fields[name] for name in fields} | own
    else:
        yield fields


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
