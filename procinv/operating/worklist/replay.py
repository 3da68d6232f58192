"""How a list for a past date would have done, by the events that came later."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.log import Flags
from procinv.core.times import DAY
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.targets.base import Target
from procinv.operating.open_now import OpenNow
from procinv.preparation.build import labelled
from procinv.preparation.service_levels import ServiceLevel
from procinv.runs.later_files import read_like

FIRST = 50


@dataclass(frozen=True)
class Hits:
    """How often it came true, at the top of the list and in all of it.

    Only the cases whose answer the log shows are counted, and the others are `undecided`.
    """

    first_hits: int
    first_cases: int
    hits: int
    cases: int
    undecided: int


@dataclass(frozen=True)
class Replay:
    went_on: int
    """The listed cases that had a later event."""
    missed: int
    """The cases that had one too, and were taken to have ended."""
    undecided: int
    """The listed cases of which the log does not show whether they were late, or without a
    deadline whether they ended."""
    late: Hits | None = None
    late_if_not_yet: Hits | None = None
    """Among the cases that were not yet past their deadline."""
    outcome: Hits | None = None
    """Of the outcome that the list is sorted by."""


def replay(then: OpenNow, table: pd.DataFrame, outcome: Target | None) -> Replay | None:
    """None if the whole file has nothing after the list's moment."""
    moment, rules = then.now.moment, then.rules
    read = read_like(then.run, then.source, then.reading | {"as_of": None}, then.progress)
    whole = labelled(read, rules, then.run.record.data.endings)
    later, log = LaterLog(whole), whole.log
    if later.exported_at <= moment:
        return None
    assert log.start_times is not None and log.end_times is not None
    cases = later.cases_named(table["case"].tolist())
    goes_on = (log.start_times <= moment) & (log.end_times > moment)
    ended, found = ~later.without_guesses.open_cases[cases], {}
    undecided = int((~ended).sum())
    if "due_days" in table:
        # A case that is only guessed to be open was late if it had an event after its deadline.
        open_until = np.where(whole.known_open, later.exported_at, log.end_times)[cases]
        due = table["due_days"].to_numpy()
        if rules.pause:  # the due dates as they turned out
            dates = ServiceLevel(rules, read.log).deadlines(later.exported_at)["due"]
            due = (dates.to_numpy()[cases] - moment) / DAY
        late = (open_until - moment) / DAY > due
        for name, among in {"late": ~np.isnan(due), "late_if_not_yet": due > 0}.items():
            found[name] = _hits(late[among], (late | ended)[among])
        undecided = found["late"].undecided
    if outcome is not None:
        follow_up = later.follow_up(outcome, cases, moment, np.inf)
        came = np.asarray(follow_up.truth.values)[follow_up.events]
        found["outcome"] = _hits(came > 0, ~np.isnan(came))
    went_on = int(goes_on[cases].sum())
    return Replay(went_on, int(goes_on.sum()) - went_on, undecided, **found)


def _hits(came: Flags, known: Flags) -> Hits:
    return Hits(*(int(each.sum()) for each in (came[:FIRST], known[:FIRST], came, known, ~known)))
