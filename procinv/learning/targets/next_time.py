"""The wait for the next event, if there is one."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Ints
from procinv.learning.targets.base import Forecast
from procinv.learning.targets.censoring import days_followed, days_until, last_events
from procinv.learning.targets.durations import ENDINGS, DurationTarget
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.idle_time import Idleness
from procinv.learning.targets.questions import Answer
from procinv.learning.targets.residual import ResidualForecast


class NextTime(DurationTarget):
    name = "next-time"
    explained = "next_days"
    at_most: ClassVar = {f"next_days{ending}": f"remaining_days{ending}" for ending in ENDINGS}
    longer = Answer("a wait of more than {}", "the next event took more than {}")

    def truth(self, examples: Examples) -> Truth:
        log, last = examples.log, last_events(examples.log)
        waiting = last & examples.open_cases[log.case_of_event]
        days = np.where(last, np.nan, days_until(log, np.arange(log.event_count) + ~last))
        return Truth(log, np.where(waiting, days_followed(log), days), censored=waiting)

    def settled_by(self, examples: Examples) -> Ints:
        log, last = examples.log, last_events(examples.log)
        waiting = last & examples.open_cases[log.case_of_event]
        return np.where(waiting, -1, np.arange(log.event_count) + ~last)

    def residual_forecast(self, forecast: Forecast, idleness: Idleness) -> ResidualForecast:
        return super().residual_forecast(
            forecast, replace(idleness, wait_shares=np.ones(len(idleness.days)))
        )
