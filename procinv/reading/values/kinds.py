"""An attribute's kind, inferred from the whole column or imposed by a run, and its values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError
from procinv.core.log import Flags, Ints, Kind, Times
from procinv.core.notices import notice
from procinv.core.wording import counted, quoted
from procinv.reading.headings import names_a_date, names_a_label, names_a_time
from procinv.reading.reading import Reading
from procinv.reading.values.cells import NO_VALUE, NULLS, Cells, Texts, matching
from procinv.reading.values.dates import (
    dates_of,
    formatted,
    record_assumptions,
    resemble_dates,
    share_near,
)
from procinv.reading.values.day_formats import Dates
from procinv.reading.values.numbers import Numbers, are_codes, occur_unevenly, parse_numbers
from procinv.reading.values.placeholders import NINES, placeholder_numbers, placeholder_times

_SURELY_BOOLEAN = "(?i:true|false|wahr|falsch|vrai|faux)"
YES, NO = "(?i:true|wahr|vrai|yes|y|t|1)", "(?i:false|falsch|faux|no|n|f|0)"
_WORDY = r"(?s:.*[A-Za-z]{4}.*|\D*|.*[A-Za-z].*\d.*[A-Za-z].*)"
_MOST_STRAY_TEXTS = 3
_FEWEST_AROUND_STRAYS = 50
"""Among this many distinct numbers or dates, one other text is a slip and counts as missing."""
_NEARLY = 0.25
_Parsed = Numbers | Dates
_MOST_COMPARED = 2_000


@dataclass(frozen=True, eq=False)
class TypedColumn:
    kind: Kind
    cells: Cells
    values: NDArray[Any] | None = None
    """For each of the cells' texts. Categories are their texts, and booleans 0 or 1."""
    per_case: bool = False
    """Whether it has a row for each case, and not for each event."""
    lasting: bool = False
    """Of a run's case attribute that a later file changes: each value holds until the next."""

    def array(self, rows: Ints) -> Any:
        """The values of these rows, in the type of the kind. Row -1 is a missing value."""
        if self.values is None:
            return self.cells.take(rows).categorical()
        cells = Cells(np.where(rows < 0, -1, self.cells.codes[rows]), self.cells.texts)
        if self.kind == "boolean":
            return pd.arrays.BooleanArray(cells.spread(self.values == 1), ~cells.filled)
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
    if told == "number":
        if (parsed := _parsed(name, stated, told, reading)).unfit.all():
            only = quoted(cells.texts, 3)
            raise ProcinvError(f"'{name}' has no numbers, only {only}. Leave out --numeric.")
        return _accepted(name, stated, told, parsed, period, reading)
    for kind in () if told else _likely_kinds(name, stated.texts, ids, period, reading):
        parsed = _parsed(name, stated, kind, reading)
        unfit = parsed.unfit
        if unfit.sum() <= min(_MOST_STRAY_TEXTS, len(unfit) // _FEWEST_AROUND_STRAYS):
            if kind != "number" or not occur_unevenly(name, stated, parsed.values, ids):
                return _accepted(name, stated, kind, parsed, period, reading)
            reading.note(notice("codes", {"numeric": [name]}, name=name))
        elif isinstance(parsed, Dates) and parsed.in_doubt:
            record_assumptions(name, stated, parsed, reading)
        elif stated.spread(unfit).sum() < _NEARLY * stated.filled.sum():
            fix = {"numeric": [name]} if kind == "number" else None
            others = stated.texts.filter(unfit)[:3].to_pylist()
            reading.warn(notice("mixed-kinds", fix, name=name, kind=kind, values=others))
    if stated.distinct and matching(stated.texts, r"\d+(\.0)?").all():
        reading.guesses.decimal_marks[name] = "."  # so that later files read these codes alike
    column = convert(name, cells, "category", reading)
    warn_of_lookalikes(f"'{name}'", column.cells.texts, reading)
    return column


def _likely_kinds(
    name: str, texts: Texts, ids: Cells, period: Times | None, reading: Reading
) -> Iterator[Kind]:
    """Those worth an attempt, by cheap signs."""
    if not len(texts):
        return
    if len(texts) < 10 and matching(texts, _SURELY_BOOLEAN).all():
        yield "boolean"
    dated, date_format = resemble_dates(texts), reading.given("date_format")
    # The user's own format may resemble no date.
    as_told = date_format and formatted(texts[:100], date_format) and len(str(texts[0])) >= 8
    # A `Queue time` of 60,000 is a duration, unless as a date it falls in the log's own years.
    timed = names_a_time(name) and share_near(texts, period) >= 0.5
    if dated or as_told or timed or names_a_date(name):
        yield "date"
    wordy = matching(texts[:100], _WORDY).sum() > _MOST_STRAY_TEXTS
    others = texts.filter(~matching(texts, NINES))
    if not (dated or wordy or are_codes(name, others if len(others) else texts, ids.distinct)):
        yield "number"


def convert(name: str, cells: Cells, kind: Kind, reading: Reading) -> TypedColumn:
    """The column in this kind. A value that does not fit is missing, with a warning."""
    if kind == "category":
        numbered = name in reading.guesses.decimal_marks or name in reading.earlier.decimal_marks
        cells = cells.without(NO_VALUE if numbered else NULLS)
        # pandas writes 12.0 in a column of ids with a gap.
        if (numbered or names_a_label(name)) and matching(cells.texts, r"\d+\.0").any():
            cells = cells.replaced(r"^(\d+)\.0$", r"\1")
        return TypedColumn(kind, cells)
    cells = cells.without(NO_VALUE)
    return _accepted(name, cells, kind, _parsed(name, cells, kind, reading), None, reading)


def misfits(name: str, cells: Cells, kind: Kind, reading: Reading) -> Flags:
    """Per row, whether it has a value that is not of this kind."""
    if kind == "category":
        return np.zeros(len(cells), bool)
    cells = cells.without(NO_VALUE)
    return cells.spread(_parsed(name, cells, kind, reading).unfit)


def _parsed(name: str, cells: Cells, kind: Kind, reading: Reading) -> _Parsed:
    """For each of the cells' texts. It leaves no trace, so a kind can be tried."""
    if kind == "boolean":
        answers = [matching(cells.texts, NO), matching(cells.texts, YES)]
        return Numbers(np.select(answers, [0, 1], np.nan))
    if kind == "date":
        return dates_of(name, cells, reading)
    # Semicolons separate the columns where commas are taken.
    commas = reading.guesses.options.separator == ";" and matching(cells.texts, ".*,.*").any()
    usual = reading.guesses.options.decimal or ("," if commas else ".")
    return parse_numbers(cells.texts, _known_mark(name, cells, reading) or usual)


def _known_mark(name: str, cells: Cells, reading: Reading) -> str:
    told = "." if cells.typed else reading.given("decimal")
    return told or reading.earlier.decimal_marks.get(name) or reading.remembered("decimal")


def _accepted(
    name: str, cells: Cells, kind: Kind, parsed: _Parsed, period: Times | None, reading: Reading
) -> TypedColumn:
    """Less misfits and placeholders. How it is written goes into the plan, and the user is told."""
    if isinstance(parsed, Dates):
        record_assumptions(name, cells, parsed, reading)
        if parsed.order:
            reading.guesses.date_orders[name] = parsed.order
        if parsed.unit or parsed.order not in (None, reading.guesses.date_order):
            reading.note(f"'{name}' has dates written {parsed.unit or parsed.order}.")
        unset = placeholder_times(name, cells, parsed.values, period, reading, not reading.like)
    else:
        if parsed.mark and not cells.typed:
            reading.guesses.decimal_marks[name] = parsed.mark
            if parsed.in_doubt and not _known_mark(name, cells, reading):
                at = int(matching(cells.texts, ".*[.,].*").argmax())
                figures = {"text": cells.texts[at].as_py(), "number": float(parsed.values[at])}
                fix = {"decimal": "," if parsed.mark == "." else "."}
                reading.warn(notice("decimal-mark", fix, name=name, **figures))
            elif parsed.mark == ",":
                reading.note(f"'{name}' has a decimal comma (--decimal).")
        unset = placeholder_numbers(name, cells, parsed.values, reading)
    if (unfit := parsed.unfit).any():
        reading.warn(
            f"'{name}' is a {kind}, so {counted(cells.spread(unfit).sum(), 'value')} "
            f"that cannot be read as one count as missing: {quoted(cells.texts.filter(unfit), 3)}."
        )
    return TypedColumn(kind, cells.blanked(unfit | unset), parsed.values[~(unfit | unset)])


def guess_decimal_mark(columns: Iterable[Cells], reading: Reading) -> None:
    """The mark of the file's clear columns settles those that hold only the likes of `1.234`."""
    samples = (cells.texts[:1000] for cells in columns if not cells.typed)
    parsed = (parse_numbers(texts) for texts in samples if matching(texts, r".*\d[.,]\d.*").any())
    marks = {found.mark for found in parsed if not found.in_doubt and found.unfit.mean() < 0.1}
    if len(marks) == 1:
        reading.guess(decimal=marks.pop())


def warn_of_lookalikes(what: str, texts: Texts, reading: Reading) -> None:
    """Values stay as written, but `North` beside `NORTH` is seldom meant."""
    if reading.like or len(texts) > _MOST_COMPARED:
        return
    spellings = defaultdict(list)
    for text in texts.to_pylist():
        spellings[" ".join(normalize("NFKC", text).casefold().rstrip(".").split())].append(text)
    if alike := [found for plain, found in spellings.items() if len(found) > 1 and len(plain) > 1]:
        reading.warn(
            f"{what} has values that differ only in letter case, spacing or a final point, such as "
            f"{quoted(alike[0], 3)}. They count as different; unify them if they are not."
        )
