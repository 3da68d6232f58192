"""How a list for a past date would have done, by the events that came later."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags
from procinv.core.times import DAY
from procinv.learning.targets.outcome import Outcome
from procinv.preparation.open_cases import end_of_export

FIRST = 50


@dataclass(frozen=True)
class Hits:
    """How often it came true, at the top of the list and in all of it.

    A case that is still open at the end of the file, with the answer yet to come, is not counted.
    """

    first_hits: int
    first_cases: int
    hits: int
    cases: int


@dataclass(frozen=True)
class Replay:
    went_on: int
    """The listed cases that had a later event."""
    missed: int
    """The cases that had one too, and were taken to have ended."""
    late: Hits | None = None
    late_if_not_yet: Hits | None = None
    """Among the cases that were not yet past their deadline."""
    outcome: Hits | None = None
    """Of the outcome that the list is sorted by."""


def replay(
    table: pd.DataFrame,
    moment: np.datetime64,
    whole: EventLog,
    still_open: Flags,
    outcome: Outcome | None,
) -> Replay | None:
    """None if the whole file has nothing after `moment`."""
    end = end_of_export(whole)
    if end is None or end <= moment:
        return None
    assert whole.times is not None and whole.start_times is not None
    later = pd.DataFrame(
        {
            "days": (whole.end_times - moment) / DAY,
            "started": whole.start_times <= moment,
            "open": still_open,
        }
    )
    if outcome is not None:
        came = outcome.matches(whole) & (whole.times > moment)
        later["outcome"] = np.logical_or.reduceat(came, whole.offsets[:-1])
    running = int((later["started"] & (later["days"] > 0)).sum())
    later = later.groupby(whole.case_ids).first().loc[table["case"]].reset_index(drop=True)
    went_on = int((later["days"] > 0).sum())
    found = {}
    if "due_days" in table:
        due = table["due_days"]
        late = later["days"].where(~later["open"], (end - moment) / DAY) > due
        known = due.notna() & (late | ~later["open"])
        found["late"] = _hits(late, known)
        found["late_if_not_yet"] = _hits(late[due >= 0], known[due >= 0])
    if outcome is not None:
        found["outcome"] = _hits(later["outcome"], later["outcome"] | ~later["open"])
    return Replay(went_on, running - went_on, **found)


def _hits(came: "pd.Series[bool]", known: "pd.Series[bool]") -> Hits:
    counts = [int(each.iloc[:stop].sum()) for stop in (FIRST, None) for each in (came, known)]
    return Hits(*counts)
