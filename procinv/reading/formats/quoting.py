"""How a delimited file quotes its fields, and the ways in which real exports get that wrong."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from procinv.reading.reading import Reading
from procinv.reading.table.layout import SAMPLE_ROWS

Row = tuple[int, list[str]]
"""The line on which a row starts, and its fields."""

_CLOSING_QUOTE = re.compile(rb'" *(?:[,;|\r]|$)', re.MULTILINE)
_WRAPPED_LINE = re.compile(rb'(?<![^\r\n])"((?:[^"]|"")*+)"[,;\t]*(?![^\r\n])')
_SEPARATOR = re.compile(rb"[,;|\t]")
_DATE = re.compile(r"\s*(\d+[-/.]\w+[-/.]\d+|\d{8})")
_SAMPLE_BYTES = 65_536


class Unparsed(Exception):
    """The line on which the csv module gave up, and why."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True

    def rows(self, data: bytes, strict: bool = False) -> Iterator[Row]:
        reader = csv.reader(
            io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        line = 1
        try:
            for fields in reader:
                yield line, fields
                line = reader.line_num + 1
        except csv.Error as error:
            raise Unparsed(line, str(error)) from None

    def fields(self, line: str) -> list[str]:
        return next(self.rows(line.encode()), (0, []))[1]


def unwrapped(data: bytes, reading: Reading) -> bytes:
    """A spreadsheet that expects another separator takes each line for one cell. It then saves
    that cell in quotes, or with empty cells after it."""
    sample = data[:_SAMPLE_BYTES]
    lines = sample.splitlines()[: -1 if len(sample) < len(data) else None][:SAMPLE_ROWS]
    filled = [line for line in lines if _SEPARATOR.search(line.rstrip(b",;\t"))]
    if filled and all(map(_WRAPPED_LINE.fullmatch, filled)):
        reading.note("Each line is in quotes as a whole, so those quotes are taken off.")
        return _WRAPPED_LINE.sub(lambda line: line[1].replace(b'""', b'"'), data)
    mark = filled[0][-1:] if filled else b"x"
    if mark in b",;\t" and 2 * sum(mark in line.rstrip(mark) for line in filled) < len(filled):
        return re.sub(rb"%s+(?![^\r\n])" % mark, b"", data)
    return data


def has_tidy_quotes(data: bytes, separator: str) -> bool:
    """Whether quotes only ever enclose whole fields, each within one line."""
    mark = f"\\x{ord(separator):02x}"
    field = rf'"(?:[^"\r\n]|"")*"|[^"\r\n{mark}]*'
    return b'"' not in data or _consists_of(data, field, mark)


def unescaped(data: bytes, separator: str, reading: Reading) -> bytes:
    r"""MySQL, Hive and Spark write a quote within a field as `\"`, where the standard has `""`."""
    if b'\\"' not in data or reading.options.kind == "text" or has_tidy_quotes(data, separator):
        return data
    mark = f"\\x{ord(separator):02x}"
    field = rf' *"((?:[^"\\]|\\(?s:.))*)" *|((?:[^"\\\r\n{mark}]|\\(?s:.))+)'
    if not _consists_of(data, f"{field}|", mark):
        return data
    reading.note('Quotes within values are escaped with a backslash, as in \\".')
    escape = re.compile(rf'\\(["\\\r\n{mark}])'.encode())

    def standard(found: re.Match[bytes]) -> bytes:
        if b"\\" not in found[0]:
            return found[0]
        return b'"%s"' % escape.sub(rb"\1", found[1] or found[2]).replace(b'"', b'""')

    return re.sub(field.encode(), standard, data)


def _consists_of(data: bytes, field: str, mark: str) -> bool:
    pattern = rf"^(?:{field})(?:[\r\n{mark}](?:{field}))*$"
    return bool(pc.match_substring_regex(pa.array([data], pa.large_binary()), pattern)[0].as_py())


def untidy_dialect(data: bytes, separator: str, reading: Reading) -> Dialect:
    """Quoted, unless the quotes are part of the text, as in tab-separated sentences."""
    quoted, plain = Dialect(separator), Dialect(separator, quoted=False)
    try:
        rows = sum(len(row) > 1 for _, row in quoted.rows(data, strict=True))
        if separator != "\t" or _regular_rows(plain, data) <= rows:
            return _unless_it_swallows(quoted, data, reading)
    except Unparsed as error:
        unclosed = "end of data" in error.args[1] or "limit" in error.args[1]
        stray = separator == "\t" or not (unclosed or _CLOSING_QUOTE.search(data))
        if not (stray and _regular_rows(plain, data)):
            # Loose quotes are harmless until one swallows the lines after it.
            if unclosed or any(_spans_lines(row) for _, row in quoted.rows(data)):
                raise
            return quoted
    reading.note("Quotes are unpaired in this file, so they are read as plain text.")
    return plain


def _unless_it_swallows(quoted: Dialect, data: bytes, reading: Reading) -> Dialect:
    """Two stray quotes, as in `"urgent` and a later `pipe of 2"`, pass for one field's pair."""
    spanning = ((line, row) for line, row in quoted.rows(data) if _spans_lines(row))
    if reading.options.kind == "text" or (first := next(spanning, None)) is None:
        return quoted
    lines = data.splitlines()
    sample = [row for _, row in islice(quoted.rows(data), SAMPLE_ROWS)]
    width = max(map(len, sample))
    dated = {at for row in sample for at, text in enumerate(row) if _DATE.match(text)}
    plain = Dialect(quoted.separator, quoted=False)
    for line, row in chain([first], spanning):
        if len(plain.fields(lines[line - 1].decode())) < width:
            continue  # without its quote, this line would be no whole row
        breaks = len(",".join([*row, "end"]).encode().splitlines()) - 1
        inner = [quoted.fields(text.decode()) for text in lines[line : line + breaks]]
        whole = [fields for fields in inner if len(fields) == width]
        has_events = any(_DATE.match(fields[at]) for fields in whole for at in dated)
        if has_events and _never_quotes(plain, data):
            reading.warn(
                f"A stray quote on line {line} would swallow the events after it, so quotes are "
                "read as plain text."
            )
            return plain
        if has_events or (not dated and len(whole) == len(inner)):
            reading.warn(
                f"The quotes that open on line {line} enclose what looks like rows of the table. "
                "It is read as one value; if those are events, delete the quotes."
            )
            break
    return quoted


def _never_quotes(plain: Dialect, data: bytes) -> bool:
    """Whether the file's writer needed no quotes to keep its fields apart, and set none."""
    fields = (field for _, row in plain.rows(data) for field in row)
    return bool(_regular_rows(plain, data)) and not any(
        field[:1] == '"' == field[1:][-1:] for field in fields
    )


def _spans_lines(row: list[str]) -> bool:
    text = "".join(row)
    return "\n" in text or "\r" in text


def _regular_rows(dialect: Dialect, data: bytes) -> int:
    """How many rows have several fields; 0 unless they all have the same number."""
    widths = Counter(len(row) for _, row in dialect.rows(data) if len(row) > 1)
    return widths.total() if len(widths) == 1 else 0
