"""A log as it was known at a moment, and at each of its events: the one way to hide the future."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.hindsight import Blank, Hindsight, first_known
from procinv.core.log import EventLog, Level, Times, with_rows
from procinv.core.times import iso_period, iso_time


def log_as_of(
    log: EventLog, moment: np.datetime64 | None = None, written: Mapping[str, Hindsight] = {}
) -> EventLog:
    """The log as an export at `moment` would have shown it; by default, at its own date.

    Later events and cases are gone, a step that had begun is under way, and a value that a later
    export replaced is back. Each attribute in `written` is blank until the step that writes it.
    """
    if moment is not None:
        log = _cut(with_values_of(moment, log), moment.astype("datetime64[us]"))
    return _hidden(log, written) if written else log


def case_starts(log: EventLog) -> Times:
    """Per case, its first event, or when its first step began."""
    assert log.times is not None
    times = log.times if log.step_starts is None else np.fmin(log.times, log.step_starts)
    return np.asarray(np.fmin.reduceat(times, log.offsets[:-1]))


def _cut(log: EventLog, moment: np.datetime64) -> EventLog:
    if log.times is None:
        raise ProcinvError(
            f"--as-of needs times, and {log.source} has none. Name their column with --timestamp."
        )
    times, under_way = log.times, np.zeros(log.event_count, dtype=bool)
    if log.step_starts is not None:
        under_way = (log.step_starts <= moment) & (times > moment)
        times = np.where(under_way, log.step_starts, times)
        late = log.event_values.columns.intersection(log.schema.guesses.written_at_end)
        so_far = {name: log.event_values[name].mask(under_way) for name in late}
        log = log.with_columns("event", so_far)
    kept = times <= moment
    if not kept.any():
        raise ProcinvError(
            f"{log.source} has no events by {iso_time(moment)}: its first is at "
            f"{iso_period(times)[0]}. Give a later --as-of."
        )
    # An event without a time had happened if a later one had.
    last = np.maximum.reduceat(np.where(kept, log.positions, -1), log.offsets[:-1])
    kept |= np.isnat(times) & (log.positions < last[log.case_of_event])
    cut_short = log.in_any(~kept | under_way)
    if log.step_starts is not None and (log.stated_open is not None or under_way.any()):
        still = False if log.stated_open is None else log.stated_open & ~cut_short
        log = replace(log, stated_open=still | log.in_any(under_way))
    elif log.stated_open is not None:
        # In a table of milestones or states, the step at which a case stands says if it is open.
        codes, firsts = log.activities.codes, log.offsets[:-1]
        closing = codes[log.offsets[1:] - 1][~log.stated_open]
        before_closing = ~np.isin(codes[firsts + last.clip(min=0)], closing)
        log = replace(log, stated_open=np.where(cut_short, before_closing, log.stated_open))
    return replace(
        log,
        times=times,
        changes=None if log.changes is None else log.changes[log.changes["time"] <= moment],
        exported_at=moment,
        cut_short=cut_short if log.cut_short is None else cut_short | log.cut_short,
        schema=replace(log.schema, cut=log.schema.cut or bool(cut_short.any())),
    ).only(kept)


def with_values_of(moment: np.datetime64, log: EventLog) -> EventLog:
    for level, rows in log.superseded.items():
        is_later = rows.index.get_level_values("until") > moment
        if len(then := rows[is_later].droplevel("until")):
            log = with_rows(log, level, then[~then.index.duplicated()])
        log = replace(log, superseded=log.superseded | {level: rows[~is_later]})
    return log


def _hidden(log: EventLog, written: Mapping[str, Hindsight]) -> EventLog:
    known_from, blanks = dict(log.known_from), dict(log.blanks)
    columns: dict[Level, dict[str, Any]] = {"case": {}, "event": {}}
    for attribute in (item for item in log.attributes if item.name in written):
        name = attribute.name
        first = first_known(log, written[name].read_after)
        values, blank = _able_to_hold(log.values(attribute), written[name].blank)
        if log.per_case(attribute):
            known_from[name] = np.maximum(first, known_from.get(name, 0))
            columns["case"][name] = values.where(known_from[name] < log.lengths, blank)
            if blank is not None:
                blanks[name] = blank
        else:
            columns["event"][name] = values.where(log.positions >= first[log.case_of_event], blank)
    log = log.with_columns("case", columns["case"]).with_columns("event", columns["event"])
    return replace(log, known_from=known_from, blanks=blanks)


def _able_to_hold(values: "pd.Series[Any]", blank: Blank) -> tuple["pd.Series[Any]", Any]:
    """The column and the blank in one type."""
    if isinstance(blank, str) and isinstance(values.dtype, pd.DatetimeTZDtype):
        return values, pd.Timestamp(blank)
    if isinstance(blank, str) and blank not in values.cat.categories:
        return values.cat.add_categories(blank), blank
    return values, blank
