"""Parquet: a file, or a folder of parts as Spark, Dask and DuckDB write them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.wording import counted, quoted
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened, opened
from procinv.reading.formats.frames import arrow_cells, row_number, warn_of_nested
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
    with _undamaged(file.name):
        part = _part(file)
        _check_size([part], file.name)
        return _table(part.read(), reading)


def read_parquet_folder(folder: Path, reading: Reading) -> Table:
    paths, parts = _paths(folder), []
    for path in paths:
        with opened(path, reading.progress) as file, _undamaged(file.name):
            if file.format != "parquet":
                raise _no_parts(folder, path)
            parts.append(_part(file))
    _check_size(parts, reading.source)
    tables = []
    for path, part in zip(paths, parts, strict=True):
        with _undamaged(path.name):
            tables.append(_with_partitions(part.read(), path.relative_to(folder)))
    reading.notes.append(f"Read {counted(len(parts), 'Parquet part')} as one table.")
    return _table(_joined(tables, paths, reading.source), reading)


def _paths(folder: Path) -> list[Path]:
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
        raise ProcinvError(
            f"{folder} has more parts than the limit of {limits.PARTS:,}. Write it in fewer."
        )
    # By number, so that part 10 follows part 9 and events of one time keep their order.
    return sorted(
        paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
    )


def _files_in(inner: Path, folder: Path) -> Iterator[Path]:
    for path in inner.iterdir():
        if _BESIDE_PARTS.fullmatch(path.name):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _files_in(path, folder)
        elif path.suffix.lower() in ("", ".parquet", ".parq", ".pq", ".c000"):
            yield path
        else:
            raise _no_parts(folder, path)


def _no_parts(folder: Path, stray: Path | None = None) -> ProcinvError:
    cause = f": it holds {stray.relative_to(folder)}" if stray else ""
    return ProcinvError(
        f"{folder} is a folder, and not one of Parquet parts{cause}. Name a file in it."
    )


@contextmanager
def _undamaged(source: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ProcinvError(
            f"{source} is a truncated or damaged Parquet file ({error}). Export it again."
        ) from None


def _part(file: Opened) -> Any:
    import pyarrow.parquet as pq

    # In nanoseconds, Spark's 9999-12-31 would wrap round to 1816.
    return pq.ParquetFile(pa.py_buffer(file.whole()), coerce_int96_timestamp_unit="us")


def _check_size(parts: list[Any], source: str) -> None:
    """Parquet packs regular columns far tighter than any archive, so no ratio is held."""
    width = max(part.metadata.num_columns for part in parts)
    limits.check_attribute_count(source, width)
    limits.check_cell_count(source, width * sum(part.metadata.num_rows for part in parts))
    groups = (part.metadata.row_group(at) for part in parts for at in range(part.num_row_groups))
    size = sum(group.total_byte_size for group in groups)
    limits.check_unpacked_size(source, size, size, limits.LOADED_BYTES)


def _with_partitions(table: Any, path: Path) -> Any:
    """A folder named `plant=007`, or just `007`, gives a column of text, zeros and all."""
    for depth, folder in enumerate(path.parent.parts, 1):
        name, _, value = (folder if "=" in folder else f"folder {depth}={folder}").partition("=")
        if unquote(name) not in table.column_names:
            text = pa.scalar(None if value == _NO_PARTITION else unquote(value), pa.string())
            table = table.append_column(unquote(name), pa.repeat(text, len(table)))
    return table


def _joined(tables: list[Any], paths: list[Path], source: str) -> Any:
    """Later parts may have gained columns, but each must fit the widest."""
    widest = set(max((table.column_names for table in tables), key=len))
    for table, path in zip(tables, paths, strict=True):
        if others := [
            name for name in table.column_names if not (name in widest or _PANDAS_INDEX.match(name))
        ]:
            raise ProcinvError(
                f"{source} holds several tables: {path.name} has the columns {quoted(others)}, "
                "which other parts lack. Name one file, or a folder with the parts of one table."
            )
    try:
        return pa.concat_tables(map(_undictionaried, tables), promote_options="permissive")
    except pa.ArrowException as error:
        raise ProcinvError(
            f"The parts of {source} give a column different types ({error}). Write them again "
            "with one schema."
        ) from None


def _undictionaried(table: Any) -> Any:
    plain = [
        column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
        for column in table
    ]
    return pa.table(plain, table.column_names)


def _table(table: Any, reading: Reading) -> Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    names, columns, nested = [], [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if _holds_records(column.type):
            nested.append(name)
        elif not (_PANDAS_INDEX.fullmatch(name) and pa.types.is_integer(column.type)):
            names.append(name)
            columns.append(arrow_cells(column))
    warn_of_nested(nested, reading)
    return table_of(names, columns, row_number, reading)


def _holds_records(kind: Any) -> bool:
    return bool(pa.types.is_nested(kind) and pa.types.is_nested(kind.field(0).type))
