"""Event logs put together from generated columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import Attribute, EventLog, Floats, Ints, Kind, Level, Times

_OPENING_HOUR = 8
_HOURS_A_DAY = 9
_KINDS: dict[str, tuple[Kind, Any]] = {
    "b": ("boolean", "boolean"),
    "M": ("date", "datetime64[us, UTC]"),
    **dict.fromkeys("iuf", ("number", "float64")),
}
"""By the kind of a NumPy type: an attribute's kind, and its column's type."""


def office_times(first_day: str, starts: Floats, waits: Floats, lengths: Ints) -> Times:
    """Event times from each case's start and each event's wait, both in office hours.

    The office opens on weekdays from 8 to 17, and hour 0 is its opening on `first_day`.
    """
    waited = np.cumsum(waits)
    firsts = np.cumsum(lengths) - lengths
    days, hours = np.divmod(waited + np.repeat(starts - waited[firsts], lengths), _HOURS_A_DAY)
    dates = np.busday_offset(first_day, days.astype(np.int64), roll="forward")
    seconds = ((_OPENING_HOUR + hours) * 3600).astype("timedelta64[s]")
    return np.asarray(dates + seconds, dtype="datetime64[us]")


def assemble_log(
    source: str,
    case_ids: list[str],
    lengths: Ints,
    activities: Any,
    times: Times | None = None,
    case_columns: Mapping[str, Any] = {},
    event_columns: Mapping[str, Any] = {},
) -> EventLog:
    """A log of these columns."""
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
    cases, events = (
        pd.DataFrame(index=pd.RangeIndex(rows)) for rows in (len(lengths), offsets[-1])
    )
    ids = np.array(case_ids, dtype=object)
    log = EventLog(ids, offsets, pd.Categorical(activities), times, cases, events, source=source)
    return with_attributes(with_attributes(log, case_columns), event_columns, "event")


def with_attributes(log: EventLog, columns: Mapping[str, Any], level: Level = "case") -> EventLog:
    """The log with these further attributes. Each one's kind follows from its column's type."""
    attributes, typed = list(log.schema.attributes), {}
    for name, column in columns.items():
        kind, dtype = _KINDS.get((values := pd.Series(column)).dtype.kind, ("category", "category"))
        attributes.append(Attribute(name, level, kind))
        typed[name] = values.astype(dtype)
    schema = replace(log.schema, attributes=tuple(attributes))
    return replace(log.with_columns(level, typed), schema=schema)
