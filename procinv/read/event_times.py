"""The time of each event, and the order of a case's events."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.errors import ProcinvError
from procinv.log import Floats, Ints, Times
from procinv.read.cells import Cells, Texts, joined, matching
from procinv.read.dates import CLOCK, Dates, in_utc, parse_dates
from procinv.read.days import order_of
from procinv.read.kinds import NO_VALUE, date_hints
from procinv.read.numbers import parse_numbers
from procinv.read.raw import Table
from procinv.read.reading import Reading, counted, listed
from procinv.read.roles import Roles

_EXCEL_DAYS, _STEPS = "spreadsheet day numbers", "plain numbers"
# Each counts the years from about 1973 to 2200: its least and greatest value, and its microseconds.
_COUNTS = {
    _EXCEL_DAYS: (27e3, 11e4, 864e8),
    "Unix seconds": (1e8, 7e9, 1e6),
    "Unix milliseconds": (1e11, 7e12, 1e3),
    "Unix microseconds": (1e14, 7e15, 1.0),
    "Unix nanoseconds": (1e17, 7e18, 1e-3),
}
_EXCEL_ZERO = np.datetime64("1899-12-30", "us")
_COMPACT = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d([0-5]\d)?)?"


def read_times(table: Table, roles: Roles, reading: Reading) -> Times | Floats | None:
    """Per event: times; numbers, where the column only counts steps; None without a column."""
    parts = [table.columns[name].without(NO_VALUE) for name in roles.timestamp]
    if len(parts) > 1:  # a spreadsheet's day comes with a midnight of its own
        days = pc.replace_substring_regex(parts[0].texts, r"[ T]00:00(:00(\.0+)?)?$", "")
        parts[0] = parts[0].reworded(days)
    if not parts or not len(parts[0].texts):
        return None
    times = parse_times(",".join(roles.timestamp), joined(parts, " "), table, reading)
    if roles.start and times.dtype.kind == "M" and np.isnat(times).any():
        cells = table.columns[roles.start[0]].without(NO_VALUE)
        starts = parse_dates(cells.texts, date_hints(roles.start[0], reading))
        if not starts.in_doubt:
            times = np.where(np.isnat(times), cells.spread(starts.values, "NaT"), times)
    if missing := int(np.isnan(times).sum()):
        reading.warnings.append(
            f"{counted(missing, 'event')} without a time, the first in "
            f"{table.where(int(np.isnan(times).argmax()))}, will stay behind the event before."
        )
    return times


def parse_times(name: str, cells: Cells, table: Table, reading: Reading) -> Times | Floats:
    """Per row. Unlike an attribute's, these values must all be understood."""
    texts, date_format = cells.texts, reading.chosen("date_format") or ""
    counts = matching(texts, r"-?\d+([.,]\d+)?([eE]\+?\d+)?").all() and "%" not in date_format
    if counts and not matching(texts, _COMPACT).all():
        counted_values = _counts(name, texts, reading)
        return cells.spread(counted_values, "NaT" if counted_values.dtype.kind == "M" else np.nan)
    if matching(texts, CLOCK).all() and not date_format:
        raise ProcinvError(
            f"'{name}' in {reading.source} has times of day but no dates. Name both columns, as in "
            "--timestamp Date,Time, or give --date-format %H:%M:%S if all is on one day."
        )
    hints = date_hints(name, reading)
    dates = parse_dates(
        texts, replace(hints, binding=bool(order_of(reading.given("date_format") or "")))
    )
    _check(name, dates, cells, table, reading)
    if dates.order:
        reading.guessed["date_order"] = dates.order
        if hints.order not in (None, dates.order):
            reading.warnings.append(f"Dates have the {dates.order} here, unlike those before.")
    if not reading.given("date_format"):
        layout = f"have the {dates.order}" if dates.order else "are written"
        reading.notes.append(
            f"Dates {layout} as in '{texts[0]}' (--date-format names another format); "
            f"a time without an offset is in {hints.zone or 'UTC'} (--timezone)."
        )
    return cells.spread(dates.values, "NaT")


def event_order(
    cases: Ints, times: Times | Floats | None, sorting: Cells | None, keep_order: bool
) -> Ints:
    """The events by case, then by time, then by the sorting column, then as in the file."""
    order = np.argsort(cases, kind="stable")
    keys = []
    if sorting is not None and not keep_order:
        keys.append(sorting.spread(parse_numbers(sorting.texts, ".").values, np.nan))
    if times is not None and not keep_order:
        keys.append(times)
    if not keys:
        return order
    cases = cases[order]
    return order[np.lexsort([*(_carried(key[order], cases) for key in keys), cases])]


def _carried(key: Times | Floats, cases: Ints) -> Times | Floats:
    """A missing key takes that of the event before it; at a case's start, the least of all."""
    missing = np.isnan(key)
    if missing.all() or not missing.any():
        return key
    anchored = ~missing | (np.diff(cases, prepend=-1) != 0)
    anchors = np.maximum.accumulate(np.where(anchored, np.arange(len(key)), 0))
    return np.where(missing, key[~missing].min(), key)[anchors]


def _counts(name: str, texts: Texts, reading: Reading) -> Times | Floats:
    numbers = pc.replace_substring(texts, ",", ".").cast(pa.float64()).to_numpy()
    stated = numbers[numbers != 0]  # systems write 0 for a time that they never set
    least, most = (stated.min(), stated.max()) if len(stated) else (0, 0)
    unit = next((it for it, (low, high, _) in _COUNTS.items() if low <= least <= most < high), None)
    if unit is None or reading.remembered("time_unit") == _STEPS:
        reading.guessed["time_unit"] = _STEPS
        reading.warnings.append(
            f"'{name}' holds numbers that are no dates ({listed(texts, 2)}). They order the "
            "events, but the log has no times. If they are dates, give --date-format."
        )
        return np.asarray(numbers)
    reading.notes.append(f"Times are {unit}.")
    microseconds = np.where(numbers == 0, np.nan, numbers * _COUNTS[unit][2])
    if unit != _EXCEL_DAYS:
        return np.round(microseconds).astype("datetime64[us]")
    # Day numbers are seldom written to better than a tenth of a second.
    since_zero = np.round(microseconds, -6).astype("timedelta64[us]")
    return in_utc(_EXCEL_ZERO + since_zero, reading.chosen("timezone"))


def _check(name: str, dates: Dates, cells: Cells, table: Table, reading: Reading) -> None:
    if (unfit := np.isnat(dates.values)).any():
        row, date_format = cells.first_row(unfit), reading.given("date_format")
        expected = f"in the format {date_format}" if date_format else "in the column's format"
        raise ProcinvError(
            f"{reading.source}, {table.where(row)}: {listed([cells.text(row)])} in '{name}' is not "
            f"a date {expected}. Mend the value, or give the format with --date-format, such as "
            '"%d/%m/%Y %H:%M", or name another column with --timestamp.'
        )
    if dates.in_doubt:
        raise ProcinvError(
            f"The dates in '{name}' of {reading.source} are ambiguous: day and month cannot be "
            f"told apart in {listed(cells.texts, 2)}. Give --date-format %d/%m/%Y if the day "
            "comes first, or --date-format %m/%d/%Y if the month does."
        )
