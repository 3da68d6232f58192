"""From columns of text to an event log: everything that all formats share after parsing."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Floats, Ints, Schema, Times
from procinv.core.sources import file_of
from procinv.core.wording import counted, legible, quoted
from procinv.reading.eventlog.as_of import read_as_of
from procinv.reading.eventlog.attributes import Attributes, EventIndex, read_attributes
from procinv.reading.eventlog.case_ids import linked_cases
from procinv.reading.eventlog.case_table import case_table_columns
from procinv.reading.eventlog.clock import dated, read_times
from procinv.reading.eventlog.lifecycle import completions, label_events
from procinv.reading.eventlog.order import event_order
from procinv.reading.eventlog.roles.finding import Roles, find_roles
from procinv.reading.reading import Reading
from procinv.reading.table.headings import numbered
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import Cells, joined, matching
from procinv.reading.values.column_signs import warn_of_lookalikes
from procinv.reading.values.kinds import NO_VALUE
from procinv.reading.values.numbers import numbers_of

_MANY_EVENTS = 50


def assemble(raw: RawLog, reading: Reading) -> EventLog:
    if not raw.events.length:
        raise ProcinvError(
            f"{reading.source} has no events, only a heading. Check the export's filters."
        )
    raw, roles = find_roles(raw, reading)
    assert raw.case_ids is not None
    ids, table = raw.case_ids, raw.events
    moments, starts = read_times(table, roles, reading)
    if moments is None:
        by = f"the order of {quoted(roles.order)}" if roles.order else "the file's order"
        reading.notes.append(f"There are no timestamps, so the events keep {by}.")
    tie_breaks = [_counter(roles.order, table, reading), starts]
    order = event_order(ids.codes.astype(np.int64), [moments, *tie_breaks], reading)
    times = dated(moments)
    if (as_of := reading.given("as_of")) is None:
        return _in_order(raw, roles, order, times, starts, reading)
    # Rows are cut before kinds and levels are inferred, so that no later row has a say in those.
    then = read_as_of(as_of, _timeline(raw, roles, order, times, starts, reading), reading)
    assert then.rows is not None
    raw, order = raw.take(then.rows), np.arange(then.event_count)
    return _in_order(raw, roles, order, then.times, then.step_starts, reading, then)


def _timeline(
    raw: RawLog,
    roles: Roles,
    order: Ints,
    times: Times | None,
    starts: Times | None,
    reading: Reading,
) -> EventLog:
    """The log without its attributes."""
    assert raw.case_ids is not None
    cases = len(raw.case_ids.texts)
    activities = joined([raw.events.columns[name] for name in roles.activity], "+")
    return EventLog(
        case_ids=np.arange(cases, dtype=object),
        offsets=np.concatenate([[0], np.cumsum(np.bincount(raw.case_ids.codes))]),
        activities=activities.take(order).categorical(),
        times=None if times is None else times[order],
        step_starts=None if starts is None else starts[order],
        case_values=pd.DataFrame(index=range(cases)),
        event_values=pd.DataFrame(index=range(len(order))),
        rows=order,
        source=reading.source,
    )


def _in_order(
    raw: RawLog,
    roles: Roles,
    order: Ints,
    times: Times | None,
    starts: Times | None,
    reading: Reading,
    then: EventLog | None = None,
) -> EventLog:
    assert raw.case_ids is not None
    ids, columns = raw.case_ids, raw.events.columns
    activities = _activities(roles.activity, raw.events, reading)
    _warn_of_odd_names(ids, activities, reading)
    labels = label_events(activities, [columns[name] for name in roles.lifecycle], reading)
    offsets = np.concatenate([[0], np.cumsum(np.bincount(ids.codes))])
    for name, cells in case_table_columns(ids.texts, roles.case, columns, reading).items():
        raw.case_columns[numbered(name, raw.case_columns)] = cells
    for name in roles.spent:
        del columns[name]
    if ".order" in roles.order:  # bupaR's, and R writes NA for whatever is missing
        columns.update({name: cells.without({"NA"}) for name, cells in columns.items()})
    index = EventIndex(order, offsets, ids, activities, times)
    attributes = read_attributes(raw.case_columns, columns, index, reading)
    groups = None
    if raw.event_ids is not None:
        groups = linked_cases(ids.codes.astype(np.int64), raw.event_ids, reading)
    log = finished(index, labels.cells, attributes, reading, labels.joined)
    log = replace(log, groups=groups, step_starts=None if starts is None else starts[order])
    if then is not None:
        log = replace(log, exported_at=then.exported_at, cut_short=then.cut_short)
        log = replace(log, stated_open=then.stated_open)
        log = replace(log, schema=replace(log.schema, cut=then.schema.cut))
    if raw.events.origins is not None:
        log = replace(log, rows=raw.events.origins[order])
    return log if labels.kept is None else completions(log, labels.kept[order])


def finished(
    index: EventIndex, labels: Cells, attributes: Attributes, reading: Reading, joined: bool = False
) -> EventLog:
    options = replace(reading.options, as_of=None)
    if (path := file_of(options.case_table)) and path.exists():  # else it is in the database
        options = replace(options, case_table=legible(str(path.resolve())))
    schema = Schema(tuple(attributes.described), options, joined, reading.guesses)
    return EventLog(
        case_ids=index.ids.texts.to_numpy(zero_copy_only=False),
        offsets=index.offsets,
        activities=labels.take(index.order).categorical(),
        times=None if index.times is None else index.times[index.order],
        case_values=attributes.frame("case", len(index.cases)),
        event_values=attributes.frame("event", len(index.order)),
        known_from=attributes.known_from,
        schema=replace(reading.like, lifecycle_joined=joined) if reading.like else schema,
        source=reading.source,
        notes=tuple(reading.notes),
        warnings=tuple(reading.warnings),
    )


def _activities(names: list[str], table: Table, reading: Reading) -> Cells:
    cells = joined([table.columns[name] for name in names], "+")
    if not cells.filled.all():
        blank = np.flatnonzero(~cells.filled)
        raise ProcinvError(
            f"{reading.source}, {table.where(int(blank[0]))}: an event has a blank activity in "
            f"{quoted(names)} ({counted(len(blank), 'such event')} in all). Fill it in or delete "
            "the event, or name another column with --activity."
        )
    return cells


def _counter(names: list[str], table: Table, reading: Reading) -> Floats | None:
    """Per row, a number that rises as the columns' numbers do, the first before the second."""
    columns = [table.columns[name].without(NO_VALUE) for name in names]
    counts = [numbers_of(cells) for cells in columns]
    for name, cells, numbers in zip(names, columns, counts, strict=True):
        if reading.given("order") and (unfit := cells.filled & np.isnan(numbers)).any():
            row = int(unfit.argmax())
            raise ProcinvError(
                f"{reading.source}, {table.where(row)}: {quoted([cells.text(row)])} in '{name}' is "
                "not a number. Give --order a column that counts events."
            )
    if len(counts) > 1:
        return np.lexsort(counts[::-1]).argsort().astype(np.float64)
    return counts[0] if counts else None


def _warn_of_odd_names(ids: Cells, activities: Cells, reading: Reading) -> None:
    """Signs that ids were damaged, or that the wrong column was taken."""
    if reading.like:
        return
    warn_of_lookalikes("The activity", activities.texts, reading)
    if (rounded := matching(ids.texts, r"\d[.,]\d+[eE]\+\d\d")).any():
        reading.warnings.append(
            f"A spreadsheet has rounded case ids, such as {quoted(ids.texts.filter(rounded), 2)}, "
            "which merges different cases. Export the log again with the ids as text."
        )
    for role, cells in (("case", ids), ("activity", activities)):
        if len(cells.texts) == len(cells) >= _MANY_EVENTS:
            reading.warnings.append(
                f"Every event has its own {role}. If that is wrong, name the column with --{role}."
            )
