"""A service desk's first command on the real incident log, checked against what came, with pandas.

PROCINV_DATA=FOLDER python benchmarks/service_desk.py [AS_OF [WORKSPACE]]

A workspace that already holds a run is scored without training again.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import holidays
import pandas as pd
from sklearn.metrics import roc_auc_score

import procinv

LOG = Path(os.environ["PROCINV_DATA"]) / "exports/uci_incidents.zip"
MANY = 10_000
OPTIONS = """--until Resolved --target remaining-time --deadline priority=1:4h --deadline 3d
    --working-hours 'Mon-Fri 08:00-18:00' --holidays NL --outcome-if 'breach=made_sla==false'
    --by assignment_group"""


def timed(*words):
    program = [sys.executable, "-c", "from procinv_cli.main import main; main()"]
    before = sum(os.times()[2:4])
    subprocess.run([*program, *words], check=True)
    print(f"{words[0]}: {sum(os.times()[2:4]) - before:.1f} s of processor time", flush=True)


def rows_of_log():
    rows = pd.read_csv(LOG, dtype=str)
    return rows, pd.to_datetime(rows["sys_updated_at"], dayfirst=True)


def list_many(as_of, workspace, folder):
    """The open tickets with their histories, repeated under new numbers until there are 10,000."""
    rows, times = rows_of_log()
    running = procinv.load_run(dir=workspace).worklist().cases["case"]
    rows = rows[rows["number"].isin(running) & (times <= as_of)]
    copies = range(MANY // len(running) + 1)
    rows = pd.concat(rows.assign(number=rows["number"] + f"-{copy}") for copy in copies)
    file = Path(folder) / "many.csv"
    headings = [name.removesuffix(".1") for name in rows]
    rows[rows["number"].factorize()[0] < MANY].to_csv(file, index=False, header=headings)
    timed("worklist", file, "--as-of", as_of, "--html", f"{file}.html", "--dir", workspace)


def what_came(as_of):
    """For the tickets that were unresolved then. Some close without the state Resolved."""
    rows, times = rows_of_log()
    rows = rows.assign(time=times).sort_values("time", kind="stable")
    tickets = rows[rows["time"] <= as_of].groupby("number")
    cases = tickets.agg(start=("time", "first"), priority=("priority", "last"))
    done = rows[rows["ident_state"].isin(["Resolved", "Closed"])]
    cases["done"] = done.groupby("number")["time"].first()
    cases["breach"] = rows.groupby("number")["made_sla"].last() == "false"
    cases = cases[cases["done"] > as_of]
    days_off = list(holidays.country_holidays("NL", years=[2016, 2017]))
    hour = pd.offsets.CustomBusinessHour(start="08:00", end="18:00", holidays=days_off)
    cases["due"] = [
        hour.rollback(start + (4 if priority == "1" else 30) * hour - pd.Timedelta(seconds=1))
        for start, priority in zip(cases["start"], cases["priority"], strict=True)
    ]
    return cases.assign(late=cases["done"] > cases["due"])


def score(as_of, folder):
    found, truth = procinv.load_run(dir=folder).worklist(), what_came(pd.Timestamp(as_of))
    cases = found.cases.join(truth.rename(columns={"due": "due_truly"}), on="case", how="inner")
    off = (cases["due"].dt.tz_localize(None) - cases["due_truly"]).abs() > pd.Timedelta(minutes=1)
    print(f"{len(found.cases):,} listed, {len(truth):,} unresolved, {len(cases):,} both")
    print(f"{off.sum()} due times differ", *found.warnings, sep="\n")
    print("| Forecast | Tickets | Said | Came | AUC | AUC of age |\n|---|--:|--:|--:|--:|--:|")
    for title, rows, said, came in (
        ("Resolved late", cases, "late_probability", "late"),
        ("The same, if not yet overdue", cases.query("due_days > 0"), "late_probability", "late"),
        ("Breach", cases, "outcome:breach", "breach"),
    ):
        aucs = [f"{roc_auc_score(rows[came], rows[key]):.3f}" for key in (said, "age_days")]
        shares = [f"{rows[key].mean():.1%}" for key in (said, came)]
        print("|", " | ".join([title, f"{len(rows):,}", *shares, *aucs]), "|")


def main(as_of="2016-05-02", workspace=None):
    with tempfile.TemporaryDirectory() as folder:
        workspace = workspace or Path(folder) / "workspace"
        if not Path(workspace, "runs").exists():
            timed("analyze", LOG, *shlex.split(OPTIONS), "--as-of", as_of, "--dir", workspace)
        score(as_of, workspace)
        list_many(as_of, workspace, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
