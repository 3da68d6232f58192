"""The directly-follows graph with its times, where open cases wait, and the variants."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Flags, Floats
from procinv.core.times import DAY
from procinv.exploring.durations import HALVES, case_days, idle_days, masses

_FEW_RUNNING = 0.02
"""Fewer running waits than this cannot move a median by more than a percentile, and are ignored."""
_MOST_VARIANTS = 10


def steps_of(log: EventLog, open_cases: Flags) -> pd.DataFrame:
    """A row for each pair of activities that directly follow each other, the costliest first.

    The median allows for the waits that are still running; the totals are of finished steps.
    """
    codes, last = log.activities.codes.astype(np.int64), log.offsets[1:] - 1
    running = np.isin(np.arange(log.event_count), last)
    days = np.full(log.event_count, np.nan)
    if log.times is not None:
        days[:-1] = np.maximum(np.diff(log.times) / DAY, 0)
    days[last] = np.where(open_cases, idle_days(log), np.nan)
    weights = np.isfinite(days).astype(float)
    for code in np.unique(codes[last[np.isfinite(days[last])]]):
        waits = np.flatnonzero((codes == code) & np.isfinite(days))
        if _FEW_RUNNING < running[waits].mean() < 1:
            weights[waits], done = masses(days[waits], running[waits]), waits[~running[waits]]
            # Those that outlast every finished wait go on as the longest tenth of those did.
            longest = done[days[done] >= np.quantile(days[done], 0.9)]
            weights[longest] += (1 - weights[waits].sum()) / len(longest)
    pair, events = ["from", "to"], np.flatnonzero(~running)
    taken = pd.DataFrame({"case": log.case_of_event, "days": days, "weight": weights})
    taken = taken.assign(working=_working_days(log, days)).iloc[events]
    taken["from"], taken["to"] = log.activities[events], log.activities[events + 1]
    taken = taken.sort_values("days")
    groups = taken.groupby(pair)
    reached = groups["weight"].cumsum() / groups["weight"].transform("sum")
    low, high = (taken[reached >= half].groupby(pair)["days"].first() for half in HALVES)
    steps = groups.agg(count=("case", "size"), cases=("case", "nunique"))
    steps["median_days"] = (low + high) / 2
    steps[["total_days", "working_days"]] = groups[["days", "working"]].sum(min_count=1)
    steps = steps.reset_index().astype(dict.fromkeys(pair, "str"))
    steps["waiting_days"] = steps["total_days"] - steps["working_days"]
    return steps.sort_values(["total_days", "count"], ascending=False, ignore_index=True)


def _working_days(log: EventLog, days: Floats) -> Floats:
    """Of the `days` from each event to the next, those in which a step was under way, if known."""
    if log.times is not None and log.step_starts is not None:
        worked = np.nan_to_num(np.roll((log.times - log.step_starts) / DAY, -1))
        return np.clip(worked, 0, days)
    parts = [str(name).rpartition("+") for name in log.activities.categories]
    begins = np.isin([part[2] for part in parts], ["start", "resume"])[log.activities.codes]
    if not (log.schema.lifecycle_joined and begins.any()):
        return np.full(len(days), np.nan)
    # A step that has begun is under way until the next event of its activity.
    activities = pd.factorize(np.array([part[0] for part in parts]))[0][log.activities.codes]
    events = pd.Series(np.arange(log.event_count))
    ends = events.groupby([log.case_of_event, activities]).shift(-1).where(begins, -1).fillna(-1)
    return np.where(ends.cummax() > events, days, 0)


def waiting_of(log: EventLog, open_cases: Flags) -> pd.DataFrame:
    """The open cases by their last activity, with how long they have been idle."""
    last = np.asarray(log.activities[log.offsets[1:] - 1])
    idle = pd.DataFrame({"activity": last, "days": idle_days(log)})[open_cases]
    waiting = idle.groupby("activity").agg(
        cases=("days", "size"), median_idle_days=("days", "median")
    )
    return waiting.sort_values("cases", ascending=False, kind="stable").reset_index()


def variants_of(log: EventLog, open_cases: Flags) -> list[dict[str, Any]]:
    """The commonest sequences of activities among the cases that have ended."""
    codes, ended = log.activities.codes, np.flatnonzero(~open_cases)
    by_sequence: dict[bytes, list[int]] = defaultdict(list)
    for case in ended.tolist():
        by_sequence[codes[log.offsets[case] : log.offsets[case + 1]].tobytes()].append(case)
    days = pd.Series(case_days(log, open_cases))
    return [
        {
            "activities": list(log.activities[log.events_of(np.array(cases[:1]))]),
            "cases": len(cases),
            "share": len(cases) / len(ended),
            "median_days": None if log.times is None else float(days[cases].dropna().median()),
        }
        for cases in sorted(by_sequence.values(), key=len, reverse=True)[:_MOST_VARIANTS]
    ]
