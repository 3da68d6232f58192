"""Whether a change log gives back the history that it was made from, and how fast it is read.

    PROCINV_DATA=FOLDER python benchmarks/change_logs.py [aea] [ROWS ...]

`aea` rewrites the AEA's Jira history as a change log with a table of last values, compares the
two, and trains `erm` on each and on a flat export. ROWS, such as 1000000, reads a simulated
change log of about that many rows in a process of its own.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reading import measured, python, show

OPTIONS = {"field": "field", "value": "new", "old_value": "old", "created": "created"}
SIMULATE = "import sys, change_logs; change_logs.simulate(int(sys.argv[1]), sys.argv[2])"
READ = f"""
import sys, procinv
procinv.read_log(sys.argv[1] + "/changes.csv", case_table=sys.argv[1] + "/today.csv", **{OPTIONS})
"""


def aea_history(data):
    """A row for each event, with every field as it stood."""
    import pandas as pd

    rows = pd.read_csv(Path(data, "exports/aea_jira.csv.gz"), dtype=str, keep_default_na=False)
    rows = rows.drop(columns=["Unnamed: 0", "date_created", "Changed.Fields"]).replace("NA", "")
    rows = rows.rename(columns={"ticket": "case", "date_updated": "time"})
    return rows[::-1].sort_values(["case", "time"], kind="stable").reset_index(drop=True)


def as_change_log(history, folder):
    """Writes the two files, and gives the keywords that read them."""
    import pandas as pd

    fields = history.drop(columns=["case", "time"])
    before = fields.groupby(history["case"]).shift()
    changed = (fields != before).assign(Status=True) & before.notna()
    rows, columns = changed.to_numpy().nonzero()
    changes = history.loc[rows, ["case", "time"]].assign(
        field=fields.columns[columns],
        old=before.to_numpy()[rows, columns],
        new=fields.to_numpy()[rows, columns],
    )
    changes.to_csv(Path(folder, "changes.csv"), index=False)
    cases = history.groupby("case")
    today = pd.concat([cases["time"].first().rename("created"), cases[list(fields)].last()], axis=1)
    today.to_csv(Path(folder, "today.csv"))
    files = {"source": Path(folder, "changes.csv"), "case_table": str(Path(folder, "today.csv"))}
    return files | OPTIONS | {"activity": "Status"}


def read_history(history):
    import procinv

    return procinv.read_log(history, case="case", activity="Status", timestamp="time")


def compared(log, history):
    """Against the rows of the history, with each column typed as procinv types it."""
    import pandas as pd

    def events(log):
        values = {"Status": log.activities, "time": log.times}
        for item in log.attributes:
            values[item.name] = log.visible(item)
        frame = pd.DataFrame(values).astype(str).fillna("")
        return frame.set_index([log.case_ids[log.case_of_event], log.positions]).sort_index()

    found, expected = events(log), events(read_history(history))
    return {
        "events": len(found),
        "different values": int((found[list(expected)] != expected).sum().sum()),
    }


def aea(folder):
    import procinv

    history = aea_history(os.environ["PROCINV_DATA"])
    log = procinv.read_log(**as_change_log(history, folder))
    print(compared(log, history))
    fields = history.columns.difference(["case", "time", "Status"])
    flat = history.assign(**history.groupby("case")[fields].transform("last"))
    logs = {"history": read_history(history), "change log": log, "last values": read_history(flat)}
    for name, source in logs.items():
        procinv.prepare(source, dir=Path(folder, name))
        run = procinv.train(method="erm", learner="boosting", report=False, dir=Path(folder, name))
        score = run.evaluate()
        low, high = score.accuracy_interval
        print(f"erm on the {name}: {score.accuracy:.1%} ({low:.1%} to {high:.1%})", flush=True)


def simulate(rows, folder):
    """Tickets with 10 saves each. A save changes the status and about one of 20 other fields."""
    import numpy as np
    import pandas as pd

    rng, cases = np.random.default_rng(0), rows // 18
    days = rng.uniform(0, 700, (cases, 1)) + rng.exponential(2, (cases, 10)).cumsum(axis=1)
    history = pd.DataFrame(
        {
            "case": np.repeat([f"T-{case}" for case in range(cases)], 10),
            "time": np.datetime64("2022-01-01") + (days.ravel() * 86_400).astype("m8[s]"),
            "Status": rng.choice(["New", "Working", "Waiting", "Solved", "Closed"], 10 * cases),
        }
    )
    for field in range(20):
        words = np.array([f"value {field}.{word}" for word in range(50)], object)
        history[f"field {field}"] = words[(rng.random(10 * cases) < 0.05).cumsum() % 50]
    as_change_log(history, folder)


def main():
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    for task in sys.argv[1:]:
        with TemporaryDirectory() as folder:
            if task == "aea":
                aea(folder)
                continue
            measured(python(SIMULATE, task, folder))
            with Path(folder, "changes.csv").open() as changes:
                rows = sum(1 for _ in changes) - 1
            show(f"{rows:,} rows", *measured(python(READ, folder)))


if __name__ == "__main__":
    main()
