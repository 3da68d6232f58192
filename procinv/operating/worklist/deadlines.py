"""When each case began, and when it is due."""

import re
from datetime import timedelta

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Floats, Times
from procinv.core.wording import quoted
from procinv.reading.table.headings import find

Deadline = str | float | timedelta
DAY = np.timedelta64(1, "D")

_DAYS_PER_UNIT = {"h": 1 / 24, "d": 1, "w": 7}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?([hdw])", re.IGNORECASE)
_LONGEST_DAYS = 100_000


def ages(log: EventLog, moment: np.datetime64) -> Floats:
    """Per case, the days since its first event, or since its first step began."""
    assert log.times is not None
    times = log.times if log.step_starts is None else np.fmin(log.times, log.step_starts)
    starts: Times = np.fmin.reduceat(times, log.offsets[:-1])
    return np.asarray(np.maximum((moment - starts) / DAY, 0))


def days_left(log: EventLog, deadline: Deadline, moment: np.datetime64) -> Floats:
    """Per case, the days until it is due: negative once it is late, NaN if it has no deadline."""
    dates = {item.name: item for item in log.attributes if item.kind == "date"}
    days = _in_days(deadline)
    if deadline in dates or days is None:
        named = [name for name in find(str(deadline), dates) if name in dates]
        if len(named) != 1:
            choices = f"one of {quoted(dates)}" if dates else "of which this log has none"
            raise ProcinvError(
                f"--deadline is '{deadline}'. Give a time from the case's start with its unit, "
                f"such as 36h, 30d or 6w, or a date attribute, {choices}."
            )
        latest = log.visible(dates[named[0]]).groupby(log.case_of_event).last()
        return np.asarray((latest.to_numpy("datetime64[us]") - moment) / DAY)
    if not 0 < days <= _LONGEST_DAYS:
        raise ProcinvError(f"--deadline is {deadline}. Give from over 0 to {_LONGEST_DAYS:,} days.")
    return days - ages(log, moment)


def _in_days(deadline: Deadline) -> float | None:
    if isinstance(deadline, timedelta):
        return deadline / timedelta(days=1)
    if not isinstance(deadline, str):
        return float(deadline)
    found = _DURATION.fullmatch(deadline.strip())
    return None if found is None else float(found[1]) * _DAYS_PER_UNIT[found[2].lower()]
