"""What a parser hands on: named columns of text, not yet understood."""

import re
from collections.abc import Callable, Sequence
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

    def take(self, rows: Ints) -> "RawLog":
        """These events, and only the cases that have one of them."""
        raw = replace(self, events=self.events.take(rows))
        if self.event_ids is not None:
            raw = replace(raw, event_ids=self.event_ids[rows])
        if self.case_ids is None:
            return raw
        cases = np.unique(self.case_ids.codes[rows]).astype(np.int64)
        columns = {name: cells.take(cases) for name, cells in self.case_columns.items()}
        return replace(raw, case_ids=self.case_ids.take(rows), case_columns=columns)


def table_of(
    names: Sequence[str], columns: Sequence[Cells], where: Callable[[int], str], reading: Reading
) -> Table:
    """The table of these columns, less row numbers, empty rows and repeats of the heading."""
    limits.check_attribute_count(reading.source, len(columns))
    named: dict[str, Cells] = {}
    for number, (heading, cells) in enumerate(zip(names, columns, strict=True), 1):
        limits.check_field_lengths(reading.source, cells.texts)
        name = " ".join(normalize("NFC", heading).strip("\ufeff").split())
        if _UNNAMED.fullmatch(name):
            if not len(cells.texts) or (not named and _counts_rows(cells)):
                continue
            name = f"column {number}"
        named[numbered(name, named)] = cells
    length = len(columns[0]) if columns else 0
    filled, repeated = np.zeros(length, bool), np.ones(length, bool)
    for name, cells in named.items():
        filled |= cells.filled
        repeated &= cells.filled & (cells.codes == cells.texts.index(name).as_py())
    if named and repeated.any():
        reading.notes.append(f"Skipped {counted(repeated.sum(), 'repeat')} of the heading.")
    return Table(named, length, where, np.arange(length)).filter(filled & ~repeated)


def _counts_rows(cells: Cells) -> bool:
    return len(cells.texts) == cells.filled.sum() and bool(matching(cells.texts, r"\d+").all())
