"""A few thousand rows in whole cases, on which a column's role is judged at any size of log."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.core.log import Flags, Floats, Ints, Times
from procinv.reading.values.cells import Cells
from procinv.reading.values.kinds import NO_VALUE

_ROWS = 5_000
_MOST_ROWS = 10_000
_FEWEST_CASES = 50
_MOST_SCANNED = 1_000_000
_TELLING_STEPS = 20
"""So many events after their case's first show what changes within cases."""


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints
    """Case by case, and within each in the file's order."""
    cases: Ints

    @classmethod
    def of(cls, ids: Cells) -> "Sample":
        codes = ids.codes[:_MOST_SCANNED]
        count = len(ids.texts) if len(codes) == len(ids) else int(codes.max()) + 1
        stride = min(len(codes) // _ROWS, count // _FEWEST_CASES)
        if stride > 1:
            chosen = np.zeros(count + 1, bool)
            chosen[:count:stride] = True
            rows = np.flatnonzero(chosen[codes])
            rows = rows[:: len(rows) // _MOST_ROWS + 1]
        else:  # a small table, or a few long cases
            rows = np.arange(0, len(codes), len(codes) // _MOST_ROWS + 1)
            rows = rows[codes[rows] >= 0]
        rows = rows[np.argsort(codes[rows], kind="stable")]
        return cls(rows, codes[rows].astype(np.int64))

    @cached_property
    def steps(self) -> Flags:
        """For each row but the last, whether the next is of the same case."""
        return np.asarray(np.diff(self.cases) == 0)

    @property
    def telling(self) -> bool:
        return bool(self.steps.sum() >= _TELLING_STEPS)

    @property
    def unbroken(self) -> bool:
        """Whether each case's rows stand together in the file."""
        return bool((np.diff(self.rows)[self.steps] == 1).all())

    def cells(self, column: Cells) -> Cells:
        return column.take(self.rows).without(NO_VALUE)

    def by(self, keys: Times | Floats) -> "Sample":
        """With each case's rows in the order of these keys, one for each row of the sample."""
        return Sample(self.rows[np.lexsort([keys, self.cases])], self.cases)

    def varies(self, column: Cells) -> bool:
        """Whether some case has more than one value."""
        cells = self.cells(column)
        codes, cases = cells.codes[cells.filled], self.cases[cells.filled]
        return bool(((np.diff(codes) != 0) & (np.diff(cases) == 0)).any())


def rises_and_falls(keys: Times | Floats, cases: Ints) -> tuple[int, int]:
    """From each row to the next of the same case."""
    within = np.diff(cases) == 0
    rises, falls = (compare(keys[1:], keys[:-1])[within].sum() for compare in (np.greater, np.less))
    return int(rises), int(falls)


def spaced_rows(length: int) -> Ints:
    """Rows from all over a table."""
    return np.arange(0, min(length, _MOST_SCANNED), min(length, _MOST_SCANNED) // _ROWS + 1)
