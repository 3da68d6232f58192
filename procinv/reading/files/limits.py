"""How much a file may hold. Every limit lies far above the largest public logs."""

from typing import Any

import pyarrow.compute as pc

from procinv.core.errors import ProcinvError

MEGABYTE = 2**20

NESTING = 64
"""Levels of XML elements, or of JSON objects."""
FIELD_LENGTH = 1_000_000
"""Bytes in one value."""
ATTRIBUTES = 2_000
"""Columns of a table, or distinct keys of a log's traces or of its events."""
STREAMED_BYTES = 32 * 1024 * MEGABYTE
"""The unpacked size of a file that is read piece by piece."""
LOADED_BYTES = 4 * 1024 * MEGABYTE
"""The unpacked size of a file that is read whole."""
DOCUMENT_BYTES = 256 * MEGABYTE
"""That of JSON and of object-centric logs, which take ten times their size in memory."""
CELLS = 500_000_000
"""Rows times columns, for formats in which a small file can stand for a vast table."""
PARTS = 10_000
"""Files in a folder of Parquet parts."""
EXPANSION = 500
"""How many times its packed size a file may unpack to, once past `EXPANSION_ALLOWANCE`."""
EXPANSION_ALLOWANCE = 64 * MEGABYTE


def beyond(what: str, limit: int, unit: str, fix: str) -> ProcinvError:
    return ProcinvError(f"{what} than the limit of {limit:,}{unit}. Export {fix}.")


def field_too_long(source: str) -> ProcinvError:
    return beyond(f"{source} holds a value longer", FIELD_LENGTH, " bytes", "it without documents")


def too_deep(source: str) -> ProcinvError:
    return beyond(f"{source} is nested deeper", NESTING, " levels", "it without nesting")


def check_field_lengths(source: str, texts: Any) -> None:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > FIELD_LENGTH:
        raise field_too_long(source)


def check_size(source: str, columns: int, rows: int = 0) -> None:
    if columns > ATTRIBUTES:
        raise beyond(f"{source} has more attributes", ATTRIBUTES, "", "only those that matter")
    if columns * rows > CELLS:
        raise beyond(f"{source} has more cells", CELLS, "", "a shorter period, or fewer columns")


def check_unpacked_size(source: str, unpacked: int, packed: int, most: int) -> None:
    if unpacked > most:
        raise beyond(f"{source} holds more", most // MEGABYTE, " MB", "a shorter period")
    if unpacked > max(EXPANSION_ALLOWANCE, EXPANSION * packed):
        raise ProcinvError(
            f"{source} unpacks to more than the limit of {EXPANSION} times its own size, which "
            "no real data do. If you trust it, unpack it first."
        )
