"""The time until a running case's last event."""

import numpy as np

from procinv.core.examples import Examples
from procinv.core.log import Floats, Ints
from procinv.learning.targets.base import Forecast
from procinv.learning.targets.censoring import days_followed, days_until, last_events
from procinv.learning.targets.durations import DurationTarget
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.duration import kaplan_meier_quantiles
from procinv.learning.targets.idle_time import SHARES, Idleness, after_idling
from procinv.learning.targets.next_activity import chance_of_end
from procinv.learning.targets.questions import Answer
from procinv.learning.targets.residual import ResidualForecast

_ALL_BUT_ENDED = 0.9
_FEWEST_ENDED = 20


class RemainingTime(DurationTarget):
    """It is learned given that the case goes on, since only then does anyone ask."""

    name = "remaining-time"
    plain_title = "when cases finish"
    explained = "remaining_days"
    longer = Answer("more than {} to go", "more than {} remained")
    per_case = True
    builds_on_next_activity = True

    @property
    def title(self) -> str:
        return "the remaining time"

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

    def settled_by(self, examples: Examples) -> Ints:
        log = examples.log
        return np.where(examples.open_cases, -1, log.offsets[1:] - 1)[log.case_of_event]

    def residual_without_model(
        self, whole: Examples, cases: Ints, idleness: Idleness
    ) -> ResidualForecast:
        """From how long the log's own cases took after the same activity, if enough have ended."""
        log, truth = whole.log, self.truth(whole)
        known, usable, codes = truth.known, truth.usable, log.activities.codes
        if known.sum() < _FEWEST_ENDED:
            return ResidualForecast()
        last = codes[log.offsets[1:][cases] - 1]
        days = np.tile(kaplan_meier_quantiles(truth, usable, SHARES), (len(cases), 1))
        for code in np.unique(last):
            alike = usable & (codes == code)
            if known[alike].sum() >= _FEWEST_ENDED:
                days[last == code] = kaplan_meier_quantiles(truth, alike, SHARES)
        return ResidualForecast(after_idling(days, idleness.days, idleness.wait_shares))
