"""A table's columns as candidates for a role, judged on a sample at any size of log."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from procinv.core.log import Flags, Ints, Times
from procinv.reading.eventlog.case_ids import NO_IDS
from procinv.reading.reading import Reading
from procinv.reading.table.time_columns import Shape, sample_texts, shape_of, spaced_rows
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
