"""How the worklist would have done on real logs, replayed at a past date.

PROCINV_DATA=FOLDER python benchmarks/worklist.py [LOG ...]

The date is when 70% of the cases had started, and the run is trained on the log as it stood then.
The deadline is the median duration of the cases that were running.
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import procinv
from public_logs import log_path

LOGS = (
    "helpdesk",
    "bpic2012",
    "bpic2020_international",
    "bpic2020_prepaid",
    "bpic2020_request_for_payment",
)
STARTED = 0.7
DAY = np.timedelta64(1, "D")


def replayed(name):
    log = procinv.read_log(log_path(name), reader="stream")
    moment = np.sort(log.start_times)[int(STARTED * log.case_count)]
    as_of = f"{moment}Z"
    running = (log.start_times <= moment) & (log.end_times > moment)
    durations = pd.Series((log.end_times - log.start_times) / DAY, index=log.case_ids)
    deadline = round(durations[running].median())
    with tempfile.TemporaryDirectory() as folder:
        data = procinv.prepare(log, as_of=as_of, test_share=0, dir=folder)
        full, plain = (
            procinv.train(data, learner="boosting", report=False, **more).worklist(
                log, as_of=as_of, deadline=deadline
            )
            for more in ({"target": "remaining-time"}, {"method": "erm"})
        )
    overlap = full.replay.went_on / (len(full.cases) + full.replay.missed)
    cases, fallback = (found.cases.query("due_days >= 0") for found in (full, plain))
    late = durations[cases["case"]] > deadline
    figures = (
        overlap,
        roc_auc_score(late, cases["age_days"]),
        roc_auc_score(late, cases["late_probability"]),
        roc_auc_score(durations[fallback["case"]] > deadline, fallback["late_probability"]),
    )
    shares = f"{cases['late_probability'].mean():.0%} | {late.mean():.0%}"
    cells = " | ".join(f"{figure:.2f}" for figure in figures)
    return f"| {name} | {deadline} | {len(cases):,} | {cells} | {shares} |"


def main():
    print("| Log | Deadline | Not yet late | Overlap | AUC: age | forecast | none | Said | Came |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or LOGS:
        print(replayed(name), flush=True)


if __name__ == "__main__":
    main()
