"""Whether `explore` agrees with pm4py, and whether its drivers are the true ones.

PROCINV_DATA=FOLDER python benchmarks/explore.py [LOG ...]

Causes are planted in real logs whose own attributes have been dealt out anew, and which are cut off
at a date so that some cases are open.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from pm4py.algo.discovery.dfg.adapters.pandas.df_statistics import get_dfg_graph

import procinv
from open_cases import cut_off
from procinv.core.log import Attribute
from procinv.core.times import DAY
from procinv_datasets.assembly import with_attributes
from procinv_datasets.simulator import simulate_purchasing
from public_logs import log_path

LOGS = ("helpdesk", "sepsis", "receipt", "bpic2013_closed_problems", "bpic2020_prepaid")
SEEDS = 20
CUT = 0.9


def equals_pm4py(log):
    columns = {"case:concept:name": log.case_of_event, "concept:name": np.asarray(log.activities)}
    events = pd.DataFrame(columns | {"time:timestamp": log.times})
    counts, times = get_dfg_graph(events, measure="both", perf_aggregation_key="all")
    steps = procinv.explore(log, open_cases="none").steps.set_index(["from", "to"])
    theirs = [[times[pair]["median"], times[pair]["sum"]] for pair in steps.index]
    ours = steps[["median_days", "total_days"]] * 86400
    return steps["count"].to_dict() == counts and np.allclose(ours, theirs)


def shuffled(log, random):
    """Each case gets the attributes that another had at its first event."""
    first = log.take(random.permutation(log.case_count), np.ones(log.case_count, dtype=np.int64))
    values = pd.DataFrame({item.name: first.visible(item) for item in log.attributes})
    attributes = tuple(Attribute(item.name, "case", item.kind) for item in log.attributes)
    bare = log.without(list(values))
    return replace(bare, case_values=values, schema=replace(log.schema, attributes=attributes))


def with_cause(log, random):
    """At one site of four, every wait is twice as long."""
    site = random.choice(list("ABCD"), log.case_count)
    elapsed = log.times - log.start_times[log.case_of_event]
    log = replace(log, times=log.times + elapsed * (site == "C")[log.case_of_event])
    return with_attributes(log, {"site": site})


def exported_with_end_fields(log, random):
    """Cut off, with fields that are filled in when a case ends and tell of its duration."""
    days = (log.end_times - log.start_times) / DAY
    late = days > np.median(days)
    fields = {
        "end_number": days.round(1),
        "end_flag": np.where(late, "no", "yes"),
        "end_code": np.where(late ^ (random.random(len(days)) < 0.2), "x", "y"),
    }
    ended = log.end_times <= np.sort(log.start_times)[int(CUT * log.case_count)]
    for name, values in fields.items():
        log = with_attributes(log, {name: pd.Series(values).where(ended)})
    return cut_off(log, CUT)[0]


def measure(name, log):
    first = late = alarms = 0
    for seed in range(SEEDS):
        random = np.random.default_rng(seed)
        null = shuffled(log, random)
        alarms += bool(procinv.explore(cut_off(null, CUT)[0]).drivers)
        found = procinv.explore(exported_with_end_fields(with_cause(null, random), random)).drivers
        first += [driver.condition for driver in found[:1]] == ["site = C"]
        late += any(driver.attribute.startswith("end_") for driver in found)
    cells = " | ".join(f"{count} of {SEEDS}" for count in (first, late, alarms))
    print(f"| {name} | {equals_pm4py(log)} | {cells} |", flush=True)


if __name__ == "__main__":
    print("| Log | As pm4py | Planted cause first | A field of the end | A driver when shuffled |")
    print("|---|---|--:|--:|--:|")
    measure("simulated purchasing", simulate_purchasing(cases=1000))
    for name in sys.argv[1:] or LOGS:
        measure(name, procinv.read_log(log_path(name), reader="stream"))
