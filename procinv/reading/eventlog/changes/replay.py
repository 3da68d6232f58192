"""A change log replayed: an event for each change of one field, with the others as they stood."""

import numpy as np

from procinv.core.log import Ints
from procinv.core.notices import notice
from procinv.reading.eventlog.changes.cases import all_cases, first_states, todays_values
from procinv.reading.eventlog.changes.columns import change_columns
from procinv.reading.eventlog.changes.rows import cells_at, changes_in_order, first_filled
from procinv.reading.eventlog.changes.timeline import Timeline
from procinv.reading.files import limits
from procinv.reading.reading import Reading
from procinv.reading.table.headings import numbered
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import Cells


def replayed(raw: RawLog, reading: Reading) -> RawLog:
    """The events of a change log. Any other log stays as it is."""
    is_table = raw.case_ids is None and raw.events.length
    if not is_table or (columns := change_columns(raw.events, reading)) is None:
        return raw
    changes, activity = changes_in_order(raw, columns, reading), columns.activity
    by_field = changes.rows_by_field()
    for field in (*reading.earlier.present_columns, activity):
        by_field.setdefault(field, np.arange(0))
    ids, present, created = all_cases(changes, by_field, reading)
    today = todays_values(changes, by_field, present, activity, reading)
    steps = by_field.pop(activity)
    steps = steps[changes.new.filled[steps]]
    states = first_states(changes, steps, ids, today.get(activity), created, reading)
    timeline = Timeline(changes, steps, states.filled, created)
    rows, cases = timeline.rows, timeline.case_of_event
    limits.check_attribute_count(reading.source, len(by_field))
    limits.check_cell_count(reading.source, len(by_field) * len(rows))

    # Without old values, today's would stand in just those cases that never change.
    events, dated = _as_they_stood(by_field, timeline, today if columns.old_value else {}, reading)
    events[activity] = first_filled(cells_at(changes.new, rows), cells_at(states, cases))
    for name, cells in changes.table.columns.items():
        events[numbered(name, events)] = cells_at(cells, timeline.saving_rows)
    time = numbered("time", events)
    events[time] = Cells.of_times(timeline.times)
    log = RawLog(
        Table(events, len(rows), lambda event: f"case '{ids[cases[event]]}'"),
        Cells(cases.astype(np.int32), ids),
        present.columns,
        roles={
            "case": [],
            "activity": [activity],
            "timestamp": [time],
            "start_timestamp": [],
            "order": [],
        },
        dated=dated,
        replayed=True,
    )
    eventless = np.diff(timeline.offsets) == 0
    if eventless.any() and not reading.like:
        lost = ids.filter(eventless).to_pylist()
        reading.warnings.append(notice("cases-without-changes", count=len(lost), cases=lost[:3]))
    return log.take(np.arange(len(rows))) if eventless.any() else log


def _as_they_stood(
    by_field: dict[str, Ints], timeline: Timeline, today: dict[str, Cells], reading: Reading
) -> tuple[dict[str, Cells], frozenset[str]]:
    """Each field's value at each event; and the fields for which that tells nothing of later."""
    changes, values, partial = timeline.changes, {}, []
    for field, rows in by_field.items():
        latest, following = timeline.latest_and_next(rows)
        before = cells_at(changes.old, np.where(latest < 0, following, -1))
        parts, unchanged = [cells_at(changes.new, latest), before], (latest < 0) & (following < 0)
        if field in today:
            parts.append(cells_at(today[field], np.where(unchanged, timeline.case_of_event, -1)))
        elif before.filled.any() and unchanged.any():
            partial.append(field)
        values[field] = first_filled(*parts)
    if partial and not reading.like:
        reading.warnings.append(notice("known-only-if-changed", fields=partial))
    return values, frozenset(by_field).difference(partial)
