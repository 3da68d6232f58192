"""Are the case, the activity and the time found by their values alone?

Public logs are read as tables of about 30,000 rows, with their columns shuffled and headed c1, c2,
and so on, and with their rows by case, by time and at random.

    PROCINV_DATA=FOLDER python benchmarks/roles.py
"""

import os
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import procinv

LOGS = (
    "helpdesk sepsis receipt road_traffic_fines bpic2012 bpic2013_incidents "
    "bpic2013_closed_problems bpic2015_1 bpic2019_consignment bpic2020_international "
    "bpic2020_prepaid bpic2020_request_for_payment"
)
ROWS = 30_000


def table_of(name: str) -> pd.DataFrame:
    """With the case, the activity and the time as c1, c2 and c3."""
    path = Path(os.environ["PROCINV_DATA"]) / "logs" / f"{name}.xes.gz"
    log = procinv.read_log(path, reader="stream", lifecycle="ignore")
    log = log.take(np.flatnonzero(log.offsets[:-1] < ROWS))
    roles = [log.case_ids[log.case_of_event], log.activities, log.times]
    columns = [*roles, *map(log.visible, log.attributes)]
    frame = pd.DataFrame({f"c{at}": column for at, column in enumerate(columns, 1)})
    return frame.sample(frac=1, axis="columns", random_state=0)


def outcome(frame: pd.DataFrame) -> str:
    try:
        log = procinv.read_log(frame)
    except procinv.ProcinvError:
        return "refused"
    found = log.schema.guesses.options
    if (found.case, found.activity, found.timestamp) == ("c1", "c2", "c3"):
        return "right"
    warned = any(getattr(warning, "kind", "") == "rival-column" for warning in log.warnings)
    return "other columns, " + ("with a warning" if warned else "in silence")


if __name__ == "__main__":
    total: Counter[str] = Counter()
    for name in LOGS.split():
        frame = table_of(name)
        orders = frame, frame.sort_values("c3", kind="stable"), frame.sample(frac=1, random_state=0)
        total.update(outcomes := list(map(outcome, orders)))
        print(name, *outcomes, sep=" | ", flush=True)
    print(dict(total))
