"""What a parser hands on: named columns of text, not yet understood."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import numpy as np

from procinv.core.log import Flags, Ints
from procinv.core.wording import counted
from procinv.reading.files import limits
from procinv.reading.headings import numbered
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells, joined, matching

_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|__index_level_\d+__")


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Cells]
    length: int
    where: Callable[[int], str]
    """A row's place in the file, such as `line 5`."""
    origins: Ints | None = None
    """Each row's index in the table that was given, if it was one."""

    def joined(self, names: list[str], separator: str = "+") -> Cells:
        """Several columns in one role, as one; blank for none."""
        parts = [self.columns[name] for name in names]
        return joined(parts, separator) if parts else Cells.blank(self.length)

    def first(self, rows: Flags) -> str:
        """The place of the first of these rows."""
        return self.where(int(rows.argmax()))

    def warn_left_out(self, rows: Flags, noun: str, why: str, reading: Reading) -> None:
        if rows.any():
            count = counted(rows.sum(), noun)
            reading.warn(f"Left out {count} {why}, the first in {self.first(rows)}.")

    def filter(self, kept: Flags) -> "Table":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, rows: Ints) -> "Table":
        where = self.where
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        origins = None if self.origins is None else self.origins[rows]
        return Table(columns, len(rows), lambda row: where(int(rows[row])), origins)


@dataclass(frozen=True, eq=False)
class RawLog:
    events: Table
    case_ids: Cells | None = None
    """Per event, where the source groups events into cases itself."""
    case_columns: dict[str, Cells] = field(default_factory=dict)
    """A row for each of the texts of `case_ids`."""
    classifier: tuple[str, ...] = ()
    """The columns that the source itself says name the activity."""
    event_ids: Ints | None = None
    """Per row, where one event may belong to several cases and has a row for each."""
    roles: dict[str, list[str]] = field(default_factory=dict)
    """By option, such as `activity`: columns that an earlier step has settled, or [] for none.
    They overrule the options, and the plan does not keep them."""
    dated: frozenset[str] = frozenset()
    """The events' columns whose values the file itself dates."""
    replayed: bool = False
    """Whether it was made from a change log: in order, joined to its case table, and with a
    value of its own at each event in every column of the events."""

    @property
    def ids(self) -> Cells:
        """`case_ids`, once the cases are known."""
        assert self.case_ids is not None
        return self.case_ids

    def take(self, rows: Ints) -> "RawLog":
        """These events, and only the cases that have one of them."""
        cases = np.unique(self.ids.codes[rows])
        return replace(
            self,
            events=self.events.take(rows),
            case_ids=self.ids.take(rows),
            case_columns={name: cells.take(cases) for name, cells in self.case_columns.items()},
            event_ids=None if self.event_ids is None else self.event_ids[rows],
        )


def table_of(
    columns: Iterable[tuple[str, Cells]],
    reading: Reading,
    where: Callable[[int], str] = lambda row: f"row {row + 1}",
) -> Table:
    """The table of these columns, less row numbers, empty rows and repeats of the heading."""
    named: dict[str, Cells] = {}
    length = 0
    for number, (heading, cells) in enumerate(columns, 1):
        length = len(cells)
        limits.check_size(reading.source, number)
        limits.check_field_lengths(reading.source, cells.texts)
        name = " ".join(normalize("NFC", heading).strip("\ufeff").split())
        if _UNNAMED.fullmatch(name):
            numbers = cells.distinct == cells.filled.sum() and matching(cells.texts, r"\d+").all()
            if not cells.distinct or (numbers and not named):
                continue
            name = f"column {number}"
        named[numbered(name, named)] = cells
    filled, repeated = np.zeros(length, bool), np.ones(length, bool)
    for name, cells in named.items():
        filled |= cells.filled
        repeated &= cells.filled & (cells.codes == cells.texts.index(name).as_py())
    if named and repeated.any():
        reading.note(f"Skipped {counted(repeated.sum(), 'repeat')} of the heading.")
    return Table(named, length, where, np.arange(length)).filter(filled & ~repeated)
