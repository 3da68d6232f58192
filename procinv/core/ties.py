"""Events of one case that have the same time, whose order in a file is the export's accident."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Ints


def tied(log: EventLog) -> Flags:
    """Per event: whether it has the times of the one before, and nothing else orders the two."""
    options = log.schema.options
    if log.times is None or options.keep_order or options.order or log.schema.guesses.options.order:
        return np.zeros(log.event_count, dtype=bool)
    same = (log.times == np.roll(log.times, 1)) & (log.positions > 0)
    if log.step_starts is not None:
        starts = log.step_starts.view(np.int64)  # so that two unknown starts are equal
        same &= starts == np.roll(starts, 1)
    return np.asarray(same)


def tied_events_sorted(log: EventLog) -> EventLog:
    """The log with its tied events in an order that the order of the file has no part in.

    Activities come in the order of their usual place in a case. Repeats of one activity are
    shuffled, since sorting them by value would make the largest value foretell what comes next.
    """
    is_tied = tied(log)
    if not is_tied.any():
        return log
    firsts = np.flatnonzero(~is_tied)
    moment = np.cumsum(~is_tied) - 1
    sizes = np.bincount(moment)[moment]
    middle = (log.positions[firsts][moment] + sizes / 2) / log.lengths[log.case_of_event]
    places = pd.Series(middle).groupby(log.activities.codes).transform("mean").round(9).to_numpy()
    by_name = np.argsort(np.argsort(log.activities.categories))[log.activities.codes]
    rows = np.flatnonzero(sizes > 1)
    order = np.arange(log.event_count)
    keys = _lots(log, rows, moment[rows]), by_name[rows], places[rows], moment[rows]
    order[rows] = rows[np.lexsort(keys)]
    return replace(
        log,
        activities=log.activities[order],
        event_values=log.event_values.take(order).reset_index(drop=True),
        known_from=_known_from(log, moment, by_name[order]),
    )


def _lots(log: EventLog, rows: Ints, moment: Ints) -> Ints:
    """For each of these events, a random number that depends on its content alone."""
    content = log.event_values.take(rows).reset_index(drop=True).sort_index(axis=1)
    identity = {"id": log.case_ids[log.case_of_event[rows]], "activity": log.activities[rows]}
    hashes = _hashed(pd.concat([content, pd.DataFrame(identity)], axis=1, ignore_index=True))
    repeat = hashes.groupby([moment, hashes]).cumcount()
    return np.asarray(_hashed(pd.concat([hashes, repeat], axis=1)), dtype=np.int64)


def _hashed(frame: pd.DataFrame) -> "pd.Series[int]":
    return pd.util.hash_pandas_object(frame, index=False)


def _known_from(log: EventLog, moment: Ints, activities: Ints) -> dict[str, Ints]:
    """What is recorded amid tied events comes with the step that records it where none is tied."""
    starts, sizes, late = log.offsets[:-1], np.bincount(moment), {}
    moment_starts = np.cumsum(sizes) - sizes
    for name, first in log.known_from.items():
        cases = np.flatnonzero(first < log.lengths)
        moments = moment[starts[cases] + first[cases]]
        if (moments == moment[starts[cases]]).all():  # another order of rows would not list it
            continue
        events = moment_starts[moments]
        if len(alone := events[sizes[moments] == 1]):
            steps = np.flatnonzero(activities == np.bincount(activities[alone]).argmax())
            step = steps[np.minimum(np.searchsorted(steps, events), len(steps) - 1)]
            events = np.where(moment[step] == moments, step, events)
        late[name] = first.copy()
        late[name][cases] = events - starts[cases]
    return late
