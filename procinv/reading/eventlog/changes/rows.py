"""The rows of a change log, by case and time."""

from dataclasses import dataclass, replace
from unicodedata import normalize

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.log import Floats, Ints, Times
from procinv.reading.eventlog.clock import dated, read_times
from procinv.reading.eventlog.order import counter_of, event_order
from procinv.reading.eventlog.overlaps import without_overlap
from procinv.reading.eventlog.roles.finding import find_roles
from procinv.reading.headings import find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import NULLS, Cells, concatenated
from procinv.reading.values.day_formats import NO_TIME


@dataclass(frozen=True)
class ChangeColumns:
    field: str
    value: str
    old_value: str | None
    activity: str = ""
    """The field whose changes are the events."""


@dataclass(frozen=True, eq=False)
class Changes:
    table: Table
    """The columns that have no role."""
    case: list[str]
    """The headings of the ids."""
    ids: Cells
    times: Times
    moments: Ints
    """Rows that were saved together have one number, and the numbers rise."""
    fields: Cells
    new: Cells
    old: Cells

    def rows_by_field(self) -> dict[str, Ints]:
        """Less markers such as Salesforce's `created`, which never have a value."""
        order = np.argsort(self.fields.codes, kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(self.fields.codes + 1)))[1:]
        valued = self.new.filled | self.old.filled
        named = zip(self.fields.texts.to_pylist(), parts, strict=False)
        return {field: rows for field, rows in named if valued[rows].any()}

    def last_values(self, rows: Ints) -> Cells:
        """Per case, the last new value in these rows. Its texts are all that they ever hold."""
        values = concatenated([self.new.take(rows), self.old.take(rows)])
        last = np.flatnonzero(np.diff(self.ids.codes[rows], append=-1))
        values = replace(values, codes=values.codes[last])
        return values.placed(self.ids.codes[rows[last]], self.ids.distinct)

    def runs_backwards(self) -> bool:
        """Whether it is the new value, and not the old, that a field had after the row before."""
        order = np.argsort(self.fields.codes, kind="stable")
        same = (np.diff(self.fields.codes[order]) == 0) & (np.diff(self.ids.codes[order]) == 0)
        new, old = (cells.take(order).rows().to_pandas() for cells in (self.new, self.old))
        return bool((new == old.shift())[1:][same].sum() > (old == new.shift())[1:][same].sum())

    def first_rows(self, rows: Ints | None = None) -> Ints:
        """Per case, the first of these rows, or of all; -1 where it has none."""
        rows = np.arange(len(self.ids)) if rows is None else rows
        first = np.full(self.ids.distinct, -1)
        first[self.ids.codes[rows[::-1]]] = rows[::-1]
        return first

    def first_times(self) -> Times:
        return np.append(self.times, NO_TIME)[self.first_rows()]


def changes_in_order(table: Table, columns: ChangeColumns, reading: Reading) -> Changes:
    """The roles are found as in any log, with the field for the activity and the values aside."""
    values = [columns.value, columns.old_value]
    others = {name: cells for name, cells in table.columns.items() if name not in values}
    rest = Table(others, table.length, table.where, np.arange(table.length))
    raw, roles = find_roles(RawLog(rest, roles={"activity": [columns.field]}), reading)
    assert raw.events.origins is not None
    ids, rest, origins = raw.ids, raw.events, raw.events.origins
    new, old = (
        table.columns[name].take(origins).without(NULLS) if name else Cells.blank(len(origins))
        for name in values
    )
    fields = field_names(rest.columns[columns.field], reading)
    # A case without any change may still have a row, as an outer join or an empty list gives it.
    timed = np.any([rest.columns[name].filled for name in (columns.field, *roles.timestamp)], 0)
    times = np.full(rest.length, NO_TIME)
    if timed.any():
        clock = replace(roles, start_timestamp=[])
        if (found := dated(read_times(rest.filter(timed), clock, reading)[0])) is None:
            raise ProcinvError(
                f"A change log needs times, and none were found in {reading.source}. Name their "
                "column with --timestamp."
            )
        times[timed] = found
    counter = counter_of(roles.order, rest, reading)
    order = event_order(ids, [times, counter], reading)
    kept = without_overlap([*rest.columns.values(), new, old], ids, fields, times, reading)
    order = order[kept[order]]
    ids, times = replace(ids, codes=ids.codes[order]), times[order]
    moments = _moments(ids, times, None if counter is None else counter[order])
    rest = rest.take(order)
    for name in {*roles.spent, *roles.order} - set(find(reading.chosen("created"), others)):
        del rest.columns[name]
    fields, new, old = (cells.take(order) for cells in (fields, new, old))
    return Changes(rest, roles.case, ids, times, moments, fields, new, old)


def field_names(cells: Cells, reading: Reading) -> Cells:
    """`Status` and `STATUS` are one field, spelled as in the run's file or else as at first."""
    known, spellings = list(reading.earlier.present_columns), dict[str, str]()
    names = [
        spellings.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        for name in known + cells.texts.to_pylist()
    ]
    return cells.reworded(names[len(known) :])


def _moments(ids: Cells, times: Times, saves: Floats | None) -> Ints:
    """A counter parts rows of one time if several share it, as they do Jira's id of a history."""
    new = (np.diff(ids.codes) != 0) | (times[1:] != times[:-1])
    if saves is not None and (~new & (np.diff(saves) == 0)).any():
        new |= np.diff(saves) != 0
    return np.concatenate([[0], np.cumsum(new)])
