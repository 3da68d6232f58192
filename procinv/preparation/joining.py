"""Two logs as one: side by side, or a later export laid over an earlier one."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Ints, Level, with_rows, with_texts
from procinv.core.point_in_time import with_values_of

_KEPT_AFTER_END = 2
"""Replaced rows of an ended case, and of each of its events. An age changes at every export."""


def concatenated(first: EventLog, second: EventLog) -> EventLog:
    """The cases of both, with the columns of both. What one log lacks is missing in its cases."""
    first = _with_event_columns(first, second.event_values.columns)
    second = _with_event_columns(second, first.event_values.columns)
    listed = (*first.schema.attributes, *second.attributes, *first.attributes)
    attributes = {item.name: item for item in listed}
    return replace(
        first,
        case_ids=np.concatenate([first.case_ids, second.case_ids]),
        offsets=np.concatenate([first.offsets, second.offsets[1:] + first.event_count]),
        activities=joined_categories(first.activities, second.activities),
        times=None if first.times is None else _joined(first, second, "times", "NaT"),
        step_starts=_joined(first, second, "step_starts", "NaT"),
        stated_open=_joined(first, second, "stated_open", False),
        cut_short=_joined(first, second, "cut_short", False),
        groups=None,  # the examples hold them
        rows=None,
        inferred_start=None,
        case_values=_joined_frames(first.case_values, second.case_values),
        event_values=_joined_frames(first.event_values, second.event_values),
        known_from={
            name: np.concatenate([_known_from(log, name) for log in (first, second)])
            for name in first.known_from | second.known_from
        },
        schema=replace(first.schema, attributes=tuple(attributes.values())),
    )


def joined_categories(first: Any, second: Any) -> pd.Categorical:
    """Categories are made texts first: those of a column without values have no type."""
    parts = [part.rename_categories(part.categories.astype("str")) for part in (first, second)]
    return pd.api.types.union_categoricals(parts)


@dataclass(frozen=True, eq=False)
class Overlay:
    """The stored cases in their order, and then the new ones."""

    log: EventLog
    exported: Ints
    """Per case, its index in the later export; -1 if that lacks it."""
    added_events: int
    repeated_events: int
    withdrawn_events: int
    """Stored events that the later export should have repeated, and does not."""


def overlaid(stored: EventLog, later: EventLog, was_open: Flags, statuses: list[str]) -> Overlay:
    """From a case's first event in `later` on, that export holds. Before it, the stored one does.

    So a whole export, an overlapping one and one of only the recent events all give the same log.
    The values that it replaces are kept, but for those that the events date more closely, such as
    the `statuses`.
    """
    both = replace(concatenated(stored, later), changes=_joined_changes(stored, later))
    count = stored.case_count
    case_of, ids = pd.factorize(both.case_ids)
    of_event = case_of[both.case_of_event]
    is_new = np.arange(both.event_count) >= stored.event_count
    times = pd.Series(both.times).groupby(both.case_of_event).ffill().to_numpy()
    # A step that was under way is known again by its start, since its time is now its end.
    begun = times if both.step_starts is None else np.fmin(both.step_starts, times)
    kept = is_new.copy()
    if later.inferred_start is not None:  # the workspace knows how its own cases began
        kept[both.offsets[count:-1]] = ~later.inferred_start | (case_of[count:] >= count)
    repeated = np.zeros(both.event_count, dtype=bool)
    for moments in [times] if begun is times else [times, begun]:  # one side may lack the start
        marks = pd.DataFrame({"case": of_event, "time": moments, "activity": both.activities.codes})
        marks["repeat"] = marks.groupby([is_new, kept, *marks], dropna=False).cumcount()
        repeated |= marks.assign(unused=is_new & ~kept).duplicated(keep=False).to_numpy()

    exported = np.full(len(ids), -1)
    exported[case_of[count:]] = np.arange(later.case_count)
    since = pd.Series(times[kept]).groupby(of_event[kept]).min().reindex(range(len(ids)))
    withdrawn = ~is_new & ~repeated & (times > since.to_numpy()[of_event])
    kept |= ~is_new & ~repeated & ~withdrawn

    events = np.flatnonzero(kept)[np.argsort(of_event[kept], kind="stable")]
    older = np.bincount(of_event[kept & ~is_new], minlength=len(ids))
    own = np.where(np.arange(len(ids)) < count, np.arange(len(ids)), count + exported)
    newest = np.where(exported < 0, own, count + exported)
    log = replace(
        both,
        case_ids=ids,
        offsets=np.concatenate([[0], np.cumsum(np.bincount(of_event[events]))]),
        activities=both.activities[events],
        event_values=_carried_on(both, events, of_event, is_new),
        **both.arrays_at(events, newest),
        source=later.source,
        notes=later.notes,
        warnings=later.warnings,
    )
    log = _with_newest_values(log, own, newest, older, later)
    if lacking := [name for name in stored.event_values.columns if later.latest(name).isna().all()]:
        log = with_rows(log, "event", stored.event_values[lacking].set_axis(stored.keys("event")))
    active = was_open | (log.lengths[:count] > stored.lengths)
    before = both.take(np.arange(count)).without(statuses)
    log = _with_superseded(log, before, stored.field_names, active, later.exported_at)
    cut = log.cut_short is not None and bool(log.cut_short.any())
    return Overlay(
        replace(log, schema=replace(log.schema, cut=cut)),
        exported,
        added_events=int((kept & is_new & ~repeated).sum()),
        repeated_events=int((is_new & repeated).sum()),
        withdrawn_events=int(withdrawn.sum()),
    )


def _joined_changes(stored: EventLog, later: EventLog) -> pd.DataFrame | None:
    if stored.changes is None:
        return later.changes
    if later.changes is None:  # its events have the newer values
        return stored.changes[~stored.changes["case"].isin(later.case_ids)]
    both = pd.concat([stored.changes, later.changes], ignore_index=True)
    return both.drop_duplicates(keep="last").sort_values("time", kind="stable")


def _carried_on(both: EventLog, events: Ints, of_event: Ints, is_new: Flags) -> pd.DataFrame:
    """A dated field that the later export does not mention stays as it was."""
    values = both.event_values.take(events).reset_index(drop=True)
    cases, news = of_event[events], is_new[events]
    for name in (item.name for item in both.attributes if item.dated and item.name in values):
        mentioned = (values[name].notna() & news).groupby(cases).cummax()
        unmentioned = news & ~mentioned
        before = np.maximum.accumulate(np.where(unmentioned, 0, np.arange(len(events))))
        before = np.where(cases[before] == cases, before, np.arange(len(events)))
        values[name] = values[name].array.take(before)
        if both.changes is not None and both.times is not None:  # it may have changed since
            asked = pd.DataFrame({"case": both.case_ids[both.case_of_event], "time": both.times})
            asked = asked.take(events).reset_index(drop=True)[unmentioned].dropna()
            found = _last_changes(asked, both.changes[both.changes["field"] == name])
            values[name] = with_texts(values[name], values.index.isin(found.index), found)
    return values


def _last_changes(asked: pd.DataFrame, changes: pd.DataFrame) -> "pd.Series[str]":
    """For the rows of `asked` whose `case` had a change by their `time`: the latest value."""
    asked, changes = (
        table.astype({"case": "str"}).dropna(subset="time").sort_values("time", kind="stable")
        for table in (asked, changes)
    )
    found = pd.merge_asof(asked, changes.assign(at=changes["time"]), on="time", by="case")
    found = found.set_axis(asked.index).dropna(subset="at")
    # A change at the event's own time is in the same export, which shows the event without it.
    return found["value"].where(found["at"] < found["time"])


def _with_newest_values(
    log: EventLog, own: Ints, newest: Ints, older: Ints, later: EventLog
) -> EventLog:
    """A blank replaces a value only where the export has the whole case, and the column is alive.

    `own` and `newest` are rows of the case columns. Each case begins with `older` stored events.
    """
    columns, known_from = {}, {}
    for name, values in log.case_values.items():
        filled = values.notna().to_numpy()
        rows = np.where(
            filled[newest] | ((older == 0) & later.latest(str(name)).notna().any()), newest, own
        )
        columns[name] = values.array.take(rows)
        if (first := log.known_from.get(str(name))) is not None:
            unchanged = filled[own] & (first[own] < older)
            position = np.where(unchanged | (rows == own), first[own], older + first[newest])
            known_from[str(name)] = np.where(filled[rows], position, log.lengths)
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(own)))
    return replace(log, case_values=frame, known_from=known_from)


def _often_superseded(log: EventLog, rows: pd.DataFrame) -> "pd.Index[Any]":
    """The keys that have enough of these rows from after their case's last event."""
    ends = pd.Series(log.end_times, log.case_ids).reindex(rows.index.get_level_values("case"))
    late = rows[rows.index.get_level_values("until") >= ends.to_numpy()]
    counts = late.droplevel("until").index.value_counts()
    return counts.index[counts >= _KEPT_AFTER_END]


def _with_superseded(
    log: EventLog, before: EventLog, known: list[str], active: Flags, until: np.datetime64 | None
) -> EventLog:
    """With the rows of `before` that the export has changed: all those of the `active` cases.

    A column that was not `known` before counts as having had its first values all along.
    """
    at_end = log.schema.guesses.written_at_end
    undated = [item.name for item in before.attributes if not (item.dated or item.name in at_end)]
    superseded = {}
    for level in get_args(Level):
        keys, keys_now = before.keys(level), log.keys(level)
        now = log.frame(level).filter(undated).set_axis(keys_now).reindex(keys)
        was = _laid_over(now, before.frame(level).filter(known).set_axis(keys))
        same = (was.eq(now).fillna(False) | (was.isna() & now.isna())).all(axis=1)
        kept, older = keys.isin(keys_now), log.superseded.get(level)
        if older is not None:
            running = keys.get_level_values("case").isin(before.case_ids[active])
            kept &= running | ~keys.isin(_often_superseded(before, older))
        rows = was[~same & kept]
        rows = rows.set_index(pd.Index(np.full(len(rows), until), name="until"), append=True)
        if older is not None:
            first = was.reindex(older.droplevel("until").index).set_axis(older.index)
            rows = pd.concat([_laid_over(first, older), rows])
        if len(rows):
            superseded[level] = rows
    return replace(log, superseded=superseded)


def _laid_over(frame: pd.DataFrame, top: pd.DataFrame) -> pd.DataFrame:
    """`frame`, with the columns of `top` in place of its own."""
    return pd.DataFrame({name: top.get(name, frame[name]) for name in frame}, index=frame.index)


def _with_event_columns(log: EventLog, names: "pd.Index[str]") -> EventLog:
    """An attribute that changes within the cases of one log is an event attribute in both."""
    moved = {item for item in log.attributes if item.name in names and log.per_case(item)}
    attributes = tuple(
        replace(item, level="event") if item in moved else item for item in log.schema.attributes
    )

    def spread(cases: EventLog) -> EventLog:
        columns = {item.name: cases.visible(item) for item in moved}
        return cases.without(columns).with_columns("event", columns)

    now = replace(spread(log), schema=replace(log.schema, attributes=attributes))
    if not (moved and log.superseded):
        return now
    # The values that exports replaced move too.
    replaced = pd.concat(rows.index.to_frame(index=False) for rows in log.superseded.values())
    earlier: dict[np.datetime64, pd.DataFrame] = {}
    for until in np.unique(replaced["until"]):
        then = spread(with_values_of(until - 1, log)).event_values.set_axis(log.keys("event"))
        cases = replaced["case"][replaced["until"] == until]
        earlier[until] = then[then.index.isin(cases, level="case")]
    rows = pd.concat(earlier, names=["until"]).reorder_levels([1, 2, 3, 0])
    return replace(now, superseded=now.superseded | {"event": rows})


def _joined(first: EventLog, second: EventLog, field: str, blank: Any) -> Any:
    """An array that either log may lack."""
    arrays = [getattr(log, field) for log in (first, second)]
    present = [array for array in arrays if array is not None]
    if not present:
        return None
    sizes = (log.event_count if blank else log.case_count for log in (first, second))
    blanks = (np.full(size, blank, present[0].dtype) for size in sizes)
    return np.concatenate([b if a is None else a for a, b in zip(arrays, blanks, strict=True)])


def _known_from(log: EventLog, name: str) -> Ints:
    return log.known_from.get(name, np.zeros(log.case_count, dtype=np.int64))


def _joined_frames(*frames: pd.DataFrame) -> pd.DataFrame:
    columns: dict[Any, Any] = {}
    for name, model in (dict(frames[0].items()) | dict(frames[1].items())).items():
        parts = [part[name] if name in part else model[:0].reindex(part.index) for part in frames]
        if isinstance(parts[0].dtype, pd.CategoricalDtype):
            columns[name] = joined_categories(*map(pd.Categorical, parts))
        else:
            columns[name] = pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns, index=pd.RangeIndex(sum(map(len, frames))))
