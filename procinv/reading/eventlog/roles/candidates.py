"""A table's columns as candidates for a role, judged on a sample at any size of log."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from procinv.core.log import Flags, Ints, Times
from procinv.reading.eventlog.case_ids import NO_IDS
from procinv.reading.headings import hints_at, stem
from procinv.reading.reading import Reading
from procinv.reading.table.time_columns import (
    DAY_NUMBER,
    Shape,
    are_parts_of_a_day,
    is_time_of_day,
    sample_texts,
    shape_of,
    spaced_rows,
)
from procinv.reading.values.cells import NO_VALUE, Cells, Texts, matching

_ROWS, _MOST_ROWS, _MOST_SCANNED = 5_000, 10_000, 1_000_000
_FEWEST_CASES = 50
AMPLE_STEPS = 20
"""Of events that follow another in their case."""
MOST = 0.9


@dataclass(frozen=True, eq=False)
class Sample:
    """A few thousand rows in whole cases, case by case."""

    rows: Ints
    cases: Ints
    tied: Flags | np.bool_ = np.False_
    """For each row but the last, whether the next has the same time."""

    @classmethod
    def of(cls, ids: Cells) -> "Sample":
        codes = ids.codes[:_MOST_SCANNED]
        stride = max(min(len(codes) // _ROWS, int(codes.max()) // _FEWEST_CASES), 1)
        rows = np.flatnonzero((codes >= 0) & (codes % stride == 0))
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        rows = rows[np.argsort(codes[rows], kind="stable")]
        return cls(rows, codes[rows].astype(np.int64))

    @cached_property
    def steps(self) -> Flags:
        """For each row but the last, whether the next is of the same case."""
        return np.asarray(np.diff(self.cases) == 0)

    @property
    def ample(self) -> bool:
        """Whether it has events enough to show what changes within cases."""
        return bool(self.steps.sum() >= AMPLE_STEPS)

    def cells(self, column: Cells) -> Cells:
        return column.take(self.rows).without(NO_VALUE)

    def by(self, times: Times) -> "Sample":
        """With each case's rows in the order of these times, one for each row of the sample."""
        order = np.lexsort([times, self.cases])
        return Sample(self.rows[order], self.cases, times[order][1:] == times[order][:-1])

    def varies(self, column: Cells) -> bool:
        """Whether some case has more than one value."""
        cells = self.cells(column)
        codes, cases = cells.codes[cells.filled], self.cases[cells.filled]
        return bool(((np.diff(codes) != 0) & (np.diff(cases) == 0)).any())


@dataclass(frozen=True, eq=False)
class Column:
    """What a column's values show by themselves."""

    name: str
    cells: Cells
    reading: Reading

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.cells, self.reading)

    @cached_property
    def texts(self) -> Texts:
        """A hundred of its values."""
        return sample_texts(self._labels)

    @cached_property
    def _labels(self) -> Cells:
        return self.cells.take(spaced_rows(len(self.cells))).without(NO_IDS)

    @cached_property
    def sample(self) -> Sample:
        """With the column as the case id."""
        return Sample.of(self.cells)

    @property
    def distinct(self) -> int:
        return self.cells.distinct

    @property
    def is_key(self) -> bool:
        return self.distinct == int(self.cells.filled.sum())

    @property
    def is_number(self) -> bool:
        return self.shape in (Shape.NUMBER, Shape.DIGITS, Shape.COUNT)

    @property
    def counts_days(self) -> bool:
        headed = self.is_number and hints_at("timestamp", self.name)
        return headed and bool(matching(self.texts, DAY_NUMBER).all())

    @cached_property
    def coverage(self) -> float:
        """The share of rows that it labels: none if it holds times or measurements."""
        digits = self.shape is Shape.DAY and matching(self.texts, r"\d+").all()
        timed = self.shape in (Shape.MOMENT, Shape.TIME_OF_DAY, Shape.DAY) and not digits
        numbers = matching(self.texts, r"-?[\d.,]*\d").all()
        measured = numbers and matching(self.texts, r"-.*|.*[.,]\d*[1-9]\d*").any()
        return 0.0 if timed or measured else float(self._labels.filled.mean())

    @cached_property
    def is_numbered(self) -> bool:
        """Whether its values differ by digits, as `case-17` and `4711` do, and not by words."""
        if not len(self.texts) or matching(self.texts, r".*\d.*").mean() < MOST:
            return False
        words = pc.unique(pc.replace_substring_regex(self.texts, r"\d+", ""))
        coded = matching(self.texts, r"[\da-fA-F{}-]+|[^ a-z]*\d[^ a-z]*").mean() >= MOST
        return len(words) <= max(1, len(self.texts) // 5) or bool(coded)


Candidates = dict[str, Column]


def shaped(free: Candidates, *shapes: Shape) -> list[str]:
    return [name for name, column in free.items() if column.shape in shapes]


def days_of_times(free: Candidates) -> dict[str, str]:
    """For each column of times of day, the column of its days."""
    place, found = {name: at for at, name in enumerate(free)}, {}
    days = shaped(free, Shape.DAY) or [name for name in free if free[name].counts_days]
    for name, column in free.items() if days else ():
        # Only a heading tells a spreadsheet's times, such as 0.59375.
        parts = hints_at("time of day", name) and are_parts_of_a_day(sample_texts(column.cells))
        if name in days or not (parts or column.shape in (Shape.TIME_OF_DAY, Shape.DIGITS)):
            continue
        day = max(days, key=lambda other: _pairing_score(other, name, place))
        near = any(_pairing_score(day, name, place)[:3]) or abs(place[day] - place[name]) <= 2
        if is_time_of_day(name, column.cells, column.shape, near):
            found[name] = day
    return found


def _pairing_score(day: str, time: str, place: dict[str, int]) -> tuple[bool, bool, bool, float]:
    """As `Start date` has with `Start time`, `Date` with any, and `ERDAT` with `ERZET`."""
    akin = day[:2] == time[:2] and day[:2].isalpha()
    return stem(day) == stem(time), not stem(day), akin, -abs(place[time] - place[day] - 0.25)
