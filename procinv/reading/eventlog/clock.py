"""The time of each event, and of its step's start."""

from typing import cast

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.log import Floats, Times
from procinv.core.times import DAY
from procinv.core.wording import counted, quoted
from procinv.reading.eventlog.roles.finding import Roles
from procinv.reading.headings import names_a_time
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.table.time_columns import time_cells
from procinv.reading.values.cells import NO_VALUE, Cells, matching
from procinv.reading.values.dates import (
    CLOCK,
    NUMBER,
    dates_of,
    expected_order,
    parse_dates,
    record_assumptions,
    resemble_dates,
    share_near,
)
from procinv.reading.values.day_formats import NO_TIME, Dates, order_of
from procinv.reading.values.numbers import numbers_of
from procinv.reading.values.placeholders import placeholder_times

_FAR = 40 * 365 * DAY
_WITH_OFFSET = r".*:.*(Z|[+-]\d\d:?\d\d)"


def read_times(
    table: Table, roles: Roles, reading: Reading
) -> tuple[Times | Floats | None, Times | None]:
    """Per event, its time and its step's start. Where a column only counts steps, numbers."""
    begun = time_cells(roles.start_timestamp, table, reading)
    period = parse_dates(begun.texts[:100]).values
    if (times := parse_times(roles.timestamp, table, reading, period)) is None:
        times = parse_times(roles.start_timestamp, table, reading)
        return times, dated(times)
    timed = begun.distinct and times.dtype.kind == "M"
    starts = _starts(roles.start_timestamp, begun, table, reading.quiet()) if timed else None
    if starts is not None:
        if roles.timestamp[0] == roles.start_timestamp[0]:
            # One day serves both: a blank end is not midnight, and an early one is past it.
            times[~table.columns[roles.timestamp[-1]].without(NO_VALUE).filled] = "NaT"
            times = np.where(np.less(times, starts), np.add(times, DAY), times)
        times = np.where(np.isnat(times), starts, times)
    if (missing := np.isnan(times)).any():
        reading.warn(
            f"{counted(missing.sum(), 'event')} without a time, the first in "
            f"{table.first(missing)}, will stay behind the event before."
        )
    return (None, None) if missing.all() else (times, starts)


def _starts(names: list[str], cells: Cells, table: Table, reading: Reading) -> Times | None:
    """A column that the user named must be understood; a guessed one serves as far as it is."""
    if reading.given("start_timestamp"):
        return dated(parse_times(names, table, reading))
    dates = dates_of(names[0], cells, reading)
    unset = placeholder_times(",".join(names), cells, dates.values, None, reading)
    times = np.where(unset, NO_TIME, dates.values)
    return None if dates.unfit.all() else cells.spread(times, "NaT")


def parse_times(
    names: list[str], table: Table, reading: Reading, period: Times | None = None
) -> Times | Floats | None:
    """Per row; None for blank columns. Unlike an attribute's, the values must all be understood."""
    if not (cells := time_cells(names, table, reading)).distinct:
        return None
    name, texts, date_format = ",".join(names), cells.texts, reading.given("date_format")
    if matching(texts, CLOCK).all() and not reading.chosen("date_format"):
        raise ProcinvError(
            f"'{name}' in {reading.source} has times of day but no dates. Name both columns, as in "
            "`--timestamp Date,Time`, or give `--date-format %H:%M:%S` if all is on one day."
        )
    dates = dates_of(name, cells, reading, binding=bool(order_of(date_format)))
    steps = reading.earlier.clock_counts_steps or bool(np.isnat(dates.values).all())
    if not reading.like and names_a_time(name) and matching(texts, r"\d{5,6}").all():
        steps = steps or share_near(texts) < 0.9  # seconds, which as days would be far from now
    if steps and not date_format and matching(texts, NUMBER).all():
        reading.guesses.clock_counts_steps = True
        reading.warn(
            f"'{name}' holds numbers that are no dates ({quoted(texts, 2)}). They order the "
            "events, but the log has no times. If they are dates, give --date-format."
        )
        return numbers_of(cells.replaced(",", "."))
    _check(name, dates, cells, table, reading)
    unset = placeholder_times(name, cells, dates.values, period, reading)
    times = np.where(unset, NO_TIME, dates.values)
    _warn_of_strays(name, times, cells, table, reading)
    record_assumptions(name, cells, dates, reading)
    if dates.order and expected_order(name, reading) not in (None, dates.order):
        reading.warn(f"Dates have the {dates.order} here, unlike those before.")
    reading.guesses.date_order = dates.order or reading.guesses.date_order
    if not date_format and cells.times is None:
        layout = dates.unit or (f"written {dates.order}" if dates.order else "written")
        reading.note(f"Times are {layout} as in '{texts[0]}' (--date-format).")
        named = dates.zones.meanings and "" not in dates.zones.meanings
        if not (named or "Unix" in layout or matching(texts, _WITH_OFFSET).all()):
            zone = reading.chosen("timezone") or "UTC"
            reading.note(f"Times without an offset are in {zone} (--timezone).")
    return cells.spread(times, "NaT")


def dated(moments: Times | Floats | None) -> Times | None:
    """The moments, if they are times and not just steps."""
    return cast(Times, moments) if moments is not None and moments.dtype.kind == "M" else None


def _warn_of_strays(name: str, times: Times, cells: Cells, table: Table, reading: Reading) -> None:
    """They may be slips, or placeholders of a system's own."""
    stated = np.sort(times[~np.isnat(times)])
    if len(stated) and (far := abs(times - stated[len(stated) // 2]) > _FAR).any():
        row = int(cells.spread(far).argmax())
        reading.warn(
            f"'{name}' has {counted(cells.spread(far).sum(), 'time')} decades away from the "
            f"rest, such as '{cells.text(row)}' in {table.where(row)}. If those mean 'unknown', "
            "blank them: they decide the order of events."
        )


def _contradicts(date_format: str, dates: Dates, cells: Cells, table: Table) -> bool:
    """Whether a format fits neither the times nor, as it might, dates among the attributes."""
    if cells.typed or order_of(date_format) in (dates.order, "year first"):
        return False
    samples = (column.texts[:100] for column in table.columns.values())
    return all(matching(texts, r"\d{4}.*").any() for texts in samples if resemble_dates(texts))


def _check(name: str, dates: Dates, cells: Cells, table: Table, reading: Reading) -> None:
    date_format = reading.given("date_format")
    # Systems write 0 for a time that they never set.
    unfit = np.isnat(dates.values) & ~matching(cells.texts, "0+")
    if unfit.any() or (date_format and _contradicts(date_format, dates, cells, table)):
        row = int(cells.spread(unfit).argmax())
        expected = f"in the format {date_format}" if date_format else "in the column's format"
        raise ProcinvError(
            f"{reading.source}, {table.where(row)}: {quoted([cells.text(row)])} in '{name}' is not "
            f"a date {expected}. Mend the value, or give the format with --date-format, such as "
            '"%d/%m/%Y %H:%M", or name another column with --timestamp.'
        )
    if dates.in_doubt:
        raise ProcinvError(
            f"The dates in '{name}' of {reading.source} are ambiguous: day and month cannot be "
            f"told apart in {quoted(cells.texts, 2)}. Give `--date-format %d/%m/%Y` if the day "
            "comes first, or `--date-format %m/%d/%Y` if the month does."
        )
