"""What a run forecast at one export, held against the next."""

from procinv.core.examples import Examples
from procinv.core.times import DAY, iso_time
from procinv.learning.evaluation.later_log import LaterLog
from procinv.preparation.prepared import PastForecast
from procinv.runs.trained import TrainedRun


def past_forecast(name: str, run: TrainedRun, then: Examples, now: Examples) -> PastForecast | None:
    """`then` is the earlier export itself, so these are the forecasts of its worklist."""
    as_of, later = then.log.exported_at, LaterLog(now)
    if as_of is None or later.exported_at <= as_of:
        return None
    found = later.origin_of(run.from_now(then, as_of), float((later.exported_at - as_of) / DAY))
    until = iso_time(later.exported_at)
    return PastForecast(until=until, run=name, **vars(found)) if found else None
