"""The events of a change log, and the changes that each event can see."""

import numpy as np

from procinv.core.log import Flags, Ints, Times
from procinv.reading.eventlog.changes.rows import NEVER, Changes


class Timeline:
    """A case's events are its beginning, if it `opens` in a known state, and then its `steps`."""

    def __init__(self, changes: Changes, steps: Ints, opens: Flags, created: Times) -> None:
        self.changes, cases = changes, changes.ids.codes
        first_rows = changes.first_rows(np.arange(len(cases)), len(opens))
        times = np.append(changes.times, NEVER)
        began = np.fmin(created, times[first_rows])
        opens = opens & ~np.isnat(began)
        counts = np.bincount(cases[steps], minlength=len(opens)) + opens
        self.offsets = np.concatenate([[0], np.cumsum(counts)])
        self.case_of_event = np.repeat(np.arange(len(opens)), counts)

        is_step = np.bincount(steps, minlength=len(cases)) > 0
        next_event = np.cumsum(is_step) - is_step + np.cumsum(opens)[cases]
        at_opening = opens[cases] & (changes.times == began[cases])
        self.shown_from: Ints = next_event - _with_previous_event(changes, is_step, at_opening)
        """Per row, the first event that has its value."""

        self.rows = np.full(self.offsets[-1], -1)
        """Per event, its row; -1 for a beginning."""
        self.rows[next_event[steps]] = steps
        self.times = np.where(self.rows < 0, began[self.case_of_event], times[self.rows])
        first = first_rows[self.case_of_event]
        saved_then = (self.rows < 0) & (self.shown_from[first] == np.arange(len(first)))
        self.saving_rows = np.where(saved_then, first, self.rows)
        """The same, but a beginning has the row that was saved with it, if one was."""

    def latest_and_next(self, rows: Ints) -> tuple[Ints, Ints]:
        """Per event, of these rows in its case: the latest by then, and the next. -1 for none."""
        count = np.cumsum(np.bincount(self.shown_from[rows], minlength=len(self.rows) + 1))[:-1]
        padded, cases = np.append(rows, -1), np.append(self.changes.ids.codes[rows], -1)
        latest, following = (
            np.where(cases[at] == self.case_of_event, padded[at], -1) for at in (count - 1, count)
        )
        return latest, following


def _with_previous_event(changes: Changes, is_step: Flags, at_opening: Flags) -> Flags:
    """Per row, whether it was saved with the event before it, and so is seen there."""
    moments, fields = changes.moments, changes.fields.codes + 1
    in_moment = np.bincount(moments, is_step).astype(np.int64)
    before = np.cumsum(is_step) - is_step - (np.cumsum(in_moment) - in_moment)[moments]
    after = in_moment[moments] - before
    # Between two events of one moment, a field goes with the side on which it usually stands.
    side = ((before > 0) & (after == 0)).astype(int) - ((before == 0) & (after > 0))
    follows = np.bincount(fields, side)[fields] >= 0
    with_step = (before > 0) & ((after == 0) | follows) & ~is_step
    first_moment = moments[np.searchsorted(changes.ids.codes, changes.ids.codes)]
    return np.asarray(with_step | (at_opening & (before + after == 0) & (moments == first_moment)))
