"""OCEL files through pm4py's importers.

pm4py forgets when an attribute got its first value, which would show that value too early. So the
objects' histories are taken from the file itself, and pm4py reads the events and their objects.
"""

import json
import re
import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.wording import quoted
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened
from procinv.reading.formats.xml_guard import checked_chunks
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.values.cells import text_of

_XML_SECTION = re.compile(rb"<(\w+:)?(events|objects|(event|object)-types)[\s/>]|<(\w+:)?trace\b")
COMPACT_HEADINGS = {"id", "activity", "timestamp"}
_JSON_TYPES = ("objectTypes", "eventTypes")


class Recorded(NamedTuple):
    """A value of an object's attribute. Without a time, it stood from the start."""

    object_id: Any
    name: str
    time: Any
    value: Any


@dataclass(frozen=True, eq=False)
class ObjectLog:
    ocel: Any
    """pm4py's."""
    written: list[tuple[Any, Any]] | None = None
    """Each event's id and time as the file has them, in its order."""
    history: list[Recorded] | None = None
    """None where pm4py's own account of the objects is complete."""


def is_xml_ocel(file: Opened) -> bool:
    section = _XML_SECTION.search(file.head.replace(b"\0", b""))
    return bool(section and section[2])


def is_json_ocel(document: Any) -> bool:
    if not isinstance(document, dict):
        return False
    return "ocel:events" in document or {"events", "objects"} <= document.keys()


def from_json(document: dict[str, Any], source: str) -> ObjectLog:
    with _importing(source) as path:
        if "ocel:events" in document:
            return _from_json_1(document, path)
        history = [
            Recorded(item["id"], it["name"], it.get("time"), it.get("value"))
            for item in document["objects"]
            for it in item.pop("attributes", None) or ()
        ]
        for item in (*document["events"], *document["objects"]):
            for link in item.get("relationships") or ():
                link.setdefault("qualifier", "")
            for attribute in item.get("attributes") or ():
                attribute["value"] = text_of(attribute.get("value"))
        # Without their declared types, values stay as written: `007` keeps its zeros.
        path.write_text(json.dumps(document | dict.fromkeys(_JSON_TYPES, ())))
        written = [(event["id"], event["time"]) for event in document["events"]]
        return ObjectLog(_imported("jsonocel", "ocel20_standard", path), written, history)


def _from_json_1(document: dict[str, Any], path: Path) -> ObjectLog:
    for section, values in (("ocel:events", "ocel:vmap"), ("ocel:objects", "ocel:ovmap")):
        for item in document[section].values():
            item[values] = {name: text_of(it) for name, it in (item.get(values) or {}).items()}
    optional = {f"ocel:global-{scope}": None for scope in ("log", "event", "object")}
    path.write_text(json.dumps(optional | document))
    written = [(name, it["ocel:timestamp"]) for name, it in document["ocel:events"].items()]
    return ObjectLog(_imported("jsonocel", "classic", path), written)


def from_xml(file: Opened, reading: Reading) -> ObjectLog:
    from lxml import etree  # type: ignore[import-untyped]

    content = b"".join(checked_chunks(file, reading, limits.DOCUMENT_BYTES))
    with _importing(file.name) as path:
        log = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
        events = log.findall("{*}events/{*}event")
        if not any(event.get("id") for event in events):
            fields = [{it.get("key"): it.get("value") for it in event} for event in events]
            for value in log.iterfind("*/*/{*}list/*"):
                value.tag = "string"
            path.write_bytes(etree.tostring(log))
            written = [(it["id"], it["timestamp"]) for it in fields]
            return ObjectLog(_imported("xmlocel", "classic", path), written)
        history = [
            Recorded(item.get("id"), it.get("name"), it.get("time"), it.text)
            for item in log.iterfind("{*}objects/{*}object")
            for it in item.iterfind("{*}attributes/{*}attribute")
        ]
        blank = [it for it in log.iterfind("{*}events/*/{*}attributes/*") if not it.text]
        for element in (*log.findall("{*}event-types"), *log.findall("{*}objects/*/*"), *blank):
            element.getparent().remove(element)
        log.insert(0, log.find("{*}objects"))  # pm4py drops links to objects that it has not met
        path.write_bytes(etree.tostring(log))
        written = [(event.get("id"), event.get("time")) for event in events]
        return ObjectLog(_imported("xmlocel", "ocel20", path), written, history)


def from_sqlite(file: Opened) -> ObjectLog | None:
    """None for a database of another kind."""
    with _importing(file.name) as path:
        with path.open("wb") as copy:
            copy.writelines(file.chunks(limits.DOCUMENT_BYTES))
        if (recent := Path(f"{file.path.resolve()}-wal")).is_file():  # rows not yet in the file
            shutil.copyfile(recent, f"{path}-wal")
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            listed = "SELECT lower(name) FROM sqlite_master WHERE type = ?"
            for (view,) in database.execute(listed, ["view"]).fetchall():
                database.execute(f"DROP VIEW {_identifier(view)}")  # its query could run for ever
            tables = {name for (name,) in database.execute(listed, ["table"])}
            if {"events", "objects", "relations"} <= tables:
                written = database.execute('SELECT "ocel:eid", "ocel:timestamp" FROM events')
                return ObjectLog(
                    _imported("sqlite", "pandas_importer", path), list(map(tuple, written))
                )
            if not {"event", "object", "event_object"} <= tables:
                return None
            database.execute("CREATE TABLE IF NOT EXISTS object_object (ocel_source_id)")
            times = {it["ocel_id"]: it["ocel_time"] for it in _rows_by_type("event", database)}
            ids = [name for (name,) in database.execute("SELECT ocel_id FROM event")]
            history = [it for row in _rows_by_type("object", database) for it in _recorded(row)]
            _list_every_object(database)
        ocel = _imported("sqlite", "ocel20", path)
        return ObjectLog(ocel, [(it, times.get(it)) for it in ids], history)


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _type_tables(kind: str, database: sqlite3.Connection) -> dict[str, str]:
    """OCEL 2 has a table for each type of event, and one for each type of object."""
    names = dict(database.execute(f"SELECT ocel_type, ocel_type_map FROM {kind}_map_type"))
    used = [type_ for (type_,) in database.execute(f"SELECT DISTINCT ocel_type FROM {kind}")]
    if unmapped := [type_ for type_ in used if type_ not in names]:
        raise ValueError(f"the table {kind}_map_type lacks the {kind} types {quoted(unmapped)}")
    return {type_: _identifier(f"{kind}_{names[type_]}") for type_ in used}


def _rows_by_type(kind: str, database: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    for table in _type_tables(kind, database).values():
        yield from map(dict, database.execute(f"SELECT * FROM {table}"))


def _list_every_object(database: sqlite3.Connection) -> None:
    """pm4py drops an object that has no first values in its type's table."""
    for type_, table in _type_tables("object", database).items():
        database.execute(f"DROP TABLE {table}")
        ids = "SELECT ocel_id FROM object WHERE ocel_type = ?"
        database.execute(f"CREATE TABLE {table} AS {ids}", [type_])


def _recorded(row: dict[str, Any]) -> Iterator[Recorded]:
    changed = row.get("ocel_changed_field")
    for name, value in row.items():
        stated = name == changed if changed in row else value is not None
        if stated and not name.startswith("ocel_"):
            yield Recorded(row["ocel_id"], name, row.get("ocel_time"), value)


def from_compact_table(table: Table, source: str) -> ObjectLog:
    """OCEL 2 as CSV, with a column `ot:TYPE` for each type."""
    with _importing(source) as path:
        frame = pd.DataFrame({name: it.rows().to_pandas() for name, it in table.columns.items()})
        frame.rename(columns=_compact_heading).to_csv(path, index=False, lineterminator="\r\n")
        return ObjectLog(_imported("csv", "ocel20", path))


def _compact_heading(heading: str) -> str:
    if heading.lower() in COMPACT_HEADINGS:
        return heading.lower()
    return re.sub("(?i)^ot:", "ot:", heading)


def _imported(format_: str, variant: str, path: Path) -> Any:
    return import_module(f"pm4py.objects.ocel.importer.{format_}.variants.{variant}").apply(
        str(path)
    )


@contextmanager
def _importing(source: str) -> Iterator[Path]:
    """A place for the file that pm4py is to read, and plain words for whatever it trips over."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            yield Path(folder, "log")
        except ProcinvError:
            raise
        except Exception as error:  # pm4py checks nothing, and fails wherever a field is amiss
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise ProcinvError(
                f"{source} cannot be read as an object-centric log (OCEL): {cause[:300]}. It needs "
                "objects with an id and a type, and events with an id, an activity, an ISO 8601 "
                "time and their objects. Mend it, or export it again."
            ) from None
