"""The forms of OCEL as plain records, with every value as it was written.

pm4py's importers forget when an attribute got its first value, take local times for UTC and drop
events without objects. So they read only OCEL 2's CSV, whose cells have a syntax of their own.
"""

import re
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import catch_warnings

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened
from procinv.reading.formats.xml_guard import checked_chunks
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.values.cells import text_of

EVENT, ACTIVITY, TIME = "ocel:eid", "ocel:activity", "ocel:timestamp"
_OBJECT, _TYPE, _FIELD = "ocel:oid", "ocel:type", "ocel:field"
COMPACT_HEADINGS = {"id", "activity", "timestamp"}
_XML_SECTION = re.compile(rb"<(\w+:)?(events|objects|(event|object)-types)[\s/>]|<(\w+:)?trace\b")

Record = dict[str, Any]


@dataclass
class ObjectLog:
    events: list[Record] = field(default_factory=list)
    links: list[tuple[Any, Any]] = field(default_factory=list)
    """An event's id, and an object's."""
    types: dict[Any, Any] = field(default_factory=dict)
    """By object."""
    history: list[tuple[Any, str, Any, Any]] = field(default_factory=list)
    """An object, an attribute, a time and a value. Without a time, it stood from the start."""

    def add_event(self, head: Iterable[Any], objects: Iterable[Any], values: Record) -> None:
        self.events.append(values | dict(zip((EVENT, ACTIVITY, TIME), head, strict=True)))
        self.links += [(self.events[-1][EVENT], name) for name in objects]

    def add_object(self, name: Any, type_: Any, values: Record) -> None:
        self.types[name] = type_
        self.history += [(name, key, None, values[key]) for key in values if text_of(values[key])]


def is_xml_ocel(file: Opened) -> bool:
    section = _XML_SECTION.search(file.head().replace(b"\0", b""))
    return bool(section and section[2])


def from_json(document: Any, source: str) -> ObjectLog | None:
    """None for JSON of another kind."""
    keys = document.keys() if isinstance(document, dict) else set()
    if not ("ocel:events" in keys or {"events", "objects"} <= keys):
        return None
    with _importing(source) as log:
        if "ocel:events" in document:
            for name, event in document["ocel:events"].items():
                head = name, event[ACTIVITY], event[TIME]
                log.add_event(head, event["ocel:omap"], event.get("ocel:vmap") or {})
            for name, item in document["ocel:objects"].items():
                log.add_object(name, item[_TYPE], item.get("ocel:ovmap") or {})
            log.history += _changes(document.get("ocel:objectChanges", ()))
            return log
        for event in document["events"]:
            objects = (link["objectId"] for link in event.get("relationships") or ())
            values = {own["name"]: own.get("value") for own in event.get("attributes") or ()}
            log.add_event((event["id"], event["type"], event["time"]), objects, values)
        for item in document["objects"]:
            log.types[item["id"]] = item["type"]
            for own in item.get("attributes") or ():
                log.history.append((item["id"], own["name"], own.get("time"), own.get("value")))
        return log


def from_xml(file: Opened, reading: Reading) -> ObjectLog:
    from lxml import etree  # type: ignore[import-untyped]

    def pairs(element: Any, path: str = "*") -> Record:
        return {child.get("key"): child.get("value") for child in element.iterfind(path)}

    content = b"".join(checked_chunks(file, reading, limits.DOCUMENT_BYTES))
    with _importing(file.name) as log:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
        for event in root.iterfind("{*}events/{*}event"):
            if "id" in event.attrib:  # OCEL 2
                head = [event.attrib[key] for key in ("id", "type", "time")]
                objects = [link.get("object-id") for link in event.iterfind("{*}objects/*")]
                values = {own.get("name"): own.text for own in event.iterfind("{*}attributes/*")}
            else:
                head = [pairs(event)[key] for key in ("id", "activity", "timestamp")]
                objects = [link.get("value") for link in event.iterfind("*[@key='omap']/*")]
                values = pairs(event, "*[@key='vmap']/*")
            log.add_event(head, objects, values)
        for item in root.iterfind("{*}objects/{*}object"):
            keys = item.attrib if "id" in item.attrib else pairs(item)
            log.add_object(keys["id"], keys["type"], pairs(item, "*[@key='ovmap']/*"))
            for own in item.iterfind("{*}attributes/*"):
                log.history.append((keys["id"], own.get("name"), own.get("time"), own.text))
        return log


def from_sqlite(file: Opened) -> ObjectLog | None:
    """None for a database of another kind."""
    with _importing(file.name) as log, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with (path := Path(folder, "log")).open("wb") as copy:
            copy.writelines(file.chunks(limits.DOCUMENT_BYTES))
        if (recent := Path(f"{file.path.resolve()}-wal")).is_file():  # rows not yet in the file
            shutil.copyfile(recent, f"{path}-wal")
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            tables = {name.lower(): name.replace('"', '""') for (name,) in listed}

            def rows(table: str) -> list[Record]:
                """Never those of a view, whose query could run for ever."""
                return list(map(dict, database.execute(f'SELECT * FROM "{tables[table.lower()]}"')))

            if {"events", "objects", "relations"} <= tables.keys():
                return _from_tables(rows("events"), rows("objects"), rows("relations"), [])
            if not {"event", "object", "event_object"} <= tables.keys():
                return None
            types, typed = {}, {}
            for kind in ("event", "object"):  # each type has a table of its own
                types[kind] = [(row["ocel_id"], row["ocel_type"]) for row in rows(kind)]
                names = {row["ocel_type"]: row["ocel_type_map"] for row in rows(f"{kind}_map_type")}
                used = dict.fromkeys(type_ for _, type_ in types[kind])
                if unmapped := [type_ for type_ in used if type_ not in names]:
                    raise KeyError(f"the {kind} type {unmapped[0]} in the table {kind}_map_type")
                typed[kind] = [row for type_ in used for row in rows(f"{kind}_{names[type_]}")]
            links = rows("event_object")
        by_id = {row.pop("ocel_id"): row for row in typed["event"]}
        for name, activity in types["event"]:
            values = dict(by_id[name])
            log.add_event((name, activity, values.pop("ocel_time")), (), values)
        log.links = [(link["ocel_event_id"], link["ocel_object_id"]) for link in links]
        log.types = dict(types["object"])
        for row in typed["object"]:
            changed = row.get("ocel_changed_field")
            keys = [changed] if changed in row else [key for key in row if row[key] is not None]
            for key in (key for key in keys if not key.startswith("ocel_")):
                log.history.append((row["ocel_id"], key, row.get("ocel_time"), row[key]))
        return log


def from_pm4py(ocel: Any) -> ObjectLog:
    frames = (ocel.events, ocel.objects, ocel.relations, ocel.object_changes)
    return _from_tables(*(frame.to_dict("records") for frame in frames))


def from_compact_table(table: Table, source: str) -> ObjectLog:
    """OCEL 2 as CSV, with a column `ot:TYPE` for each type."""
    from pm4py.objects.ocel.importer.csv.variants import ocel20

    frame = pd.DataFrame({name: cells.rows().to_pandas() for name, cells in table.columns.items()})
    keyword = re.compile(f"(?i)^(ot:|({'|'.join(COMPACT_HEADINGS)})$)")
    frame = frame.rename(columns=lambda name: keyword.sub(lambda found: found[0].lower(), name))
    with _importing(source), TemporaryDirectory() as folder, catch_warnings(action="ignore"):
        frame.to_csv(path := Path(folder, "log"), index=False, lineterminator="\r\n")
        return from_pm4py(ocel20.apply(str(path)))


def _from_tables(
    events: list[Record], objects: list[Record], links: list[Record], changes: list[Record]
) -> ObjectLog:
    log = ObjectLog(events, [(link[EVENT], link[_OBJECT]) for link in links])
    for item in objects:
        log.add_object(item.pop(_OBJECT), item.pop(_TYPE), item)
    log.history += _changes(changes)
    return log


def _changes(rows: Iterable[Record]) -> list[tuple[Any, str, Any, Any]]:
    return [(row[_OBJECT], row[_FIELD], row[TIME], row.get(row[_FIELD])) for row in rows]


@contextmanager
def _importing(source: str) -> Iterator[ObjectLog]:
    """An empty log to fill, and plain words for a part of the file that is amiss."""
    try:
        yield ObjectLog()
    except ProcinvError:
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ProcinvError(
            f"{source} cannot be read as an object-centric log (OCEL): {cause[:300]}. It needs "
            "objects with an id and a type, and events with an id, an activity, an ISO 8601 "
            "time and their objects. Mend it, or export it again."
        ) from None
