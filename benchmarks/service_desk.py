"""A service desk's first command on the real incident log, checked against what came, with pandas.

PROCINV_DATA=FOLDER python benchmarks/service_desk.py [AS_OF [WORKSPACE]]

A workspace that already holds a run is scored without training again.
"""

import os
import resource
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
OPTIONS = """--until Resolved --target remaining-time --deadline priority=1:4h --deadline 3d
    --working-hours 'Mon-Fri 08:00-18:00' --holidays NL --outcome-if 'breach=made_sla==false'
    --by assignment_group"""


def analyze(as_of, folder):
    program = [sys.executable, "-c", "from procinv_cli.main import main; main()"]
    words = ["analyze", LOG, *shlex.split(OPTIONS), "--as-of", as_of, "--dir", folder]
    subprocess.run([*program, *words], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"analyze: {used.ru_utime + used.ru_stime:.0f} s of processor time")


def what_came(as_of):
    """For the tickets that were unresolved then. Some close without the state Resolved."""
    rows = pd.read_csv(LOG, dtype={"number": str}, low_memory=False)
    rows["time"] = pd.to_datetime(rows["sys_updated_at"], dayfirst=True)
    rows = rows.sort_values(["time", "sys_mod_count"])
    tickets = rows[rows["time"] <= as_of].groupby("number")
    cases = tickets.agg(start=("time", "first"), priority=("priority", "last"))
    done = rows[rows["ident_state"].isin(["Resolved", "Closed"])]
    cases["done"] = done.groupby("number")["time"].first()
    cases["breach"] = ~rows.groupby("number")["made_sla"].last()
    cases = cases[cases["done"] > as_of]
    days_off = list(holidays.country_holidays("NL", years=[2016, 2017]))
    hour = pd.offsets.CustomBusinessHour(start="08:00", end="18:00", holidays=days_off)
    cases["due"] = [
        hour.rollback(start + (4 if priority == 1 else 30) * hour - pd.Timedelta(seconds=1))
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
        ("The same, if not yet overdue", cases.query("due_days >= 0"), "late_probability", "late"),
        ("Breach", cases, "outcome:breach", "breach"),
    ):
        aucs = [f"{roc_auc_score(rows[came], rows[key]):.3f}" for key in (said, "age_days")]
        shares = [f"{rows[key].mean():.1%}" for key in (said, came)]
        print("|", " | ".join([title, f"{len(rows):,}", *shares, *aucs]), "|")


def main(as_of="2016-05-02", workspace=None):
    with tempfile.TemporaryDirectory() as folder:
        if not Path(workspace or folder, "runs").exists():
            analyze(as_of, workspace or folder)
        score(as_of, workspace or folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
