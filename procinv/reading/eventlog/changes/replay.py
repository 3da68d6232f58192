"""A change log replayed: an event for each change of one field, with the others as they stood."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import Flags, Ints, Times
from procinv.core.notices import notice
from procinv.reading.eventlog.case_table import read_case_table
from procinv.reading.eventlog.changes.columns import ChangeColumns, change_columns, field_names
from procinv.reading.eventlog.changes.present import LastValues, PresentState, is_headed_as
from procinv.reading.eventlog.changes.timeline import Timeline, moments_of
from procinv.reading.eventlog.clock import dated, parse_times, read_times
from procinv.reading.eventlog.order import counter_of, event_order
from procinv.reading.eventlog.overlaps import without_overlap
from procinv.reading.eventlog.roles.finding import find_roles
from procinv.reading.files import limits
from procinv.reading.reading import Reading
from procinv.reading.table.headings import find, numbered
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import TEXT, Cells, Texts, flags
from procinv.reading.values.kinds import NO_VALUE, NULLS

_NEVER = np.datetime64("NaT", "us")


@dataclass(frozen=True, eq=False)
class _Changes:
    """The rows by case and time."""

    table: Table
    case: list[str]
    ids: Cells
    times: Times
    moments: Ints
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

    def last_values(self, rows: Ints) -> LastValues:
        last = np.flatnonzero(np.diff(self.ids.codes[rows], append=-1))
        written = pa.concat_arrays([cells.take(rows).rows() for cells in (self.new, self.old)])
        values = Cells.of_texts(written)
        cases = self.ids.codes[rows[last]].astype(np.int64)
        return LastValues(cases, replace(values, codes=values.codes[last]))

    def first_rows(self, rows: Ints, cases: int) -> Ints:
        """Per case, the first of these rows; -1 where it has none."""
        first = np.full(cases, -1)
        first[self.ids.codes[rows[::-1]]] = rows[::-1]
        return first


def replayed(raw: RawLog, reading: Reading) -> RawLog:
    """The events of a change log. Any other log stays as it is."""
    is_table = raw.case_ids is None and raw.events.length
    if not is_table or (columns := change_columns(raw.events, reading)) is None:
        return raw
    changes = _in_order(raw, columns, reading)
    by_field = changes.rows_by_field()
    for field in (*reading.earlier.present_columns, columns.activity):
        by_field.setdefault(field, np.arange(0))
    limits.check_attribute_count(reading.source, len(by_field))
    ids, present, created = _cases(changes, by_field, reading)
    today = _todays_values(changes, by_field, present, columns.activity, reading)
    steps = by_field.pop(columns.activity)
    steps = steps[changes.new.filled[steps]]
    first_rows = changes.first_rows(np.arange(len(changes.ids)), len(ids))
    first_times = np.append(changes.times, _NEVER)[first_rows]
    began = np.fmin(created, first_times)
    states = _first_states(changes, steps, ids, today.get(columns.activity), created, reading)
    is_event = np.bincount(steps, minlength=len(changes.ids)) > 0
    timeline = Timeline(
        changes.ids.codes.astype(np.int64),
        changes.fields.codes.astype(np.int64),
        changes.moments,
        is_event,
        opened=states.filled & ~np.isnat(began),
        opened_by_row=began == first_times,
    )
    rows, cases = timeline.rows, timeline.case_of_event
    if lost := ids.filter(np.diff(timeline.offsets) == 0).to_pylist():
        reading.warnings.append(notice("cases-without-changes", count=len(lost), cases=lost[:3]))
    limits.check_cell_count(reading.source, len(by_field) * len(rows))
    events = {columns.activity: _first_filled(_at(changes.new, rows), _at(states, cases))}
    partial = []
    for field, own in by_field.items():
        latest, following = timeline.latest_and_next(own)
        before = _at(changes.old, np.where(latest < 0, following, -1))
        parts = [_at(changes.new, latest), before]
        # Without old values, today's would stand in just those cases that never change.
        if field in today and columns.old_value:
            parts.append(_at(today[field], np.where((latest < 0) & (following < 0), cases, -1)))
        elif before.filled.any() and ((latest < 0) & (following < 0)).any():
            partial.append(field)
        events[field] = _first_filled(*parts)
    if partial:
        reading.warnings.append(notice("known-only-if-changed", fields=partial))
    own_rows = np.where((rows < 0) & timeline.opened_by_row[cases], first_rows[cases], rows)
    for name, cells in changes.table.columns.items():
        events[numbered(name, events)] = _at(cells, own_rows)
    time = numbered("time", events)
    events[time] = Cells.of_times(np.where(rows < 0, began[cases], changes.times[rows]))
    table = Table(events, len(rows), lambda at: f"case '{ids[cases[at]]}'")
    log = RawLog(
        table,
        Cells(cases.astype(np.int32), ids),
        present.columns,
        roles={
            "case": [],
            "activity": [columns.activity],
            "timestamp": [time],
            "start_timestamp": [],
            "order": [],
        },
        dated=frozenset(by_field).difference(partial),
        replayed=True,
    )
    return log.take(np.arange(len(rows))) if lost else log


def _in_order(raw: RawLog, columns: ChangeColumns, reading: Reading) -> _Changes:
    """The roles are found as in any log, with the field for the activity and the values aside."""
    table, values = raw.events, [columns.value, columns.old_value]
    others = {name: cells for name, cells in table.columns.items() if name not in values}
    rest = Table(others, table.length, table.where, np.arange(table.length))
    raw, roles = find_roles(RawLog(rest, roles={"activity": [columns.field]}), reading)
    assert raw.case_ids is not None and raw.events.origins is not None
    ids, rest, origins = raw.case_ids, raw.events, raw.events.origins
    new, old = (
        table.columns[name].take(origins).without(NULLS) if name else Cells.blank(len(origins))
        for name in values
    )
    fields = field_names(rest.columns[columns.field], reading)
    # A case without any change may still have a row, as an outer join or an empty list gives it.
    timed = np.any([rest.columns[name].filled for name in (columns.field, *roles.timestamp)], 0)
    times = np.full(rest.length, _NEVER)
    if timed.any():
        found = dated(
            read_times(rest.filter(timed), replace(roles, start_timestamp=[]), reading)[0]
        )
        if found is None:
            raise ProcinvError(
                f"A change log needs times, and none were found in {reading.source}. Name their "
                "column with --timestamp."
            )
        times[timed] = found
    counter = counter_of(roles.order, rest, reading)
    order = event_order(ids.codes.astype(np.int64), [times, counter], reading)
    kept = without_overlap([*rest.columns.values(), new, old], ids, fields, times, reading)
    order = order[kept[order]]
    moments = moments_of(
        ids.codes[order], times[order], None if counter is None else counter[order]
    )
    rest = rest.take(order)
    for name in {*roles.spent, *roles.order} - set(find(reading.chosen("created") or "", others)):
        del rest.columns[name]
    ids = replace(ids, codes=ids.codes[order])
    return _Changes(
        rest,
        roles.case,
        ids,
        times[order],
        moments,
        *(cells.take(order) for cells in (fields, new, old)),
    )


def _cases(
    changes: _Changes, fields: dict[str, Ints], reading: Reading
) -> tuple[Texts, PresentState, Times]:
    """Every case's id, what the table or each of its rows says of it today, and when it began."""
    ids, codes, columns = changes.ids.texts, changes.ids.codes, {}
    if (table := read_case_table(ids, changes.case, reading)) is not None:
        unchanged = table.keys.texts.filter(~flags(pc.is_in(table.keys.texts, ids)))
        ids = pa.concat_arrays([ids, unchanged])
        columns = table.columns_for(ids, reading)
    first_rows = changes.first_rows(np.arange(len(codes)), len(ids))
    created = reading.chosen("created") or ""
    in_table = find(created, columns)
    known = {item.name: item.level for item in reading.like.attributes} if reading.like else {}
    for name, cells in list(changes.table.columns.items()):
        steady = (
            known.get(name) != "event" and (cells.codes == cells.codes[first_rows[codes]]).all()
        )
        copy = any(is_headed_as(field, name) for field in fields)
        if steady or copy or find(created, [name]):
            columns.setdefault(name, _at(changes.table.columns.pop(name), first_rows))
    if not (found := in_table or find(created, columns)):
        if reading.given("created"):
            raise unknown_name("--created column", created, columns)
        return ids, PresentState(columns), np.full(len(ids), _NEVER)
    cells = columns.pop(found[0]).without(NO_VALUE)
    places = Table({}, len(ids), lambda case: f"case '{ids[case]}'")
    times = (
        dated(parse_times(found[0], cells, places, reading.quiet())) if len(cells.texts) else None
    )
    if times is None:
        raise ProcinvError(f"'{found[0]}' holds no dates. Give --created a column that does.")
    return ids, PresentState(columns), times


def _todays_values(
    changes: _Changes,
    by_field: dict[str, Ints],
    present: PresentState,
    activity: str,
    reading: Reading,
) -> dict[str, Cells]:
    """By field, per case. Its columns leave the present state, so that no event gets them."""
    today, copies = {}, reading.guesses.present_columns
    headed = {name for name in present.columns for field in by_field if is_headed_as(field, name)}
    for field, rows in by_field.items():
        last = changes.last_values(rows)
        known = [
            name
            for name in reading.earlier.present_columns.get(field, ())
            if name in present.columns
        ]
        copies[field] = list(dict.fromkeys(known + present.copies_of(field, last, headed)))
        if copies[field]:
            # No case has changed to the first state, so its other name cannot be learned.
            today[field] = present.in_words_of(last, copies[field][0], only=field == activity)
        if field == activity and field in today and not reading.like:
            _warn_if_behind(last, today[field], reading)
    if used := list(dict.fromkeys(name for names in copies.values() for name in names)):
        reading.notes.append(notice("todays-values", columns=used))
    for name in used:
        del present.columns[name]
    if present.columns:
        reading.notes.append(notice("undated-columns", columns=list(present.columns)))
    return today


def _warn_if_behind(last: LastValues, today: Cells, reading: Reading) -> None:
    other = pc.not_equal(today.take(last.cases).rows(), last.values.rows())
    if count := pc.sum(other).as_py():
        reading.warnings.append(notice("changes-behind", count=count))


def _first_states(
    changes: _Changes,
    steps: Ints,
    ids: Texts,
    today: Cells | None,
    created: Times,
    reading: Reading,
) -> Cells:
    """Per case, the state before its first change. Blank where that change is its beginning."""
    first = changes.first_rows(steps, len(ids))
    states = _at(changes.old, first)
    begun_in = _first_filled(states, _at(changes.new, first))
    counts = np.bincount(begun_in.codes[begun_in.filled], minlength=len(begun_in.texts))
    seen = begun_in.texts.take(np.argsort(-counts, kind="stable")).to_pylist()
    usual = reading.guesses.first_states = reading.earlier.first_states or seen
    if today is not None:
        states = _first_filled(states, _at(today, np.where(first < 0, np.arange(len(ids)), -1)))
    if usual and (unknown := (first < 0) & ~states.filled).any():
        assumed = Cells(unknown.astype(np.int32) - 1, pa.array(usual[:1], TEXT))
        states = _first_filled(states, assumed)
        reading.notes.append(
            notice("first-state-assumed", count=int(unknown.sum()), state=usual[0])
        )
    unusual: Flags = states.spread(~flags(pc.is_in(states.texts, pa.array(usual, TEXT))), False)
    if reading.like:
        # A later file may hold only recent changes, and then an older case did not begin so.
        cut = unusual & ~(created >= np.fmin.reduce(changes.times))
        return _at(states, np.where(cut, -1, np.arange(len(ids))))
    if usual and unusual.any():
        names = _at(states, np.flatnonzero(unusual)).texts.to_pylist()
        reading.warnings.append(notice("changes-missing", count=int(unusual.sum()), states=names))
    return states


def _at(cells: Cells, rows: Ints) -> Cells:
    """Blank where the row is -1."""
    found = np.flatnonzero(rows >= 0)
    return cells.take(rows[found]).placed(found, len(rows))


def _first_filled(*parts: Cells) -> Cells:
    return Cells.of_texts(pc.coalesce(*(part.rows() for part in parts)), parts[0].typed)
