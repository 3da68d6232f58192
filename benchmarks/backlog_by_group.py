"""How often the backlog's 80% intervals by group hold, on real logs as of past days.

    PROCINV_DATA=FOLDER python benchmarks/backlog_by_group.py

The days are those by which 50 and 70% of the cases had begun. The eight busiest groups are held
against the whole log for four weeks. A case ends with its last event, and is in the group that it
had at the end of that week.
"""

import os
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import procinv
from procinv.core.point_in_time import log_as_of

INCIDENTS = {"case": "number", "activity": "ident_state", "timestamp": "sys_updated_at"}
LOGS = [
    ("exports/uci_incidents.zip", "assignment_group", INCIDENTS),
    ("logs/helpdesk.xes.gz", "org:resource", {}),
    ("logs/bpic2020_request_for_payment.xes.gz", "OrganizationalEntity", {}),
    ("logs/bpic2020_prepaid.xes.gz", "OrganizationalEntity", {}),
    ("logs/bpic2020_international.xes.gz", "org:role", {}),
    ("logs/bpic2015_1.xes.gz", "org:resource", {}),
]
MOST_CASES = 7000


def held(log, by, percent):
    day = pd.Timestamp(np.sort(log.start_times)[log.case_count * percent // 100]).normalize()
    with TemporaryDirectory() as folder:
        data = procinv.prepare(log, as_of=str(day), by=by, dir=folder)
        quick = {"method": "erm", "learner": "boosting", "settings": {"rounds": 1}}
        totals = procinv.train(data, report=False, **quick).backlog().totals[by].dropna()
    sizes = totals.groupby("value").first().eval("open + finished")
    ends = pd.Series(log.end_times, log.case_ids)
    for until, rows in totals[totals["value"].isin(sizes.nlargest(8).index)].groupby("until"):
        then = log_as_of(log, until.to_datetime64())
        weeks = np.ceil((ends[then.case_ids] - until.to_datetime64()) / pd.Timedelta(days=7))
        for row in rows.to_dict("records"):
            own = weeks[(then.latest(by) == row["value"]).to_numpy()]
            came = {"finished": (own == 0).sum(), "open": (own > 0).sum()}
            yield {key: row[f"{key}_low"] <= came[key] <= row[f"{key}_high"] for key in came}


if __name__ == "__main__":
    print("| Log | By | Finished | Open |")
    for path, by, options in LOGS:
        log = procinv.read_log(f"{os.environ['PROCINV_DATA']}/{path}", reader="stream", **options)
        log = log.without([item.name for item in log.attributes if item.name != by])
        log = log.take(np.sort(np.random.default_rng(0).permutation(log.case_count)[:MOST_CASES]))
        shares = pd.DataFrame([row for day in (50, 70) for row in held(log, by, day)]).mean()
        print(f"| {path} | {by} | {shares['finished']:.0%} | {shares['open']:.0%} |", flush=True)
