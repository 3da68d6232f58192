"""An attribute's kind, inferred from the whole column or imposed by a run, and its values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError
from procinv.core.log import Flags, Ints, Kind, Times
from procinv.core.notices import notice
from procinv.core.wording import counted, quoted
from procinv.reading.headings import names_a_date, names_a_label
from procinv.reading.reading import Reading
from procinv.reading.values.cells import NO_VALUE, NULLS, Cells, Texts, matching
from procinv.reading.values.column_signs import are_codes, occur_unevenly, warn_of_lookalikes
from procinv.reading.values.dates import DateHints, Dates, dates_of, formatted, resemble_dates
from procinv.reading.values.day_formats import order_of
from procinv.reading.values.numbers import Numbers, parse_numbers
from procinv.reading.values.placeholders import (
    NINES,
    placeholder_numbers,
    placeholder_times,
    warn_of_placeholders,
)

_SURELY_BOOLEAN = "(?i:true|false|wahr|falsch|vrai|faux)"
YES, NO = "(?i:true|wahr|vrai|yes|y|t|1)", "(?i:false|falsch|faux|no|n|f|0)"
_WORDY = r"(?s:.*[A-Za-z]{4}.*|\D*|.*[A-Za-z].*\d.*[A-Za-z].*)"
_MOST_STRAY_TEXTS = 3
_FEWEST_AROUND_STRAYS = 50
"""Among this many distinct numbers or dates, one other text is a slip and counts as missing."""
_NEARLY = 0.25


@dataclass(frozen=True, eq=False)
class TypedColumn:
    kind: Kind
    cells: Cells
    values: NDArray[Any] | None = None
    """For each of the cells' texts. Categories are their texts."""
    per_case: bool = False
    """Whether it has a row for each case, and not for each event."""

    def keys(self) -> NDArray[np.int32]:
        """Per row, a number that is the same for `35` and `35.0`; -1 where missing."""
        if self.values is None:
            return self.cells.codes
        return self.cells.spread(pd.factorize(self.values)[0].astype(np.int32), -1)

    def array(self, rows: Ints) -> Any:
        """The values of these rows, in the type of the kind. Row -1 is a missing value."""
        codes = np.where(rows < 0, -1, self.cells.codes[rows])
        cells = Cells(codes, self.cells.texts)
        if self.values is None:
            return cells.compacted().categorical()
        if self.kind == "boolean":
            return pd.arrays.BooleanArray(cells.spread(self.values, False), ~cells.filled)
        if self.kind == "date":
            return pd.DatetimeIndex(cells.spread(self.values, "NaT"), tz="UTC").array
        return cells.spread(self.values, np.nan)


def infer_column(
    name: str, cells: Cells, ids: Cells, period: Times | None, reading: Reading, told: Kind | None
) -> TypedColumn:
    """The column in the narrowest kind that its values fit, unless the user has `told` one.

    `ids` has each row's case, and `period` spans the log's times.
    """
    stated, told = cells.without(NO_VALUE), told or ("category" if cells.labels else None)
    for kind in [told] if told else _likely_kinds(name, stated.texts, len(ids.texts), reading):
        if kind == "category":
            break
        parsed = _parsed(name, stated, kind, reading)
        unfit = parsed.unfit
        if told and unfit.all():
            raise ProcinvError(
                f"'{name}' has no numbers, only {quoted(cells.texts, 3)}. Leave out --numeric."
            )
        if told or unfit.sum() <= min(_MOST_STRAY_TEXTS, len(unfit) // _FEWEST_AROUND_STRAYS):
            numbers = parsed.values if isinstance(parsed, Numbers) and not told else None
            if numbers is not None and occur_unevenly(name, stated, numbers, ids):
                reading.notes.append(notice("codes", {"numeric": [name]}, name=name))
                break
            return _accepted(name, stated, kind, parsed, period, reading)
        if isinstance(parsed, Dates) and parsed.in_doubt:
            record_assumptions(name, stated, parsed, reading)
        elif stated.spread(unfit, False).sum() < _NEARLY * stated.filled.sum():
            fix = {"numeric": [name]} if kind == "number" else None
            others = stated.texts.filter(unfit)[:3].to_pylist()
            reading.warnings.append(notice("mixed-kinds", fix, name=name, kind=kind, values=others))
    if len(stated.texts) and matching(stated.texts, r"\d+(\.0)?").all():
        reading.guesses.decimal_marks[name] = "."  # so that later files read these codes alike
    column = convert(name, cells, "category", reading)
    warn_of_lookalikes(f"'{name}'", column.cells.texts, reading)
    return column


def _likely_kinds(name: str, texts: Texts, cases: int, reading: Reading) -> Iterator[Kind]:
    """Those worth an attempt, by cheap signs."""
    if not len(texts):
        return
    if len(texts) < 10 and matching(texts, _SURELY_BOOLEAN).all():
        yield "boolean"
    dated = resemble_dates(texts)
    if dated or names_a_date(name) or _fits_format(texts, reading):
        yield "date"
    wordy = matching(texts[:100], _WORDY).sum() > _MOST_STRAY_TEXTS
    others = texts.filter(~matching(texts, NINES))
    if not (dated or wordy or are_codes(name, others if len(others) else texts, cases)):
        yield "number"


def convert(name: str, cells: Cells, kind: Kind, reading: Reading) -> TypedColumn:
    """The column in this kind. A value that does not fit is missing, with a warning."""
    if kind == "category":
        numbered = name in reading.guesses.decimal_marks or name in reading.earlier.decimal_marks
        cells = cells.without(NO_VALUE if numbered else NULLS)
        # pandas writes 12.0 in a column of ids with a gap.
        if (numbered or names_a_label(name)) and matching(cells.texts, r"\d+\.0").any():
            cells = cells.reworded(pc.replace_substring_regex(cells.texts, r"^(\d+)\.0$", r"\1"))
        return TypedColumn(kind, cells)
    cells = cells.without(NO_VALUE)
    return _accepted(name, cells, kind, _parsed(name, cells, kind, reading), None, reading)


def misfits(name: str, cells: Cells, kind: Kind, reading: Reading) -> Flags:
    """Per row, whether it has a value that is not of this kind."""
    if kind == "category":
        return np.zeros(len(cells), bool)
    cells = cells.without(NO_VALUE)
    return cells.spread(_parsed(name, cells, kind, reading).unfit, False)


@dataclass(frozen=True, eq=False)
class _Booleans:
    values: Flags
    unfit: Flags


_Parsed = _Booleans | Numbers | Dates


def _parsed(name: str, cells: Cells, kind: Kind, reading: Reading) -> _Parsed:
    """For each of the cells' texts. It leaves no trace, so a kind can be tried."""
    if kind == "boolean":
        yes = matching(cells.texts, YES)
        return _Booleans(yes, ~yes & ~matching(cells.texts, NO))
    if kind == "date":
        return dates_of(cells, date_hints(name, reading))
    # Semicolons separate the columns where commas are taken.
    commas = reading.guesses.options.separator == ";" and matching(cells.texts, ".*,.*").any()
    usual = reading.guesses.options.decimal or ("," if commas else ".")
    return parse_numbers(cells.texts, _known_mark(name, cells, reading) or usual)


def _known_mark(name: str, cells: Cells, reading: Reading) -> str | None:
    told = "." if cells.typed else reading.given("decimal")
    return told or reading.earlier.decimal_marks.get(name) or reading.remembered("decimal")


def _accepted(
    name: str, cells: Cells, kind: Kind, parsed: _Parsed, period: Times | None, reading: Reading
) -> TypedColumn:
    """Less misfits and placeholders. How it is written goes into the plan, and the user is told."""
    unfit, unset = parsed.unfit, np.zeros_like(parsed.unfit)
    if isinstance(parsed, Dates):
        record_assumptions(name, cells, parsed, reading)
        unset = placeholder_times(name, parsed.values, period, reading, judge=not reading.like)
        if parsed.order:
            reading.guesses.date_orders[name] = parsed.order
        if parsed.unit or parsed.order not in (None, reading.guesses.date_order):
            reading.notes.append(f"'{name}' has dates written {parsed.unit or parsed.order}.")
    elif isinstance(parsed, Numbers):
        unset = placeholder_numbers(name, cells.texts, parsed.values, reading)
        if parsed.mark and not cells.typed:
            reading.guesses.decimal_marks[name] = parsed.mark
            if parsed.in_doubt and not _known_mark(name, cells, reading):
                at = int(matching(cells.texts, ".*[.,].*").argmax())
                figures = {"text": cells.texts[at].as_py(), "number": float(parsed.values[at])}
                fix = {"decimal": "," if parsed.mark == "." else "."}
                reading.warnings.append(notice("decimal-mark", fix, name=name, **figures))
            elif parsed.mark == ",":
                reading.notes.append(f"'{name}' has a decimal comma (--decimal).")
    if unfit.any():
        reading.warnings.append(
            f"'{name}' is a {kind}, so {counted(cells.spread(unfit, False).sum(), 'value')} "
            f"that cannot be read as one count as missing: {quoted(cells.texts.filter(unfit), 3)}."
        )
    warn_of_placeholders(name, cells, unset, reading)
    return TypedColumn(kind, cells.blanked(unfit | unset), parsed.values[~(unfit | unset)])


def guess_decimal_mark(columns: Iterable[Cells], reading: Reading) -> None:
    """The mark of the file's clear columns settles those that hold only the likes of `1.234`."""
    marks = set()
    for texts in (cells.texts[:1000] for cells in columns if not cells.typed):
        if matching(texts, r".*\d[.,]\d.*").any():
            numbers = parse_numbers(texts, ".")
            if not numbers.in_doubt and np.isnan(numbers.values).mean() < 0.1:
                marks.add(numbers.mark)
    if len(marks) == 1 and (mark := marks.pop()):
        reading.guess(decimal=mark)


def date_hints(name: str, reading: Reading) -> DateHints:
    """How to read a column of dates: as told, else as before, else as the file's other dates."""
    date_format = reading.chosen("date_format")
    orders = (
        order_of(reading.given("date_format") or ""),
        reading.earlier.date_orders.get(name),
        reading.guesses.date_order,
        reading.earlier.date_order,
        order_of(date_format or ""),
    )
    zones = reading.earlier.utc_offsets | reading.guesses.utc_offsets
    order = next(filter(None, orders), None)
    return DateHints(reading.chosen("timezone"), date_format, order, assumed=zones)


def record_assumptions(name: str, cells: Cells, dates: Dates, reading: Reading) -> None:
    """Tell the user what the dates left open, and keep it for other columns and later files."""
    reading.guesses.utc_offsets |= dates.zones.assumed
    reading.notes += [f"In '{name}', {note}" for note in dates.zones.notes]
    reading.warnings += [f"In '{name}', {warning}" for warning in dates.zones.warnings]
    if dates.by_dots:
        reading.warnings.append(notice("dotted-dates", {"date_format": "%m.%d.%Y"}, name=name))
    if dates.in_doubt:
        figures = {"name": name, "values": cells.texts[:2].to_pylist()}
        reading.warnings.append(notice("ambiguous-dates", {"date_format": "%d/%m/%Y"}, **figures))


def _fits_format(texts: Texts, reading: Reading) -> bool:
    """Whether the first texts are in the user's own format, which may resemble no date."""
    date_format = reading.given("date_format")
    if date_format is None or formatted(texts[:100], date_format, None) is None:
        return False
    return bool(len(texts[0].as_py()) >= len("01022024"))
