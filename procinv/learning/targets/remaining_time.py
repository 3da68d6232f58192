"""The time until a running case's last event."""

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.learning.targets.base import Forecast
from procinv.learning.targets.censoring import days_followed, days_until, last_events
from procinv.learning.targets.durations import DurationTarget
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.next_activity import chance_of_end
from procinv.learning.targets.questions import Answer

_ALL_BUT_ENDED = 0.9


class RemainingTime(DurationTarget):
    """It is learned given that the case goes on, since only then does anyone ask."""

    name = "remaining-time"
    explained = "remaining_days"
    longer = Answer("more than {} to go", "more than {} remained")
    per_case = True
    builds_on_next_activity = True

    def truth(self, examples: Examples) -> Truth:
        log = examples.log
        running = examples.open_cases[log.case_of_event]
        days = days_until(log, log.offsets[1:][log.case_of_event] - 1)
        days[last_events(log)] = np.nan
        return Truth(log, np.where(running, days_followed(log), days), censored=running)

    def interval(self, forecast: Forecast) -> tuple[Floats, ...]:
        if forecast.next_activity is None:
            return super().interval(forecast)
        goes_on = chance_of_end(forecast.next_activity) < _ALL_BUT_ENDED
        return tuple(days * goes_on for days in super().interval(forecast))
