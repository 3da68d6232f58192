"""Event logs put together from generated columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import Attribute, EventLog, Floats, Ints, Kind, Level, Schema, Times

_OPENING_HOUR = 8
_HOURS_A_DAY = 9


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
    times: Times | None,
    case_columns: Mapping[str, Any],
    event_columns: Mapping[str, Any],
) -> EventLog:
    """A log of these columns. Each attribute's kind follows from its column's type."""
    events = _typed(event_columns, len(activities))
    log = EventLog(
        case_ids=np.array(case_ids, dtype=object),
        offsets=np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64),
        activities=pd.Categorical(activities),
        times=times,
        case_values=pd.DataFrame(),
        event_values=events,
        source=source,
    )
    return with_case_columns(log, case_columns)


def with_case_columns(log: EventLog, columns: Mapping[str, Any]) -> EventLog:
    """The log with these case attributes in place of its own."""
    frames: dict[Level, pd.DataFrame] = {
        "case": _typed(columns, log.case_count),
        "event": log.event_values,
    }
    attributes = tuple(
        Attribute(str(name), level, _kind(column))
        for level, frame in frames.items()
        for name, column in frame.items()
    )
    return replace(log, case_values=frames["case"], known_from={}, schema=Schema(attributes))


def _kind(column: "pd.Series[Any]") -> Kind:
    if pd.api.types.is_bool_dtype(column):
        return "boolean"
    return "number" if pd.api.types.is_numeric_dtype(column) else "category"


def _typed(columns: Mapping[str, Any], rows: int) -> pd.DataFrame:
    frame = pd.DataFrame(dict(columns), index=pd.RangeIndex(rows))
    stored = {"boolean": "boolean", "number": "float64", "category": "category"}
    return frame.astype({name: stored[_kind(column)] for name, column in frame.items()})
