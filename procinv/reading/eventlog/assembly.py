"""A table becomes an event log in two steps: a plan is inferred, and then applied.

All guessing, and all that the user is told, belongs to `infer`. For a later file it starts from
the run's plan, and guesses only what that leaves open.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Flags, Ints, Schema, Times
from procinv.core.point_in_time import log_as_of
from procinv.core.sources import file_of
from procinv.core.times import iso_time
from procinv.core.wording import counted, legible, quoted
from procinv.reading.eventlog.attributes import infer_attributes, with_attributes
from procinv.reading.eventlog.case_ids import linked_cases
from procinv.reading.eventlog.case_table import add_case_table
from procinv.reading.eventlog.clock import dated, read_times
from procinv.reading.eventlog.lifecycle import completions, label_events
from procinv.reading.eventlog.order import counter_of, event_order
from procinv.reading.eventlog.overlaps import without_overlap
from procinv.reading.eventlog.roles.finding import Roles, find_roles
from procinv.reading.eventlog.unfinished import stated_open, written_at_end
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog
from procinv.reading.values.cells import TEXT, Cells, matching
from procinv.reading.values.dates import parse_dates
from procinv.reading.values.kinds import TypedColumn, warn_of_lookalikes

_MANY_EVENTS = 50


@dataclass(frozen=True, eq=False)
class TypedTable:
    """A table whose every column has been parsed, once."""

    timeline: EventLog
    """The events in order, without attributes. Its `rows` are those of the columns."""
    columns: dict[str, TypedColumn]
    origins: Ints | None = None
    completing: Flags | None = None
    """Per row, where only the events that complete an activity are to stay."""


def assemble(raw: RawLog, reading: Reading) -> EventLog:
    return apply(*infer(raw, reading))


def infer(raw: RawLog, reading: Reading) -> tuple[Schema, TypedTable]:
    """The plan, and the table as parsed on the way to it."""
    if not raw.events.length:
        raise ProcinvError(f"{reading.source} has no events, only a heading. Check the export.")
    raw, roles = find_roles(raw, reading)
    raw, timeline = _in_order(raw, roles, reading)
    ids, columns = raw.ids, raw.events.columns
    activities = raw.events.joined(roles.activity)
    if (blank := ~activities.filled).any():
        raise ProcinvError(
            f"{reading.source}, {raw.events.first(blank)}: an event has a blank activity in "
            f"{quoted(roles.activity)} ({counted(blank.sum(), 'such event')} in all). Fill it in "
            "or delete the event, or name another column with --activity."
        )
    if not reading.like:
        _warn_of_odd_names(ids, activities, reading)
    labels = label_events(activities, [columns[name] for name in roles.lifecycle], reading)
    if not raw.replayed:
        add_case_table(raw, roles.case, reading)
    for name in roles.spent:
        del columns[name]
    if ".order" in roles.order:  # bupaR's, and R writes NA for whatever is missing
        columns.update({name: cells.without({"NA"}) for name, cells in columns.items()})
    if raw.event_ids is not None:
        timeline = replace(timeline, groups=linked_cases(ids.codes, raw.event_ids, reading))
    assert timeline.rows is not None
    timeline = replace(timeline, activities=labels.cells.take(timeline.rows).categorical())
    plan, table = planned(raw, timeline, activities, reading)
    table = replace(table, origins=raw.events.origins, completing=labels.kept)
    return replace(plan, lifecycle_joined=labels.joined), table


def planned(
    raw: RawLog, timeline: EventLog, activities: Cells, reading: Reading
) -> tuple[Schema, TypedTable]:
    """The end of `infer`, once only attributes are left in the table."""
    attributes, columns = infer_attributes(raw, timeline, activities, reading)
    options = replace(reading.options, as_of=None)
    if (path := file_of(options.case_table)) and path.exists():  # else it is in the database
        options = replace(options, case_table=legible(str(path.resolve())))
    plan = reading.like or Schema(options=options, guesses=reading.guesses)
    zoned = replace(plan.options, timezone=options.timezone or plan.options.timezone)
    plan = replace(plan, options=zoned, attributes=attributes, cut=timeline.schema.cut)
    timeline = replace(timeline, notes=tuple(reading.notes), warnings=tuple(reading.warnings))
    return plan, TypedTable(timeline, columns)


def apply(plan: Schema, table: TypedTable) -> EventLog:
    rows = table.timeline.rows
    log = with_attributes(table.timeline, plan.attributes, table.columns)
    log = replace(log, schema=plan, rows=None if table.origins is None else table.origins[rows])
    return log if table.completing is None else completions(log, table.completing[rows])


def timeline_of(
    ids: Cells, activities: Cells, order: Ints, times: Times | None, source: str
) -> EventLog:
    """The log of a table's rows in this order, without attributes."""
    return EventLog(
        case_ids=ids.texts.to_numpy(zero_copy_only=False),
        offsets=np.concatenate([[0], np.cumsum(np.bincount(ids.codes[order]))]),
        activities=activities.take(order).categorical(),
        times=None if times is None else times[order],
        case_values=pd.DataFrame({}, pd.RangeIndex(ids.distinct)),
        event_values=pd.DataFrame({}, pd.RangeIndex(len(order))),
        rows=order,
        source=source,
    )


def _in_order(raw: RawLog, roles: Roles, reading: Reading) -> tuple[RawLog, EventLog]:
    table = raw.events
    moments, starts = read_times(table, roles, reading)
    if moments is None:
        by = f"the order of {quoted(roles.order)}" if roles.order else "the file's order"
        reading.note(f"There are no timestamps, so the events keep {by}.")
    keys = [moments, counter_of(roles.order, table, reading)]
    keys += [starts] if "ties by start" in reading.earlier.repairs else []
    order = event_order(raw.ids, [] if raw.replayed else keys, reading)
    activities = table.joined(roles.activity)
    times = dated(moments)
    if times is not None and table.origins is not None and raw.event_ids is None:
        kept = without_overlap(table.columns.values(), raw.ids, activities, times, reading)
        order = order[kept[order]]
    timeline = timeline_of(raw.ids, activities, order, times, reading.source)
    timeline = replace(timeline, step_starts=None if starts is None else starts[order])
    timeline = replace(timeline, stated_open=stated_open(timeline, table, roles, reading))
    late = written_at_end(timeline, table, roles, reading)
    if late and roles.state_end:  # its event is the entry
        reading.note(f"Left out, as they are written when a state ends: {quoted(late)}.")
        roles.spent.update(late)
    if (as_of := reading.options.as_of) is None:
        return raw, timeline
    # Rows are cut before kinds and levels are inferred, so that no later row has a say in those.
    then = read_as_of(as_of, timeline, reading)
    assert then.rows is not None and then.times is not None and times is not None
    raw = raw.take(then.rows)
    ended = np.where(times[then.rows] > then.times, -1, np.arange(then.event_count))
    for name in set(late) - roles.spent:
        raw.events.columns[name] = raw.events.columns[name].take(ended)
    return raw, replace(then, rows=np.arange(then.event_count))


def _warn_of_odd_names(ids: Cells, activities: Cells, reading: Reading) -> None:
    """Signs that ids were damaged, or that the wrong column was taken."""
    warn_of_lookalikes("The activity", activities.texts, reading)
    if (rounded := matching(ids.texts, r"\d[.,]\d+[eE]\+\d\d")).any():
        reading.warn(
            f"A spreadsheet has rounded case ids, such as {quoted(ids.texts.filter(rounded), 2)}, "
            "which merges different cases. Export the log again with the ids as text."
        )
    for role, cells in (("case", ids), ("activity", activities)):
        if cells.distinct == len(cells) >= _MANY_EVENTS:
            reading.warn(f"Every event has its own {role}. If that is wrong, give --{role}.")


def read_as_of(as_of: str, log: EventLog, reading: Reading) -> EventLog:
    """The time is in the zone, and the order of day and month, that the log's times have."""
    if (dates := parse_dates(pa.array([as_of.strip()], TEXT), reading)).unfit[0]:
        raise ProcinvError(
            f"--as-of '{as_of}' is not a clear time. Write it as 2024-03-01 or '2024-03-01 14:30'."
        )
    moment = dates.values[0]
    then = log_as_of(log, moment)
    reading.note(
        f"As of {iso_time(moment)}: left out "
        f"{counted(log.event_count - then.event_count, 'later event')}, and "
        f"{counted(log.case_count - then.case_count, 'case')} not yet begun (--as-of)."
    )
    return then
