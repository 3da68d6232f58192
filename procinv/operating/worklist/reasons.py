"""Why a case stands where it does, in short sentences that say more than its row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Floats
from procinv.core.wording import duration, quoted
from procinv.learning.landmarking.from_now import FromNow
from procinv.preparation.prepared import UsualWait
from procinv.reading.values.cells import text_of

_MOST_ATTRIBUTES, _LEAST_EFFECT = 2, 0.05
_MINUTE = 1 / 24 / 60


def about_histories(
    log: EventLog, idle_days: Floats, waits: Mapping[str, UsualWait]
) -> Iterator[list[str]]:
    """How each case's wait compares with the usual one, and how often it has come back here."""
    codes, last = log.activities.codes, log.offsets[1:] - 1
    arrives = (codes != np.roll(codes, 1)) | (log.positions == 0)
    visits = np.add.reduceat(arrives & (codes == codes[last][log.case_of_event]), log.offsets[:-1])
    for activity, idle, count in zip(log.activities[last], idle_days, visits, strict=True):
        told = [f"It has come to this step {count} times."] if count > 1 else []
        if activity in waits:
            long = max(waits[activity].long_days, _MINUTE)
            verdict = "An unusually long wait" if idle > long else "No unusual wait"
            told.append(f"{verdict}: 9 in 10 go on from this step within {duration(long)}.")
        yield told


def about_attributes(
    rows: pd.DataFrame, now: FromNow, sort: str, unpaused: Floats
) -> list[list[str]]:
    """The attributes that most raise the chance that is sorted by: hiding one lowers it."""

    def chances(hide: list[str]) -> Any:
        if sort == "late" and (remaining := now.remaining(hide)) is not None:
            return (1 - remaining.within(rows["due_days"].to_numpy())) * unpaused
        return now.residual_forecast(sort, hide).chance

    if not (len(rows) and (reads := now.reads() if sort == "late" else now.reads(sort))):
        return [[]] * len(rows)
    of_what = "being late" if sort == "late" else now.predictor.targets[sort].target.title
    log, whole = now.features.log, chances([])
    found: list[list[tuple[float, str]]] = [[] for _ in whole]
    for name in reads:
        effects, values = whole - chances([name]), log.latest(name).tolist()
        for case in np.flatnonzero(effects >= _LEAST_EFFECT):
            value = text_of(values[case])
            # A field that is withheld until a later step may look empty to the model alone.
            if value or name not in now.predictor.encoder.known_after:
                sentence = (
                    f"{quoted([name])} is {quoted([value]) if value else 'empty'}, which adds "
                    f"{100 * effects[case]:.0f} points to the chance of {of_what}."
                )
                found[case].append((-effects[case], sentence))
    return [[sentence for _, sentence in sorted(own)[:_MOST_ATTRIBUTES]] for own in found]
