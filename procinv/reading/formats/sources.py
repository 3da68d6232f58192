"""A log's columns from a file of any format, a database, a DataFrame or an object of pm4py."""

from typing import Any

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.sources import file_of, is_url
from procinv.reading.files.limits import MEGABYTE
from procinv.reading.files.opening import Opened, opened
from procinv.reading.formats.database import read_database, refuse_database_options
from procinv.reading.formats.delimited import read_delimited
from procinv.reading.formats.frames import read_frame
from procinv.reading.formats.json_records import json_table, load_json
from procinv.reading.formats.ocel import importers
from procinv.reading.formats.ocel.flattening import flattened, refuse_object_type, table_log
from procinv.reading.formats.parquet import read_parquet, read_parquet_folder
from procinv.reading.formats.workbook import read_workbook
from procinv.reading.formats.xes.columns import XesColumns
from procinv.reading.formats.xes.importer import add_traces, import_xes
from procinv.reading.formats.xes.stream import stream_xes
from procinv.reading.reading import Reading
from procinv.reading.table.layout import without_footer
from procinv.reading.table.parsed import RawLog, Table

STREAM_ABOVE = 10 * MEGABYTE
"""The unpacked size of an XES file past which the streaming reader takes over from pm4py."""

_PARSERS = {"text": read_delimited, "workbook": read_workbook, "Parquet": read_parquet}


def raw_log(source: Any, reading: Reading) -> RawLog:
    path = file_of(source)
    if path and not path.is_dir():
        with opened(path, reading.progress) as file:
            return _file_log(file, reading)
    if not is_url(source):
        refuse_database_options(reading)
    if path or isinstance(source, str | pd.DataFrame):
        return table_log(read_table(source, reading), reading)
    lineage = {cls.__name__ for cls in type(source).__mro__ if cls.__module__.startswith("pm4py.")}
    if "EventLog" in lineage:
        refuse_object_type(reading)
        return add_traces(source, XesColumns(reading.source)).raw_log(reading)
    if "EventStream" in lineage:
        return raw_log(pd.DataFrame([dict(event) for event in source]), reading)
    if "OCEL" in lineage:
        return flattened(importers.from_pm4py(source), reading)
    raise ProcinvError(
        f"A {reading.source} is not an event log. Give a path, a pandas DataFrame or a pm4py log."
    )


def _file_log(file: Opened, reading: Reading) -> RawLog:
    if file.format == "SQLite":
        named = reading.chosen("query") or reading.chosen("table")
        if not named and (objects := importers.from_sqlite(file)):
            return flattened(objects, reading)
        return table_log(parse_table(file, reading), reading)
    refuse_database_options(reading)
    if file.format == "XML":
        if importers.is_xml_ocel(file):
            return flattened(importers.from_xml(file, reading), reading)
        return _xes_log(file, reading)
    if file.format == "JSON":
        found = load_json(file, reading)
        if len(found) == 1 and (objects := importers.from_json(found[0][1], file.name)):
            return flattened(objects, reading)
        return table_log(json_table(found, reading), reading)
    return table_log(without_footer(parse_table(file, reading), reading), reading)


def _xes_log(file: Opened, reading: Reading) -> RawLog:
    refuse_object_type(reading)
    told = (reading.given("reader"), reading.remembered("reader"))
    if not (reader := next((name for name in told if name != "auto"), "")):
        reader = "stream" if len(file.head(STREAM_ABOVE + 1)) > STREAM_ABOVE else "pm4py"
    parse = import_xes if reader == "pm4py" else stream_xes
    reading.note(f"XES reader: {reader} (--reader).")
    return parse(file, reading).raw_log(reading)


def read_table(source: Any, reading: Reading) -> Table:
    if isinstance(source, pd.DataFrame):
        return read_frame(source, reading)
    if (path := file_of(source)) is None:
        return read_database(source, reading)
    if path.is_dir():
        return read_parquet_folder(path, reading)
    with opened(path, reading.progress) as file:
        return parse_table(file, reading)


def parse_table(file: Opened, reading: Reading) -> Table:
    if file.format in _PARSERS:
        return _PARSERS[file.format](file, reading)
    if file.format == "JSON":
        return json_table(load_json(file, reading), reading)
    if file.format == "SQLite":
        if file.stream is not file.packed:
            raise ProcinvError(f"{file.name} is a packed SQLite database. Unpack it first.")
        return read_database(file.path, reading)
    what = f"{file.format}. Export it as CSV, xlsx, JSON or Parquet"
    if file.format == "arrays":
        what = "NumPy arrays. For sensor windows, prepare it with `--kind sensor`"
    raise ProcinvError(f"{file.name} is not an event log or table that procinv reads, but {what}.")
