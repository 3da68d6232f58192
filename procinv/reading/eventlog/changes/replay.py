"""A change log replayed: an event for each change of one field, with the others as they stood."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Ints, Times
from procinv.core.notices import notice
from procinv.reading.eventlog.assembly import assemble
from procinv.reading.eventlog.changes.cases import (
    all_cases,
    creation_times,
    first_states,
    todays_values,
)
from procinv.reading.eventlog.changes.columns import change_columns, restates_the_change
from procinv.reading.eventlog.changes.rows import Changes, changes_in_order
from procinv.reading.files import limits
from procinv.reading.headings import numbered
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import Cells, first_filled
from procinv.reading.values.kinds import convert


class Timeline:
    """A case's events are its beginning, if it `opens` in a known state, and then its `steps`."""

    def __init__(self, changes: Changes, steps: Ints, opens: Flags, created: Times) -> None:
        self.changes, cases = changes, changes.ids.codes
        began = np.fmin(created, changes.first_times())
        opens = opens & ~np.isnat(began)
        counts = np.bincount(cases[steps], minlength=len(opens)) + opens
        self.case_of_event = np.repeat(np.arange(len(opens)), counts)

        is_step = np.bincount(steps, minlength=len(cases)) > 0
        next_event = np.cumsum(is_step) - is_step + np.cumsum(opens)[cases]
        at_opening = opens[cases] & (changes.times == began[cases])
        self.shown_from: Ints = next_event - _with_previous_event(changes, is_step, at_opening)
        """Per row, the first event that has its value."""

        self.rows = np.full(counts.sum(), -1)
        """Per event, its row; -1 for a beginning."""
        self.rows[next_event[steps]] = steps
        self.times = np.where(self.rows < 0, began[self.case_of_event], changes.times[self.rows])
        first = changes.first_rows()[self.case_of_event]
        saved_then = (self.rows < 0) & (self.shown_from[first] == np.arange(len(first)))
        self.saving_rows = np.where(saved_then, first, self.rows)
        """The same, but a beginning has the row that was saved with it, if one was."""

    def latest_and_next(self, rows: Ints) -> tuple[Ints, Ints]:
        """Per event, of these rows in its case: the latest by then, and the next. -1 for none."""
        count = np.cumsum(np.bincount(self.shown_from[rows], minlength=len(self.rows) + 1))[:-1]
        padded, cases = np.append(rows, -1), np.append(self.changes.ids.codes[rows], -1)
        latest, following = (
            np.where(cases[at] == self.case_of_event, padded[at], -1) for at in (count - 1, count)
        )
        return latest, following


def _with_previous_event(changes: Changes, is_step: Flags, at_opening: Flags) -> Flags:
    """Per row, whether it was saved with the event before it, and so is seen there."""
    moments, fields = changes.moments, changes.fields.codes + 1
    in_moment = np.bincount(moments, is_step).astype(np.int64)
    before = np.cumsum(is_step) - is_step - (np.cumsum(in_moment) - in_moment)[moments]
    after = in_moment[moments] - before
    # Between two events of one moment, a field goes with the side on which it usually stands.
    side = ((before > 0) & (after == 0)).astype(int) - ((before == 0) & (after > 0))
    follows = np.bincount(fields, side)[fields] >= 0
    with_step = (before > 0) & ((after == 0) | follows) & ~is_step
    first_moment = moments[np.searchsorted(changes.ids.codes, changes.ids.codes)]
    return np.asarray(with_step | (at_opening & (before + after == 0) & (moments == first_moment)))


def replay(raw: RawLog, reading: Reading) -> EventLog | None:
    """None for a log that is no change log."""
    is_table = raw.case_ids is None and raw.events.length
    if not is_table or (columns := change_columns(raw.events, reading)) is None:
        return None
    changes, activity = changes_in_order(raw.events, columns, reading), columns.activity
    by_field = changes.rows_by_field()
    for field in (*reading.earlier.present_columns, activity):
        by_field.setdefault(field, np.arange(0))
    changes, present = all_cases(changes, by_field, reading)
    ids, created = changes.ids.texts, creation_times(changes, present, reading)
    today = todays_values(changes, by_field, present.columns, reading)
    steps = by_field.pop(activity)
    steps = steps[changes.new.filled[steps]]
    states = first_states(changes, steps, today.get(activity), created, reading)
    timeline = Timeline(changes, steps, states.filled, created)
    rows, cases = timeline.rows, timeline.case_of_event
    limits.check_size(reading.source, len(by_field), len(rows))

    # Without old values, today's would stand in just those cases that never change.
    events = _as_they_stood(by_field, timeline, today if columns.old_value else {}, reading)
    events[activity] = first_filled(changes.new.take(rows), states.take(cases))
    for name, cells in changes.table.columns.items():
        if not restates_the_change(name):
            events[numbered(name, events)] = cells.take(timeline.saving_rows)
    time = numbered("time", events)
    events[time] = Cells.of_times(timeline.times)
    table = Table(events, len(rows), lambda event: present.where(cases[event]))
    roles = {"activity": [activity], "timestamp": [time], "start_timestamp": [], "order": []}
    raw = RawLog(table, Cells(cases.astype(np.int32), ids), present.columns, roles=roles)
    raw = replace(raw, dated=frozenset(by_field), replayed=True)
    eventless = np.bincount(cases, minlength=len(ids)) == 0
    if eventless.any() and not reading.like:
        lost = ids.filter(eventless).to_pylist()
        reading.warn(notice("cases-without-changes", count=len(lost), cases=lost[:3]))
    log = assemble(raw.take(np.arange(len(rows))) if eventless.any() else raw, reading)
    log = replace(log, changes=_dated_values(changes, by_field, log, reading))
    inferred = ids.take(cases[rows < 0]).to_pylist()
    return replace(log, inferred_start=pd.Index(log.case_ids).isin(inferred))


def _as_they_stood(
    by_field: dict[str, Ints], timeline: Timeline, today: dict[str, Cells], reading: Reading
) -> dict[str, Cells]:
    """Each field's value at each event."""
    changes, values, partial = timeline.changes, {}, []
    for field, rows in by_field.items():
        latest, following = timeline.latest_and_next(rows)
        before = changes.old.take(np.where(latest < 0, following, -1))
        parts, unchanged = [changes.new.take(latest), before], (latest < 0) & (following < 0)
        if field in today:
            parts.append(today[field].take(np.where(unchanged, timeline.case_of_event, -1)))
        elif before.filled.any() and unchanged.any():
            partial.append(field)
        values[field] = first_filled(*parts)
    if partial and not reading.like:
        reading.guesses.known_if_changed = partial
        reading.warn(notice("known-only-if-changed", fields=partial))
    return values


def _dated_values(
    changes: Changes, by_field: dict[str, Ints], log: EventLog, reading: Reading
) -> pd.DataFrame | None:
    """The rows for `EventLog.changes`, with each value read as its attribute's were."""
    parts, ids = [], changes.ids.texts.to_pandas().array
    reading = replace(reading.quiet(), like=log.schema)
    for item in (item for item in log.attributes if item.name in by_field):
        rows = by_field[item.name]
        if log.exported_at is not None:
            rows = rows[changes.times[rows] <= log.exported_at]
        column = convert(item.name, changes.new.take(rows), item.kind, reading)
        values = pd.Series(column.array(np.arange(len(rows)))).astype("str")
        part = {"case": ids[changes.ids.codes[rows]], "time": changes.times[rows]}
        parts.append(pd.DataFrame({**part, "field": item.name, "value": values}))
    return pd.concat(parts, ignore_index=True) if parts else None
