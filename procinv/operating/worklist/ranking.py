"""The table of open cases, with the run's forecasts as they stand at the end of the export."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.learners.predictor import Predictor
from procinv.learning.targets.base import DIGITS
from procinv.learning.targets.outcome import OUTCOME
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.operating.worklist import reasons
from procinv.operating.worklist.deadlines import ages
from procinv.runs.prediction import predict_table
from procinv.runs.trained import TrainedRun

MOST_EXPLAINED = 500
"""Each attribute costs a forecast, so only this many cases from the top are explained by them."""
_DAY_DIGITS = 4
_REMAINING = RemainingTime.name


def chosen_sort(sort: str | None, predictor: Predictor, has_deadline: bool) -> str:
    choices = ["late", "age", *(name for name in predictor.targets if name.startswith(OUTCOME))]
    if sort is None:
        return "late" if has_deadline else "age"
    if sort not in choices:
        raise unknown_name("sort order", sort, choices)
    if sort == "late" and not has_deadline:
        raise ProcinvError("--sort late needs a deadline. Add one, such as --deadline 30d.")
    return sort


def rank_cases(
    run: TrainedRun, examples: Examples, moment: np.datetime64, days_left: Floats | None, sort: str
) -> pd.DataFrame:
    """A row for each open case of `examples`, the most urgent first."""
    now = run.from_now(examples, moment)
    count = len(now.cases)
    if not count:  # a model needs a case to read, so an empty list takes its columns from any one
        now = replace(now, cases=np.arange(1))
    table = _forecasts(run, now)
    long_days = {name: wait.long_days for name, wait in now.waits.items()}
    usual = np.array([long_days.get(name, np.inf) for name in table["last_activity"]])
    told = [reasons.about_waits(now.idle_days, usual)]
    if days_left is not None:
        left = table["due_days"] = days_left[now.cases]
        chances, needed = np.full((2, len(left)), np.nan)
        if remaining := now.remaining():
            chances, needed = 1 - remaining.within(left), remaining.interval()[0]
        table["late_probability"] = np.where(left < 0, 1.0, chances).round(DIGITS)
        told.insert(0, reasons.about_deadlines(left, needed))
    table["reasons"] = [list(chain(*parts)) for parts in zip(*told, strict=True)]

    table = _in_order(table.iloc[:count], sort)
    top = (table[table["due_days"] >= 0] if sort == "late" else table).head(MOST_EXPLAINED)
    if len(top) and (_REMAINING if sort == "late" else sort) in run.predictor.targets:
        explained = _attribute_reasons(now.take(top.index.to_numpy()), sort, top)
        for texts, more in zip(top["reasons"], explained, strict=True):
            texts.extend(more)
    in_days = [name for name in table.columns if "_days" in name and not name.startswith(OUTCOME)]
    return table.round(dict.fromkeys(in_days, _DAY_DIGITS)).reset_index(drop=True)


def _forecasts(run: TrainedRun, now: FromNow) -> pd.DataFrame:
    """As `predict` gives them, but counted from now."""
    examples = now.whole.take(now.cases)
    table = predict_table(run, examples).drop(columns=["position", "last_time"])
    table.insert(1, "age_days", ages(examples.log, now.moment))
    table.insert(2, "idle_days", now.idle_days)
    table.insert(3, "last_activity", table.pop("last_activity"))
    return table.assign(**now.columns())


def _in_order(table: pd.DataFrame, sort: str) -> pd.DataFrame:
    first = {"late": {"late_probability": False, "due_days": True}, "age": {}}
    ascending = first.get(sort, {sort: False}) | {"age_days": False, "case": True}
    return table.sort_values(list(ascending), ascending=list(ascending.values()))


def _attribute_reasons(now: FromNow, sort: str, rows: pd.DataFrame) -> list[list[str]]:
    """The attributes behind the chance that the list is sorted by."""
    target = _REMAINING if sort == "late" else sort

    def chances(hide: list[str]) -> Floats:
        outlook = now.outlook(target, hide)
        if sort == "late" and outlook.time is not None:
            return 1 - outlook.time.within(rows["due_days"].to_numpy())
        assert outlook.chance is not None
        return outlook.chance

    of_what = "being late" if sort == "late" else f"'{sort.removeprefix(OUTCOME)}'"
    return reasons.about_attributes(now.features.log, now.reads(target), chances, of_what)
