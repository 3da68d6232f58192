"""How often `monitor` raises the alarm for a fault, and how often it cries wolf.

    PROCINV_DATA=FOLDER python benchmarks/monitoring.py LOG [--runs 4] [--trials 5]

The log's start times are shuffled, so that nothing changes but what is planted. It keeps its own
attributes, and gets a category and an amount that agree with "this case contains activity X" 90%
of the time. Each run forecasts the next activity, the remaining time and X, from another shuffle's
earlier cases. Each of its trials draws later cases, breaks one thing, and cuts them off at the last
start, as an export would.
"""

from collections import Counter
from dataclasses import replace
from tempfile import TemporaryDirectory

import click
import numpy as np

import procinv
from procinv.core.point_in_time import log_as_of
from procinv_datasets import planting
from public_logs import log_path

LATER_SHARE = 0.4


def planted(log, activity, seed, agreement=0.9):
    log = planting.plant(log, "flag", activity=activity, agreement=[agreement], seed=seed)
    return planting.plant(log, "sum", kind="number", activity=activity, agreement=[0.9], seed=seed)


def slower(log, factor):
    starts = log.start_times[log.case_of_event]
    return replace(log, times=starts + (log.times - starts) * factor)


def with_column(log, name, change):
    return replace(log, case_values=log.case_values.assign(**{name: change(log.case_values[name])}))


def faults(cases, activity, seed):
    """Each with its log, and the forecast or attribute that the monitor must name."""
    log = planted(cases, activity, seed)
    yield "nothing", log, None
    yield "cases take four times as long", slower(log, 4), "remaining-time"
    yield "the category turns", planted(cases, activity, seed, agreement=0.3), "flag"
    yield "it is constant", with_column(log, "flag", lambda v: v.where(v == "low", "low")), "flag"
    yield "it is empty", with_column(log, "flag", lambda v: v.where(v.isna())), "flag"
    yield "the amount is in cents", with_column(log, "sum", lambda v: 100 * v), "sum"


@click.command(help=__doc__)
@click.argument("name")
@click.option("--runs", default=4)
@click.option("--trials", default=5)
@click.option("--cases", default=500)
@click.option("--learner", default="boosting")
@click.option("--time/--no-time", default=True, help="Ask for the remaining time.")
def main(name, runs, trials, cases, learner, time):
    whole = procinv.read_log(log_path(name), reader="stream")
    activity, right, blamed = planting.telling_activity(whole), Counter(), Counter()
    options = {"target": ["remaining-time"] * time, "outcome": {"x": activity}, "learner": learner}
    for seed in range(runs):
        log = planting.shuffle_start_times(whole, seed)
        is_later = planting.start_order(log) >= 1 - LATER_SHARE
        earlier, later = (log.take(np.flatnonzero(side)) for side in (~is_later, is_later))
        earlier = log_as_of(planted(earlier, activity, seed), earlier.start_times.max())
        with TemporaryDirectory() as workspace:
            run = procinv.analyze(earlier, dir=workspace, **options)
            for trial in range(1 + seed * trials, 1 + (seed + 1) * trials):
                drawn = np.random.default_rng(trial).choice(later.case_count, cases, replace=False)
                for fault, new, culprit in faults(
                    later.take(np.sort(drawn)), activity, runs + trial
                ):
                    found = run.monitor(log_as_of(new, new.start_times.max()))
                    named = {*found.worse, *found.changed}
                    right[fault] += culprit in named if culprit else not named
                    blamed[fault] += bool(set(found.changed) - {culprit})
                    if (culprit not in named) if culprit else named:
                        print(f"Trial {trial}, {fault}: {found.headline}", flush=True)
        print(f"| {name} | Right, of {(seed + 1) * trials} | Another attribute named |")
        print(
            *(f"| {fault} | {right[fault]} | {blamed[fault]} |" for fault in right),
            sep="\n",
            flush=True,
        )


if __name__ == "__main__":
    main()
