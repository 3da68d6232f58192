"""Remaining time under PGTNet's hold-out protocol, and on a steady log cut off at a date.

PROCINV_DATA=FOLDER python benchmarks/remaining_time.py
"""

from dataclasses import replace

import numpy as np

import harness
from peers import boosting
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.training import TrainOptions
from procinv.core.point_in_time import log_as_of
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
STEADY_LOGS = (
    "Helpdesk",
    "Sepsis",
    "BPIC 2013 closed problems",
    "BPIC 2020 payments",
    "BPIC 2020 prepaid",
)


def scored(prepared: Prepared, test: Examples, shortest_prefix: int) -> harness.Result:
    run = train_run(prepared, TrainOptions(target=("remaining-time",)), landmarks=False)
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


def peer_error(prepared: Prepared, dated: bool) -> float:
    log, days = prepared.examples.log, RemainingTime().truth(prepared.examples).values
    asked, table = ~np.isnan(days) & (log.positions > 0), boosting.features(log, dated)
    days, parts = days[asked], prepared.parts[log.case_of_event][asked]
    said = boosting.forecasts(table[asked], days, parts, {"objective": "l1"})
    return float(np.abs(said - days[parts == Part.TEST]).mean())


def work(name: str, protocol: str) -> harness.Result:
    log = harness.prepared_log(name).examples.log
    if protocol == "hold-out":
        prepared = harness.split(log.take(np.flatnonzero(log.lengths >= 3)))
        peers = {"dated": peer_error(prepared, True), "undated": peer_error(prepared, False)}
        return scored(prepared, prepared.select(Part.TEST), shortest_prefix=2) | peers
    log, moment = steady(log)
    prepared = harness.split(log_as_of(log, moment), test_share=0, open_cases="auto")
    later = log.take(np.flatnonzero(log.start_times > moment))
    return scored(prepared, Examples.from_log(later), shortest_prefix=1)


def main() -> None:
    flags = harness.parser(__doc__).parse_args()
    jobs = [(name, "steady") for name in STEADY_LOGS] + [(name, "hold-out") for name in RECORDS]
    results = harness.run_jobs(work, [job for job in jobs if harness.prepared_log(job[0])], flags)
    rows, ratios, coverages = [], [], []
    for name, record in RECORDS.items():
        found = results[name, "hold-out"]
        ratios.append(found["error"] / record)
        coverages.append(found["coverage"])
        figures = (record, found["dated"], found["undated"], found["error"], ratios[-1])
        rows.append([name, *(f"{figure:.2f}" for figure in figures), f"{coverages[-1]:.0%}"])
    means = f"**{np.exp(np.log(ratios).mean()):.2f}**", f"**{np.mean(coverages):.0%}**"
    rows.append(["Mean (of ratios, geometric)", "", "", "", "", *means])
    heading = ["Log", "Record", "LightGBM", "Without the date", "procinv", "Ratio", "Coverage"]
    harness.publish("remaining", heading, rows)
    shares = [f"{results[name, 'steady']['too short']:.0%}" for name in STEADY_LOGS]
    harness.publish("steady", ["", *STEADY_LOGS], [["Too short", *shares]])


if __name__ == "__main__":
    main()
