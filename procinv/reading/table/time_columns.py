"""What kind of time a column holds, and one time from a day and a time of day."""

import re
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.log import Ints, Times
from procinv.reading.headings import hints_at, names_a_quantity
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import Columns
from procinv.reading.values.cells import NO_VALUE, TEXT, Cells, Texts, joined, matching
from procinv.reading.values.dates import (
    CLOCK,
    COMPACT_DIGITS,
    NUMBER,
    dates_of,
    formatted,
    parse_dates,
    resemble_dates,
    share_near,
)
from procinv.reading.values.numbers import parse_numbers

DAY_NUMBER = r"[3-5]\d{4}"
"""A day of our time, as a spreadsheet counts."""
_MIDNIGHT = r"[ T](00?:00(:00(\.0+)?)?|12:00(:00)? AM)(Z|[+-]00:?00)?"
_LOCAL_MIDNIGHT = r".*[ T]00:00(:00(\.0+)?)? ?[+-][\d:]+"
_ZERO_DAY = r"(1899-12-3[01]|1900-01-01|1970-01-01)[ T]"
"""Spreadsheets and databases store a bare time of day as a time on their first day."""
_DOTTED = r"([01]?\d|2[0-3])([.,][0-5]\d?)?"
"""A spreadsheet turns 14.30 into 14.3."""
_NO_FRACTION = r".*[.,](0[1-9]|[134]\d|2[0-46-9]|5[1-9]|00)"
"""Hours such as 7.5 and 7.25 are durations."""
_WITH_SECONDS = r"([01]?\d|2[0-3])([.][0-5]\d){2}"
_PART_OF_A_DAY = r"0([.,]\d+)?"
_FLOAT = r"\d+\.0|\d(\.\d+)?[eE]\+?\d\d?"
_DIGITS = {
    6: r"(([01]?\d|2[0-3])[0-5]\d|[0-5]?\d)[0-5]\d|[0-5]?\d|240000",
    4: r"([01]?\d|2[0-3])[0-5]\d|[0-5]?\d|2400",
    2: r"[01]?\d|2[0-3]",
}
"""HHMMSS, HHMM and hours, perhaps less their leading zeros."""
_DAY_SECONDS = 86_400
_MOST = 0.9
_EARLIEST_MEDIAN = 5
"""The hour. Little work is done before it, and most durations are shorter."""
_FEWEST_MINUTES = 10
"""So many different pairs of digits under 60, and none above, are minutes and no chance."""


class Shape(Enum):
    MOMENT = auto()
    DAY = auto()
    COUNT = auto()
    """Seconds or days since some zero. Any large number may look like one."""
    TIME_OF_DAY = auto()
    DIGITS = auto()
    """Numbers that a clock could show: `143000`, `1430`, `14.30`."""
    NUMBER = auto()
    OTHER = auto()


def shape_of(cells: Cells, reading: Reading) -> Shape:
    texts = sample_texts(cells)
    texts = texts.filter(~matching(texts, "0+"))
    if not len(texts):
        return Shape.OTHER
    # `14.03.24` could be either.
    dotted = matching(texts, _WITH_SECONDS).all() and np.isnat(parse_dates(texts).values).any()
    if dotted or matching(texts, f"({_ZERO_DAY})?{CLOCK}").mean() > 0.5:
        return Shape.TIME_OF_DAY
    date_format = reading.chosen("date_format")
    dates = formatted(texts, date_format) if date_format else None
    if dates is None and (resemble_dates(texts) or matching(texts, COMPACT_DIGITS).all()):
        dates = parse_dates(texts)
    if dates is not None and (known := ~np.isnat(dates.values)).mean() >= _MOST:
        whole = (dates.values.astype("datetime64[D]") == dates.values) | ~known
        return Shape.DAY if (whole | matching(texts, _LOCAL_MIDNIGHT)).all() else Shape.MOMENT
    dotted = matching(texts, _DOTTED).all() and matching(texts, _NO_FRACTION).any()
    if dotted or _digit_count(texts):
        return Shape.DIGITS
    if not matching(texts, NUMBER).all():
        return Shape.OTHER
    return Shape.COUNT if share_near(texts) >= _MOST else Shape.NUMBER


def spaced_rows(length: int) -> Ints:
    """Some thousand rows from all over a table, or over its first million."""
    return np.arange(0, min(length, 1_000_000), min(length, 1_000_000) // 5_000 + 1)


def sample_texts(cells: Cells, most: int = 100) -> Texts:
    """Distinct values from all over the column."""
    spaced = cells.texts.take(np.arange(0, cells.distinct, cells.distinct // most + 1))
    return _stated(Cells(np.zeros(0, np.int32), spaced)).texts


def _stated(cells: Cells) -> Cells:
    """Less missing values, and as digits where a program has made `20240314.0` of them."""
    cells = cells.without(NO_VALUE)
    if matching(cells.texts[:100], _FLOAT).any() and matching(cells.texts, rf"{_FLOAT}|\d+").all():
        numbers = cells.texts.cast(pa.float64()).to_numpy()
        if (numbers % 1 == 0).all() and 100 < numbers.max() < 1e15:
            return cells.reworded(pa.array(numbers.astype(np.int64)).cast(TEXT))
    return cells


def _digit_count(texts: Texts) -> int | None:
    """Of times of day in digits, if these are such."""
    longest = pc.max(pc.utf8_length(texts)).as_py() or 0
    width = longest + longest % 2
    return width if width in _DIGITS and matching(texts, _DIGITS[width]).all() else None


def are_parts_of_a_day(texts: Texts) -> bool:
    return bool(matching(texts, _PART_OF_A_DAY).all() and matching(texts, ".{5,}").any())


def is_time_of_day(name: str, cells: Cells, shape: Shape, near_a_day: bool) -> bool:
    """Whether it is a time of day, and neither a duration nor an amount."""
    if hints_at("duration", name) or names_a_quantity(name):
        return False
    texts, headed = sample_texts(cells), hints_at("time of day", name)
    digits = _digit_count(texts)
    long = shape is Shape.TIME_OF_DAY or digits == 6
    if headed and long:
        return True
    written = _as_clock(texts, digits).to_pylist()
    hours = [int(found[1]) for text in written if (found := re.match(r"(\d\d?)(?!.{0,3}-)", text))]
    halves = matching(texts, r".*[^\d:.,h+Z-].*").any()
    if hours and not halves and np.median(hours) < _EARLIEST_MEDIAN:
        return False
    if shape is Shape.TIME_OF_DAY or (headed and (digits != 2 or hints_at("hour", name))):
        return True
    minutes = len({part for text in written for part in text.split(":")[1:]} - {"00"})
    fewest = _FEWEST_MINUTES // 3 if long else _FEWEST_MINUTES
    padded = matching(texts, r"0\d[.,]?\d\d.*").any() and digits != 2
    ids = digits and np.ptp(parse_numbers(texts).values) < 2 * cells.distinct  # they run on by ones
    return near_a_day and not ids and bool(padded or minutes >= fewest)


def _as_clock(texts: Texts, width: int | None) -> Texts:
    """With colons, from digits of this width or from dots."""
    if width:
        digits = pc.utf8_rpad(pc.utf8_lpad(texts, width, "0"), 6, "0")
        return pc.replace_substring_regex(digits, "^(..)(..)(..)$", r"\1:\2:\3")
    if are_parts_of_a_day(texts):
        seconds = np.round(parse_numbers(texts).values * _DAY_SECONDS).astype(np.int32)
        return pa.array(seconds.clip(0, _DAY_SECONDS - 1), pa.time32("s")).cast(TEXT)
    if matching(texts, r"\d\d?([.,]\d\d?){0,2}").all():
        texts = pc.replace_substring(texts, ",", ".")
        texts = pc.replace_substring_regex(texts, r"^(\d+)$", r"\1.00")
        texts = pc.replace_substring_regex(texts, r"^(\d+\.\d)$", r"\10")
        return pc.replace_substring(texts, ".", ":")
    return pc.replace_substring_regex(texts, f"^{_ZERO_DAY}", "")


def time_cells(names: list[str], table: Table, reading: Reading) -> Cells:
    """One text per row from one column, or from a day and a time of day."""
    parts = [_stated(table.columns[name]) for name in names]
    if not parts or not parts[0].distinct:
        return Cells.blank(table.length)
    if len(parts) != 2:
        return joined(parts, " ")
    days, clock = parts
    # A spreadsheet's day comes with a midnight of its own, and SAP's missing day is all zeros.
    days = days.replaced(f"{_MIDNIGHT}$", "")
    days = days.blanked(matching(days.texts, "0+"))
    if matching(days.texts, DAY_NUMBER).all() and not reading.chosen("date_format"):
        days = days.reworded(np.datetime_as_string(parse_dates(days.texts).values, "D").tolist())
    width = None
    if clock.distinct and matching(clock.texts, r"\d{1,6}").all():
        known = reading.earlier.clock_digits.get(names[1], 0)
        width = reading.guesses.clock_digits[names[1]] = max(_digit_count(clock.texts) or 6, known)
    clock = Cells(np.where(days.filled, clock.codes, -1), clock.texts)
    return joined([days, clock.reworded(_as_clock(clock.texts, width))], " ")


def times_at(rows: Ints, names: list[str], columns: Columns, reading: Reading) -> Times:
    """NaT where a value is no time."""
    table = Table({name: columns[name].take(rows) for name in names}, len(rows), str)
    cells = time_cells(names, table, reading)
    return cells.spread(dates_of("".join(names[:1]), cells, reading).values, "NaT")
