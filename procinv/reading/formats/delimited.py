"""CSV and TSV: the separator, then columns of text."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from procinv.core.errors import ProcinvError
from procinv.core.log import Ints
from procinv.reading.files import limits
from procinv.reading.files.encoding import utf8_content
from procinv.reading.files.opening import CHUNK, Opened
from procinv.reading.formats import quoting
from procinv.reading.formats.quoting import Dialect, Row, Unparsed
from procinv.reading.reading import Reading
from procinv.reading.table.layout import SAMPLE_ROWS, heading_of, is_footer, recognised
from procinv.reading.table.parsed import Table, table_of
from procinv.reading.values.cells import TEXT, Cells

_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_SPELLED = {name: mark for mark, name in _SEPARATORS.items()} | {"\\t": "\t", "space": " "}
_HINT = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_LINE_END = re.compile(rb"\r\n?|\n")
_ROWS_PER_STEP = 20_000


def read_delimited(file: Opened, reading: Reading) -> Table:
    data = utf8_content(file.whole(), reading)
    _check_heading(data, reading)
    if hint := _HINT.match(data):
        data = data[hint.end() :]
    if reading.options.kind != "text":
        data = quoting.unwrapped(data, reading)
    previous_limit = csv.field_size_limit(limits.FIELD_LENGTH)
    try:
        separator = _separator(data, hint[1].decode() if hint else "", reading)
        return _table(quoting.unescaped(data, separator, reading), separator, reading)
    except Unparsed as error:
        line, cause = error.args
        # A quote left open runs on until it meets the limit, but its own line is short.
        if "limit" in cause and max(map(len, data.splitlines())) > limits.FIELD_LENGTH:
            raise limits.field_too_long(f"{reading.source}, line {line},") from None
        raise ProcinvError(
            f"{reading.source} is truncated, or a quote opened on line {line} is never closed. "
            "Close the quote, or export the file again."
        ) from None
    finally:
        csv.field_size_limit(previous_limit)


def _check_heading(data: bytes, reading: Reading) -> None:
    """Refuse a vast or binary one before it is searched for a separator and for roles."""
    if re.match(rb"[^\n]{0,200}\0", data):
        raise ProcinvError(
            f"{reading.source} is not an event log or table: it is not text. Check --encoding, or "
            "export it as XES, CSV or xlsx."
        )
    lines = [] if reading.chosen("columns") else data[:CHUNK].splitlines()[:SAMPLE_ROWS]
    marks = (max(line.count(mark.encode()) for mark in _SEPARATORS) for line in lines)
    # Halved, since some may stand within quotes. The exact count is checked later.
    limits.check_size(reading.source, next((count for count in marks if count > 1), 0) // 2)


def _separator(data: bytes, hint: str, reading: Reading) -> str:
    if given := reading.given("separator"):
        separator = _SPELLED.get(given.lower(), given)
        if not _can_separate(separator):
            raise ProcinvError(f"--separator takes one character, such as ; or tab: not '{given}'.")
        return separator
    remembered = reading.remembered("separator") or ","
    choices = filter(_can_separate, [_SPELLED.get(remembered.lower(), remembered), *_SEPARATORS])
    separator = hint or max(choices, key=lambda choice: _fit(data, choice, reading))
    reading.guess(separator=separator)
    reading.note(f"Separator: {_SEPARATORS.get(separator, repr(separator))} (--separator).")
    return separator


def _can_separate(text: str) -> bool:
    return len(text.encode()) == 1 and text not in '"\r\n'


def _fit(data: bytes, separator: str, reading: Reading) -> tuple[int, float, int]:
    """How well a separator cuts the first rows: known headings, then rows of one width."""
    rows: list[list[str]] = []
    with suppress(Unparsed):  # it is reported if this separator is chosen
        rows.extend(row for _, row in islice(Dialect(separator).rows(data), SAMPLE_ROWS) if row)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return (recognised(rows[0], reading) if rows else 0), 0, 0
    width, count = widths.most_common(1)[0]
    heading = next(row for row in rows if len(row) > width / 2)
    return recognised(heading, reading), count / len(rows), width


def _table(data: bytes, separator: str, reading: Reading) -> Table:
    tidy = quoting.has_tidy_quotes(data, separator)
    dialect = Dialect(separator) if tidy else quoting.untidy_dialect(data, separator, reading)
    sample = [row for _, row in islice(dialect.rows(data), SAMPLE_ROWS)]
    names, first = heading_of(sample, reading)
    limits.check_size(reading.source, len(names))
    # R's write.table numbers the rows, and gives that column no place in the heading.
    rows = sample[first:]
    numbers = {row[0] for row in rows if len(row) == len(names) + 1 and row[0].isdigit()}
    if len(numbers) == len(rows) > 1 and any(row[-1] for row in rows):
        names = ["", *names]
    parsed = _parse_regular(data, dialect, len(names), first) if tidy else None
    texts, lines = parsed or _parse_irregular(data, dialect, len(names), first, reading)
    columns = ((name, Cells.of_texts(texts.pop(0))) for name in names)
    return table_of(columns, reading, lambda row: f"line {lines[row]}")


def _parse_regular(
    data: bytes, dialect: Dialect, width: int, first: int
) -> tuple[list[Any], Ints] | None:
    """The fast way, for a file with one row of full width on every line."""
    ends = [0, *(end.end() for end in islice(_LINE_END.finditer(data), first))]
    names = [str(number) for number in range(width)]
    if len(ends) <= first or dialect.separator == " ":
        return None
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data)[ends[first] :],
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns, np.arange(len(table)) + first + 1


def _parse_irregular(
    data: bytes, dialect: Dialect, width: int, first: int, reading: Reading
) -> tuple[list[Any], Ints]:
    """The tolerant way, for line breaks in fields and for rows that omit their empty end."""
    rows = islice(dialect.rows(data), first, None)
    pieces: list[list[Any]] = [[] for _ in range(width)]
    lines: list[int] = []
    short: list[Row] = []
    while batch := list(islice(rows, _ROWS_PER_STEP)):
        for line, row in batch:
            lines.append(line)
            if len(row) == 1 < width and len(inner := dialect.fields(row[0])) == width:
                row[:] = inner  # a spreadsheet quotes only the lines that hold a quote
            if len(row) > width and any(field.strip() for field in row[width:]):
                raise ProcinvError(
                    f"{reading.source}, line {line}, has {len(row)} fields where the heading has "
                    f"{width}. Put quotes around values that hold {dialect.separator!r}, or name "
                    "the right --separator."
                )
            if 0 < len(row) < width and len(short) < 2:
                short.append((line, row))
            row.extend([""] * (width - len(row)))
        for at, piece in enumerate(pieces):
            piece.append(pa.array([row[at] for _, row in batch], TEXT))
    cut = len(short) == 1 < len(lines) and short[0][0] == lines[-1] and data[-1:] not in b"\r\n"
    if cut and not is_footer(short[0][1]) and reading.options.kind != "text":
        raise ProcinvError(
            f"{reading.source} is truncated: it stops in the middle of line {lines[-1]}. Export it "
            "again, or end that line if it is whole."
        )
    return [pa.chunked_array(piece, TEXT) for piece in pieces], np.array(lines, np.int64)
