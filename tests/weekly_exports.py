"""A made-up desk, exported day by day with its fields as they stood."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")


def tickets(cases=90, hours_apart=12):
    """`code` is filled in at the end, and `team` changes from the second step on."""
    random, rows = np.random.default_rng(0), []
    for case in range(cases):
        time = START + pd.Timedelta(hours=hours_apart * case)
        for step in ["Open", *["Work"] * random.integers(1, 4), "Close"]:
            team = "desk" if step == "Open" else f"t{case % 3}"
            rows.append((f"T{case}", step, time, team, "SL"[case % 2], f"c{case % 4}"))
            time += pd.Timedelta(days=int(random.integers(0, 4)))  # so some events are tied
    return pd.DataFrame(rows, columns=["case", "activity", "time", "team", "size", "code"])


EVENTS = tickets()


def export(until, since=None, events=EVENTS):
    """As of that day, with each case's `code` of that day on all of its rows."""
    rows = events[events.time <= START + pd.Timedelta(days=until)]
    closed = (rows.activity == "Close").groupby(rows.case).transform("any")
    rows = rows.assign(code=rows.code.where(closed))
    return rows if since is None else rows[rows.time > START + pd.Timedelta(days=since)]
