"""Which cases the file itself shows to be open: by a step or a state that has no end."""

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats
from procinv.core.times import DAY
from procinv.reading.eventlog.roles.clocks import has_ended
from procinv.reading.eventlog.roles.finding import Roles
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.table.time_columns import times_at
from procinv.reading.values.cells import NO_VALUE
from procinv.reading.values.numbers import numbers_of

_OFTEN_LEFT = 1 / 3
"""A closing state is left too, when a case is reopened, but less often than this."""
_FEWEST_DURATIONS, _SAME_ORDER = 8, 0.95


def stated_open(log: EventLog, table: Table, roles: Roles, reading: Reading) -> Flags | None:
    """Per case of a log whose `rows` are in the table. None where a file cannot say."""
    if log.times is None or log.rows is None:
        return None
    last = log.offsets[1:] - 1
    followed = log.positions < log.lengths[log.case_of_event] - 1
    if roles.state_end:
        ended = has_ended(log.times, times_at(log.rows, roles.state_end, table.columns, reading))
        return np.asarray((~ended & _passing(log, ended, reading))[last])
    if log.step_starts is not None:
        # A step without an end has its start for a time.
        unended = log.times == log.step_starts
        ends = times_at(log.rows[unended], roles.timestamp, table.columns, reading)
        unended[unended] = ends != log.step_starts[unended]
        lasting = _remembered("lasting_steps", log, _shares(log, ~unended) > 0, reading)
        running = unended & lasting
        # An end that was never entered does not reopen a case that has gone on to its close.
        goes_on = _passing(log, followed, reading)[last]
        return np.asarray(running[last] | (log.in_any(running) & goes_on))
    return ~log.in_any(~_passing(log, followed, reading)) if reading.guesses.milestones else None


def written_at_end(log: EventLog, table: Table, roles: Roles, reading: Reading) -> list[str]:
    """The columns that tell whether a state or a step has ended, or how long it lasted."""
    if reading.like:
        return [name for name in reading.earlier.written_at_end if name in table.columns]
    if log.times is None or log.rows is None:
        return []
    if roles.state_end:
        begun, ends = log.times, times_at(log.rows, roles.state_end, table.columns, reading)
        ended = has_ended(begun, ends)
    elif log.step_starts is not None:
        begun, ends = log.step_starts, log.times
        ended = ends != begun
    else:
        return []
    days, found = pd.Series((ends - begun) / DAY)[ended], reading.guesses.written_at_end
    for name in [name for name in table.columns if name not in roles.spent]:
        cells = table.columns[name].take(log.rows).without(NO_VALUE)
        is_flag = cells.distinct == 2 and cells.filled.all()
        marks = cells.codes if is_flag else cells.filled
        numbers = pd.Series(numbers_of(cells))[ended].dropna()
        marks_the_end = 0 < ended.mean() < 1 and ((marks == marks[0]) == (ended == ended[0])).all()
        varied = min(numbers.nunique(), days[numbers.index].nunique()) >= _FEWEST_DURATIONS
        if marks_the_end or (varied and numbers.rank().corr(days.rank()) >= _SAME_ORDER):
            found.append(name)
    return found


def _passing(log: EventLog, left: Flags, reading: Reading) -> Flags:
    """Per event, whether cases move on from its activity. They do from the usual first one."""
    passing = _shares(log, left) >= _OFTEN_LEFT
    passing[np.bincount(log.activities.codes[log.offsets[:-1]]).argmax()] |= left.any()
    return _remembered("passing_steps", log, passing, reading)


def _remembered(kind: str, log: EventLog, found: Flags, reading: Reading) -> Flags:
    """Per event. A later file may hold only open cases, so the first file decides."""
    names = getattr(reading.earlier, kind) or list(log.activities.categories[found])
    setattr(reading.guesses, kind, names)
    return np.asarray(log.activities.categories.isin(names)[log.activities.codes])


def _shares(log: EventLog, flagged: Flags) -> Floats:
    codes, count = log.activities.codes, len(log.activities.categories)
    return np.asarray(np.bincount(codes, flagged, count) / np.bincount(codes, None, count).clip(1))
