"""A table from a file of any format, a folder of Parquet parts, a database or a DataFrame."""

from typing import Any

import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.sources import file_of
from procinv.reading.files.opening import Opened, opened
from procinv.reading.formats.database import read_database
from procinv.reading.formats.delimited import read_delimited
from procinv.reading.formats.frames import read_frame
from procinv.reading.formats.json_records import json_table, load_json
from procinv.reading.formats.parquet import read_parquet, read_parquet_folder
from procinv.reading.formats.workbook import read_workbook
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table

_PARSERS = {"text": read_delimited, "workbook": read_workbook, "parquet": read_parquet}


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
    if file.format == "json":
        return json_table(load_json(file, reading), reading)
    if file.format == "sqlite":
        if file.stream is not file.packed:
            raise ProcinvError(f"{file.name} is a packed SQLite database. Unpack it first.")
        return read_database(file.path, reading)
    if file.format == "arrays":
        raise ProcinvError(
            f"{file.name} is not an event log or a table but NumPy arrays. "
            "For sensor windows, prepare it with `--kind sensor`."
        )
    raise ProcinvError(
        f"{file.name} is not an event log or table that procinv reads, but "
        f"{file.format.replace('xml', 'XML')}. Export it as CSV, xlsx, JSON or Parquet."
    )
