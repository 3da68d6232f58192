"""The table of open cases, with the run's forecasts as they stand at the moment of the list."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.point_in_time import case_starts
from procinv.core.times import DAY
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.targets.base import DIGITS
from procinv.operating.worklist import reasons
from procinv.operating.worklist.pauses import share_still_late
from procinv.preparation.service_levels import ServiceLevel
from procinv.runs.prediction import predict_table
from procinv.runs.trained import TrainedRun

SORT_COLUMNS = {"late": "late_probability", "age": "age_days"}
"""A list can also be sorted by a target's chance, whose column has the target's name."""
MOST_EXPLAINED = 500
"""Each attribute costs a forecast, so only this many cases from the top are explained by them."""
_DAY_DIGITS = 4
_SECOND = np.timedelta64(1, "s")


def rank_cases(
    run: TrainedRun, now: FromNow, level: ServiceLevel, within_days: float | None, sort: str
) -> pd.DataFrame:
    """A row for each open case, the most urgent first. The index has its place in the log."""
    count = len(now.cases)
    if not count:  # a model needs a case to read, so an empty list takes its columns from any one
        now = replace(now, cases=np.arange(1))
    examples, remaining = now.whole.take(now.cases), now.remaining()
    from_now = [name for name, fitted in run.predictor.targets.items() if fitted.target.backtested]
    table = predict_table(run, examples, skip=from_now).drop(columns=["position", "last_time"])
    table.insert(1, "age_days", np.maximum((now.moment - case_starts(examples.log)) / DAY, 0))
    table.insert(2, "idle_days", now.idle_days)
    table.insert(3, "last_activity", table.pop("last_activity"))
    table = table.assign(**now.columns())
    unknown = np.full(len(table), np.nan)
    median = remaining.interval()[0] if remaining else unknown
    finish = now.moment + np.ceil(median * (DAY / _SECOND)) * _SECOND
    table["finish"] = pd.DatetimeIndex(finish, tz="UTC").as_unit("us")
    if within_days is not None:
        done = remaining.within(within_days) if remaining else unknown
        table["done_probability"] = done.round(DIGITS)
    unpaused = np.ones(len(table))
    if level.rules:
        deadlines = level.deadlines(now.moment).iloc[now.cases].reset_index(drop=True)
        table["deadline"] = deadlines["rule"].map(dict(enumerate(level.rules))).astype("str")
        table["due"] = deadlines["due"].dt.tz_localize("UTC")
        left = table["due_days"] = (deadlines["due"].to_numpy() - now.moment) / DAY
        if level.options.pause:
            table["paused"] = deadlines["paused"]
            shares = share_still_late(now.whole, level.options.pause, now.cases, left)
            timed = np.array([rule.time is not None for rule in level.rules])[deadlines["rule"]]
            unpaused = np.where(timed, shares, 1)
        chances = (1 - remaining.within(left)) * unpaused if remaining else unknown
        table["late_probability"] = np.where(left <= 0, 1.0, chances).round(DIGITS)
    table["reasons"] = list(reasons.about_histories(examples.log, now.idle_days, now.waits))

    ascending = {SORT_COLUMNS.get(sort, sort): False} | ({"due": True} if sort == "late" else {})
    ascending |= {"age_days": False, "case": True}
    table = table.iloc[:count].sort_values(list(ascending), ascending=list(ascending.values()))
    if sort != "age":
        top = (table[table["due_days"] > 0] if sort == "late" else table).head(MOST_EXPLAINED)
        rows = top.index.to_numpy()
        found = reasons.about_attributes(top, now.take(rows), sort, unpaused[rows])
        for texts, more in zip(top["reasons"], found, strict=True):
            texts[:0] = more
    in_days = [name for name in table.filter(like="_days") if name not in run.predictor.targets]
    return table.round(dict.fromkeys(in_days, _DAY_DIGITS)).set_axis(now.cases[table.index])
