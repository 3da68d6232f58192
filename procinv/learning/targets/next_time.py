"""The wait for the next event, if there is one."""

import numpy as np

from procinv.core.examples import Examples
from procinv.learning.targets.censoring import days_followed, days_until, last_events
from procinv.learning.targets.durations import DurationTarget
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.questions import Answer


class NextTime(DurationTarget):
    name = "next-time"
    explained = "next_days"
    longer = Answer("a wait of more than {}", "the next event took more than {}")

    def truth(self, examples: Examples) -> Truth:
        log, last = examples.log, last_events(examples.log)
        waiting = last & examples.open_cases[log.case_of_event]
        days = np.where(last, np.nan, days_until(log, np.arange(log.event_count) + ~last))
        return Truth(log, np.where(waiting, days_followed(log), days), censored=waiting)
