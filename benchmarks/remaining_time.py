"""Remaining time under PGTNet's hold-out protocol, and on a steady log cut off at a date.

PROCINV_DATA=FOLDER python benchmarks/remaining_time.py
"""

from dataclasses import replace

import numpy as np

import harness
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.training import TrainOptions
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.prediction import predict_table
from procinv.runs.training import train_run

RECORDS = {
    "Receipt": 1.46,
    "Helpdesk": 4.80,
    "Sepsis": 15.32,
    "BPIC 2012": 5.49,
    "BPIC 2013 incidents": 2.39,
    "BPIC 2013 closed problems": 16.03,
    "BPIC 2015, municipality 1": 20.36,
    "BPIC 2020 international": 12.24,
    "BPIC 2020 payments": 4.70,
    "BPIC 2020 prepaid": 6.94,
    "Road Traffic Fines": 144.28,
}
STEADY_LOGS = ("Helpdesk", "BPIC 2013 closed problems", "BPIC 2020 payments", "BPIC 2020 prepaid")
ARMS = ("Open cases dropped", "Open cases guessed", "Open cases known")


def scored(prepared: Prepared, test: Examples, shortest_prefix: int) -> harness.Result:
    run = train_run(prepared, TrainOptions(target=("remaining-time",)))
    table, days = predict_table(run, test, every_prefix=True), RemainingTime().truth(test).values
    asked = ~np.isnan(days) & (table["position"] >= shortest_prefix)
    median, low, high = (table[f"remaining_days{end}"][asked] for end in ("", "_low", "_high"))
    days = days[asked].round(6)
    return {
        "error": float(np.abs(median - days).mean()),
        "coverage": float(np.mean((low <= days) & (days <= high))),
        "too short": float(np.mean(1 + np.sign(days - median)) / 2),
    }


def steady(log: EventLog) -> tuple[EventLog, np.datetime64]:
    """The cases, started at random over a span, and the moment that two thirds have started by.

    Until that moment, three cases of the 90th percentile's duration could run end to end.
    """
    log = log.without([item.name for item in log.attributes if item.kind == "date"])
    history = 3 * np.quantile(log.end_times - log.start_times, 0.9)
    first = log.start_times.min()
    starts = first + 1.5 * history * np.random.default_rng(0).random(log.case_count)
    moved = log.times + (starts - log.start_times)[log.case_of_event]
    return replace(log, times=moved), first + history


def work(name: str, arm: str) -> harness.Result:
    log = harness.prepared_log(name).examples.log
    if arm == "hold-out":
        prepared = harness.split(log.take(np.flatnonzero(log.lengths >= 3)))
        return scored(prepared, prepared.select(Part.TEST), shortest_prefix=2)
    log, moment = steady(log)
    seen = np.bincount(log.case_of_event, log.times <= moment).astype(np.int64)
    started = np.flatnonzero(seen == log.lengths if arm == ARMS[0] else seen)
    export = replace(log.take(started, seen[started]), exported_at=moment)
    prepared = harness.split(export, test_share=0, open_cases="auto" if arm == ARMS[1] else "none")
    if arm == ARMS[2]:
        running = seen[started] < log.lengths[started]
        prepared = replace(prepared, examples=Examples.from_log(export, running))
    return scored(prepared, Examples.from_log(log.take(np.flatnonzero(seen == 0))), 1)


def main() -> None:
    flags = harness.parser(__doc__).parse_args()
    jobs = [(name, "hold-out") for name in RECORDS if harness.prepared_log(name)]
    results = harness.run_jobs(
        work, jobs + [(it, arm) for it in STEADY_LOGS for arm in ARMS], flags
    )
    rows, ratios = [], []
    for name, record in RECORDS.items():
        error, coverage = (results[name, "hold-out"][key] for key in ("error", "coverage"))
        ratios.append(error / record)
        rows.append([name, f"{record:.2f}", f"{error:.2f}", f"{ratios[-1]:.2f}", f"{coverage:.0%}"])
    ratio = np.exp(np.log(ratios).mean())
    coverage = np.mean([results[job]["coverage"] for job in jobs])
    rows.append(["Mean (of ratios, geometric)", "", "", f"**{ratio:.2f}**", f"**{coverage:.0%}**"])
    harness.publish("remaining", ["Log", "Record", "procinv", "Ratio", "Coverage"], rows)
    rows = [[it, *(f"{results[it, arm]['too short']:.0%}" for arm in ARMS)] for it in STEADY_LOGS]
    harness.publish("steady", ["Log", *ARMS], rows)


if __name__ == "__main__":
    main()
