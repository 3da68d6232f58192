"""The events of a change log, and the value that a field had at each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.core.log import Flags, Ints, Times


@dataclass(frozen=True, eq=False)
class Timeline:
    """Over the rows of a change log in order: by case, and then by time."""

    cases: Ints
    fields: Ints
    moments: Ints
    """Rows that were saved together have one number, and the numbers rise."""
    is_event: Flags
    opened: Flags
    """Per case, whether its beginning is an event before those of its rows."""
    opened_by_row: Flags
    """Per case, whether it began at the moment of its first row."""

    @cached_property
    def offsets(self) -> Ints:
        counts = np.bincount(self.cases[self.is_event], minlength=len(self.opened)) + self.opened
        return np.concatenate([[0], np.cumsum(counts)])

    @cached_property
    def case_of_event(self) -> Ints:
        return np.repeat(np.arange(len(self.opened)), np.diff(self.offsets))

    @cached_property
    def rows(self) -> Ints:
        """Per event, its row; -1 for a case's beginning."""
        rows = np.full(self.offsets[-1], -1)
        rows[self._next_event[self.is_event]] = np.flatnonzero(self.is_event)
        return rows

    @cached_property
    def _next_event(self) -> Ints:
        """Per row, the first event at it or after it."""
        earlier = np.cumsum(self.is_event) - self.is_event
        return np.asarray(earlier + np.cumsum(self.opened)[self.cases])

    @cached_property
    def shown_from(self) -> Ints:
        """Per row, the first event that has its value: that of its own moment, or else the next."""
        in_moment = np.bincount(self.moments, self.is_event).astype(np.int64)
        earlier = np.cumsum(self.is_event) - self.is_event
        before = earlier - (np.cumsum(in_moment) - in_moment)[self.moments]
        after = in_moment[self.moments] - before
        # Between two events of one moment, a field goes with the side on which it usually stands.
        side = ((before > 0) & (after == 0)).astype(int) - ((before == 0) & (after > 0))
        follows = np.bincount(self.fields + 1, side)[self.fields + 1] >= 0
        with_previous = (before > 0) & ((after == 0) | follows) & ~self.is_event
        first_row = np.searchsorted(self.cases, self.cases)
        at_opening = (self.opened & self.opened_by_row)[self.cases] & (before + after == 0)
        at_opening &= self.moments == self.moments[first_row]
        return np.asarray(self._next_event - (with_previous | at_opening))

    def latest_and_next(self, rows: Ints) -> tuple[Ints, Ints]:
        """Per event, of these rows in its case: the latest by then, and the next. -1 for none."""
        count = np.cumsum(np.bincount(self.shown_from[rows], minlength=self.offsets[-1] + 1))[:-1]
        padded, cases = np.append(rows, -1), np.append(self.cases[rows], -1)
        latest, following = (
            np.where(cases[at] == self.case_of_event, padded[at], -1) for at in (count - 1, count)
        )
        return latest, following


def moments_of(cases: Ints, times: Times, saves: Ints | None) -> Ints:
    """A counter that rows of one time have in common, as Jira's ids of histories, parts them."""
    new = (np.diff(cases) != 0) | (times[1:] != times[:-1])
    if saves is not None and (~new & (np.diff(saves) == 0)).any():
        new |= np.diff(saves) != 0
    return np.concatenate([[0], np.cumsum(new)])
