"""The columns that a model reads from a log. None looks past the event it stands at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.log import Attribute, EventLog, Floats, Times

CALENDAR = "calendar"
_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "us")
_BOOLEANS = pd.CategoricalDtype(["false", "true"])
_WEEKDAYS = pd.CategoricalDtype(["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"])  # from the epoch


@dataclass(frozen=True)
class Column:
    values: pd.Categorical | Floats
    per_case: bool = False
    """One value a case, visible throughout; else one an event."""


def sequence_columns(log: EventLog, times: bool) -> dict[str, Column]:
    """The activity and, if asked for and there, the clock: all under the sequence's mask."""
    columns = {"activity": Column(log.activities)}
    if times and log.times is not None:
        now = _seconds(log.times)
        since_last = np.where(log.positions > 0, now - np.roll(now, 1), now * 0)
        days = np.nan_to_num(now // 86400 % 7, nan=-1).astype(np.int8)
        columns |= {
            "since last": Column(since_last),
            "since start": Column(now - now[log.offsets[log.case_of_event]]),
            # Later dates count as the latest, so the newest habits prevail.
            CALENDAR: Column(now),
            "hour": Column(now % 86400 / 3600),
            "weekday": Column(pd.Categorical.from_codes(days, dtype=_WEEKDAYS)),
        }
    return columns


def attribute_column(log: EventLog, attribute: Attribute, relative_dates: bool) -> Column:
    """With `relative_dates`, a date is the time left until it, which a later year shares."""
    relative = relative_dates and attribute.kind == "date"
    per_case = log.per_case(attribute) and attribute.name not in log.known_from and not relative
    series = log.values(attribute) if per_case else log.visible(attribute)
    if attribute.kind == "category":
        return Column(pd.Categorical(series.array), per_case)
    if attribute.kind == "boolean":
        codes = series.to_numpy(dtype=np.int8, na_value=-1)
        return Column(pd.Categorical.from_codes(codes, dtype=_BOOLEANS), per_case)
    if attribute.kind == "number":
        return Column(series.to_numpy(dtype=np.float64), per_case)
    seconds = _seconds(series.to_numpy(dtype="datetime64[us]"))
    if relative:
        seconds -= np.nan if log.times is None else _seconds(log.times)
    return Column(seconds, per_case)


def _seconds(times: Times) -> Floats:
    return np.asarray((times - _EPOCH) / _SECOND)
