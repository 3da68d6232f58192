"""A log as it stood at an earlier moment."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Flags, Ints, Times
from procinv.core.options.reading import ReadOptions
from procinv.core.times import iso_period, iso_times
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


def happened_by(moment: np.datetime64, times: Times | None, cases: Ints, reading: Reading) -> Flags:
    """Per event, of events in order. One without a time had happened if a later one had."""
    if times is None:
        raise ProcinvError(
            f"--as-of needs times, and {reading.source} has none. Name their column with "
            "--timestamp."
        )
    kept, when = times <= moment, iso_times(np.array([moment]))[0]
    if not kept.any():
        raise ProcinvError(
            f"{reading.source} has no events by {when}: its first is at {iso_period(times)[0]}. "
            "Give a later --as-of."
        )
    last = np.full(cases[-1] + 1, -1)
    last[cases[kept]] = np.flatnonzero(kept)
    kept |= np.isnat(times) & (np.arange(len(times)) < last[cases])
    reading.notes.append(
        f"As of {when}: left out {counted((~kept).sum(), 'later event')}, and "
        f"{counted((last < 0).sum(), 'case')} not yet begun (--as-of)."
    )
    return np.asarray(kept)


def cut_at(as_of: str, log: EventLog) -> EventLog:
    """The same for a log that is read already. Its attributes keep their kinds and levels."""
    reading = Reading(log.source, ReadOptions(), log.schema)
    moment = moment_of(as_of, reading)
    kept = happened_by(moment, log.times, log.case_of_event, reading)
    schema = replace(log.schema, cut=log.schema.cut or not kept.all())
    notes = (*log.notes, *reading.notes)
    return replace(log.only(kept), exported_at=moment, schema=schema, notes=notes)
