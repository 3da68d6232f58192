"""Parquet: a file, or a folder of parts as Spark, Dask and DuckDB write them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.wording import counted, quoted
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened, opened
from procinv.reading.formats.frames import arrow_cells, decoded, warn_of_nested
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table, table_of

_PANDAS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_VERSIONED = {
    "_delta_log": "a Delta",
    ".hoodie": "a Hudi",
    "metadata/*.metadata.json": "an Iceberg",
}
_BESIDE_PARTS = re.compile(r"(?i)[._][^=]*|.*\.(md|txt|crc)|desktop\.ini|thumbs\.db")


def read_parquet(file: Opened, reading: Reading) -> Table:
    return _table(_read(file, Counter(), reading), reading)


def read_parquet_folder(folder: Path, reading: Reading) -> Table:
    tables, totals = {}, Counter[str]()
    for path in _parts_in(folder):
        with opened(path, reading.progress) as file:
            if file.format != "Parquet":
                raise _no_parts(folder, path)
            tables[path] = _with_partitions(_read(file, totals, reading), path.relative_to(folder))
    reading.note(f"Read {counted(len(tables), 'Parquet part')} as one table.")
    return _table(_joined(tables, reading.source), reading)


def _parts_in(folder: Path) -> list[Path]:
    for marker, kind in _VERSIONED.items():
        if any(folder.glob(marker)):
            raise ProcinvError(
                f"{folder} is {kind} table, whose parts include rows that were since changed or "
                "deleted. Export its present state as Parquet or CSV."
            )
    paths = list(islice(_files_in(folder, folder), limits.PARTS + 1))
    if not paths:
        raise _no_parts(folder)
    if len(paths) > limits.PARTS:
        raise limits.beyond(f"{folder} has more parts", limits.PARTS, "", "it in fewer")
    # By number, so that part 10 follows part 9 and events of one time keep their order.
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), str(path)))


def _files_in(inner: Path, folder: Path) -> Iterator[Path]:
    for path in (path for path in inner.iterdir() if not _BESIDE_PARTS.fullmatch(path.name)):
        if path.is_dir() and not path.is_symlink():
            yield from _files_in(path, folder)
        elif path.suffix.lower() in ("", ".parquet", ".parq", ".pq", ".c000"):
            yield path
        else:
            raise _no_parts(folder, path)


def _no_parts(folder: Path, stray: Path | None = None) -> ProcinvError:
    cause = f": it holds {stray.relative_to(folder)}" if stray else ""
    return ProcinvError(f"{folder} is a folder, and not one of Parquet parts{cause}. Name a file.")


def _read(file: Opened, totals: Counter[str], reading: Reading) -> Any:
    """`totals` has the size of the parts so far. Parquet packs too tightly for a ratio to tell."""
    import pyarrow.parquet as pq

    try:
        # In nanoseconds, Spark's 9999-12-31 would wrap round to 1816.
        part = pq.ParquetFile(pa.py_buffer(file.whole()), coerce_int96_timestamp_unit="us")
        for group in map(part.metadata.row_group, range(part.num_row_groups)):
            totals.update(rows=group.num_rows, size=group.total_byte_size)
        limits.check_size(reading.source, part.metadata.num_columns, totals["rows"])
        size = totals["size"]
        limits.check_unpacked_size(reading.source, size, size, limits.LOADED_BYTES)
        (table := part.read()).validate(full=True)  # a writer may pass any bytes for text
        return table
    except (pa.ArrowException, UnicodeError) as error:
        raise OSError(error) from None  # `opened` tells of the damage


def _with_partitions(table: Any, path: Path) -> Any:
    """A folder named `plant=007`, or just `007`, gives a column of text, zeros and all."""
    for depth, folder in enumerate(path.parent.parts, 1):
        name, _, value = (folder if "=" in folder else f"folder {depth}={folder}").partition("=")
        if unquote(name) not in table.column_names:
            text = pa.scalar(None if value == _NO_PARTITION else unquote(value), pa.string())
            table = table.append_column(unquote(name), pa.repeat(text, len(table)))
    return table


def _joined(tables: dict[Path, Any], source: str) -> Any:
    """Later parts may have gained columns, but each must fit the widest."""
    widest = max((table.column_names for table in tables.values()), key=len)
    for path, table in tables.items():
        own = (name for name in table.column_names if not _PANDAS_INDEX.match(name))
        if others := [name for name in own if name not in widest]:
            raise ProcinvError(
                f"{source} holds several tables: {path.name} has the columns {quoted(others)}, "
                "which other parts lack. Name one file, or a folder with the parts of one table."
            )
    plain = (pa.table(list(map(decoded, table)), table.column_names) for table in tables.values())
    try:
        return pa.concat_tables(plain, promote_options="permissive")
    except pa.ArrowException as error:
        raise ProcinvError(
            f"The parts of {source} give a column different types ({error}). Write them again "
            "with one schema."
        ) from None


def _table(table: Any, reading: Reading) -> Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    columns, nested = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_nested(column.type) and pa.types.is_nested(column.type.field(0).type):
            nested.append(name)
        elif not (_PANDAS_INDEX.fullmatch(name) and pa.types.is_integer(column.type)):
            columns.append((name, arrow_cells(column)))
    warn_of_nested(nested, reading)
    return table_of(columns, reading)
