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


def field_too_long(source: str) -> ProcinvError:
    return ProcinvError(
        f"{source} holds a value longer than the limit of {FIELD_LENGTH:,} bytes. "
        "Export it again without attachments or documents."
    )


def too_deep(source: str) -> ProcinvError:
    return ProcinvError(
        f"{source} is nested deeper than the limit of {NESTING} levels. "
        "Export it again without nested attributes."
    )


def check_field_lengths(source: str, texts: Any) -> None:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > FIELD_LENGTH:
        raise field_too_long(source)


def check_attribute_count(source: str, count: int) -> None:
    if count > ATTRIBUTES:
        raise ProcinvError(
            f"{source} has more attributes than the limit of {ATTRIBUTES:,}. "
            "Export it again with only those that matter."
        )


def check_cell_count(source: str, count: int) -> None:
    if count > CELLS:
        raise ProcinvError(
            f"{source} makes a table of more cells than the limit of {CELLS:,}. "
            "Export a shorter period, or fewer columns."
        )


def check_unpacked_size(source: str, unpacked: int, packed: int, most: int) -> None:
    if unpacked > most:
        raise ProcinvError(
            f"{source} holds more than the limit of {most // MEGABYTE:,} MB. "
            "Export a shorter period."
        )
    if unpacked > max(EXPANSION_ALLOWANCE, EXPANSION * packed):
        raise ProcinvError(
            f"{source} unpacks to more than the limit of {EXPANSION} times its own size, which "
            "no real data do. If you trust it, unpack it first."
        )
