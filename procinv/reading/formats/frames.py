"""DataFrames and Arrow columns, whose typed values are read by the rules of every other table."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.wording import quoted
from procinv.reading.files import limits
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table, table_of
from procinv.reading.values.cells import TEXT, Cells, text_of

_BYTES = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
_PADDED_TEXT = r"^[^\x00-\x08\x0e-\x1f]*\x00*$"


def read_frame(frame: pd.DataFrame, reading: Reading) -> Table:
    limits.check_size(reading.source, frame.shape[1])
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    return table_of(((str(name), cells_of(column)) for name, column in frame.items()), reading)


def warn_of_nested(names: list[str], reading: Reading, advice: str = "") -> None:
    if names:
        reading.warn(f"Left out, as they hold lists of records: {quoted(names)}.{advice}")


def cells_of(column: "pd.Series[Any]") -> Cells:
    mixed = column.dtype == object and pd.api.types.infer_dtype(column) != "bytes"
    if not (mixed or isinstance(column.dtype, pd.PeriodDtype)):
        with suppress(pa.ArrowException, TypeError):
            labels = column.dtype == "category" and column.cat.categories.dtype.kind in "iuf"
            return replace(arrow_cells(pa.array(column, from_pandas=True)), labels=labels)
    return Cells.of_values(column)


def value_cells(values: list[Any]) -> Cells:
    """From Python's values. Arrow is quicker, where they are all of one plain type."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and not kinds & {list, dict}:
        with suppress(pa.ArrowException, OverflowError, UnicodeError):
            return arrow_cells(pa.array(values))
    return Cells.of_values(map(_unlisted, values))


def _unlisted(value: Any) -> Any:
    """A list of plain values as a CSV cell holds it."""
    if not isinstance(value, list):
        return value
    return json.dumps(list(map(text_of, value)), ensure_ascii=False) if value else None


def decoded(column: Any) -> Any:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def arrow_cells(column: Any) -> Cells:
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    column = decoded(column)
    kind = column.type
    if pa.types.is_timestamp(kind):
        return Cells.of_times(column)
    if pa.types.is_floating(kind) or pa.types.is_duration(kind):
        numbers = column.to_numpy(zero_copy_only=False)
        in_seconds = numbers / np.timedelta64(1, "s") if pa.types.is_duration(kind) else numbers
        codes, distinct = pd.factorize(in_seconds)
        return replace(Cells.of_values(distinct).take(codes), typed=True)
    if any(test(kind) for test in _BYTES):
        return Cells.of_texts(_bytes_as_text(column.cast(pa.large_binary())))
    try:
        return Cells.of_texts(column.cast(TEXT), typed=pa.types.is_decimal(kind))
    except pa.ArrowException:
        return Cells.of_values(map(_unlisted, column.to_pylist()))


def _bytes_as_text(column: Any) -> Any:
    """Old writers store text as bytes. Other bytes are keys, and must stay apart."""
    with suppress(pa.ArrowInvalid):
        texts = column.cast(TEXT)
        if pc.all(pc.match_substring_regex(texts, _PADDED_TEXT), min_count=0).as_py():
            return texts
    keys = column.drop_null().unique().to_pylist()
    texts = [str(UUID(bytes=key)) if len(key) == 16 else f"0x{key.hex()}" for key in keys]
    return pa.array(texts, TEXT).take(pc.index_in(column, pa.array(keys, column.type)))
