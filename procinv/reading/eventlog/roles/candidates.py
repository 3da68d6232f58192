"""The columns of a table as candidates for a role, and what a guess among them comes to."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from procinv.core.log import Ints, Times
from procinv.reading.eventlog.roles.sample import Sample, spaced_rows
from procinv.reading.reading import Reading
from procinv.reading.table.headings import candidates
from procinv.reading.table.roles import Columns
from procinv.reading.table.time_columns import Shape, shape_of, some_texts, time_cells
from procinv.reading.values.cells import Cells, matching, same_texts
from procinv.reading.values.dates import parse_dates
from procinv.reading.values.kinds import NULLS, date_hints

_FULL = 0.9


@dataclass(frozen=True)
class Guess:
    """Undecided where it has rivals and no columns."""

    columns: list[str] = field(default_factory=list)
    reason: str = ""
    rivals: list[str] = field(default_factory=list)
    """Others that fit too, which the user is to hear of."""


class Profile:
    """What a sample of a column's values shows by itself."""

    def __init__(self, cells: Cells, reading: Reading) -> None:
        self.cells, self._reading = cells, reading

    @cached_property
    def shape(self) -> Shape:
        return shape_of(self.cells, self._reading)

    @cached_property
    def sample(self) -> Sample:
        """With the column as the case id."""
        return Sample.of(self.cells)

    @property
    def distinct(self) -> int:
        return len(self.cells.texts)

    @property
    def is_key(self) -> bool:
        return self.distinct == len(self.cells)

    @cached_property
    def is_label(self) -> bool:
        """Whether nearly every row has a value, and it is no date and no measurement."""
        return self.labels(_FULL)

    def labels(self, share: float) -> bool:
        """Whether it labels at least this share of the rows."""
        cells = self.cells.take(spaced_rows(len(self.cells))).without(NULLS)
        if cells.filled.mean() < share or self.shape in (Shape.MOMENT, Shape.TIME_OF_DAY):
            return False
        texts = some_texts(cells)
        if self.shape is Shape.DAY:
            return bool(matching(texts, r"\d+").all())
        amounts = matching(texts, r"-?[\d.,]*\d")
        return not (amounts.all() and matching(texts, r"-.*|.*[.,]\d*[1-9]\d*").any())

    @cached_property
    def is_numbered(self) -> bool:
        """Whether its values differ by digits, as `case-17` and `4711` do, and not by words."""
        texts = some_texts(self.cells)
        if not len(texts) or matching(texts, r".*\d.*").mean() < _FULL:
            return False
        words = pc.unique(pc.replace_substring_regex(texts, r"\d+", ""))
        coded = matching(texts, r"[\da-fA-F{}-]+|[^ a-z]*\d[^ a-z]*").mean() >= _FULL
        return len(words) <= max(1, len(texts) // 5) or bool(coded)


Profiles = dict[str, Profile]


def times_at(rows: Ints, names: list[str], columns: Columns, reading: Reading) -> Times:
    """NaT where a value is no time."""
    cells = time_cells(names, {name: columns[name].take(rows) for name in names}, reading)
    if cells is None or not len(cells.texts):
        return np.full(len(rows), np.datetime64("NaT", "us"))
    return cells.spread(parse_dates(cells.texts, date_hints(names[0], reading)).values, "NaT")


def determines(one: Cells, other: Cells, rows: Ints) -> bool:
    """Whether each value of `one` comes with a single value of `other`."""
    own = one.codes[rows].astype(np.int64)
    return len(np.unique(own * (len(other.texts) + 2) + other.codes[rows])) == len(np.unique(own))


def headed_as(role: str, free: Profiles) -> list[str]:
    """The columns whose heading names the role most surely."""
    headed = candidates(role, free)
    return without_copies(narrowed(headed, [name for name in headed if free[name].distinct]), free)


def without_copies(names: list[str], free: Profiles) -> list[str]:
    return [
        name
        for at, name in enumerate(names)
        if not any(same_texts(free[it].cells, free[name].cells) for it in names[:at])
    ]


def narrowed(names: list[str], preferred: Collection[str]) -> list[str]:
    """Those that are preferred, unless none is."""
    return [name for name in names if name in preferred] or names
