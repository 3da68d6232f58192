"""The reading option `--as-of`."""

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog
from procinv.core.point_in_time import log_as_of
from procinv.core.times import iso_time
from procinv.core.wording import counted
from procinv.reading.reading import Reading
from procinv.reading.values.cells import TEXT
from procinv.reading.values.dates import parse_dates
from procinv.reading.values.kinds import date_hints


def moment_of(text: str, reading: Reading) -> np.datetime64:
    """In the zone and the order of day and month that the log's times have."""
    dates = parse_dates(pa.array([text.strip()], TEXT), date_hints("", reading))
    if np.isnat(dates.values[0]) or dates.in_doubt:
        raise ProcinvError(
            f"--as-of '{text}' is not a clear time. Write it as 2024-03-01 or '2024-03-01 14:30'."
        )
    return np.datetime64(dates.values[0], "us")


def read_as_of(as_of: str, log: EventLog, reading: Reading) -> EventLog:
    moment = moment_of(as_of, reading)
    then = log_as_of(log, moment)
    reading.notes.append(
        f"As of {iso_time(moment)}: left out "
        f"{counted(log.event_count - then.event_count, 'later event')}, and "
        f"{counted(log.case_count - then.case_count, 'case')} not yet begun (--as-of)."
    )
    return then
