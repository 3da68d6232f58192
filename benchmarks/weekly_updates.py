"""The incident log, cut into weekly exports with its fields as they stood, through `update`.

PROCINV_DATA=FOLDER python benchmarks/weekly_updates.py [RETRAIN [WEEKS [FOLDER]]]

The results are checked against one whole export, and against counts from the full log with pandas.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import procinv

FIRST, WEEK = pd.Timestamp("2016-03-28"), pd.Timedelta(days=7)
WRITTEN_AT = {
    "resolved_at": ["resolved_at", "resolved_by", "closed_code"],
    "closed_at": ["closed_at"],
}
OPTIONS = ["--until", "Resolved", "--target", "remaining-time", "--learner", "boosting"]


def times(texts):
    return pd.to_datetime(texts, format="%d/%m/%Y %H:%M", errors="coerce")


def export(rows, path, until, since=pd.Timestamp.min):
    rows = rows[times(rows["sys_updated_at"]).between(since, until, inclusive="right")].copy()
    for date, fields in WRITTEN_AT.items():
        rows.loc[~(times(rows[date]) <= until), fields] = "?"
    rows.to_csv(path, index=False)
    return path


def command(*words):
    """Its JSON, and the seconds of processor time that it took."""
    program = [sys.executable, "-c", "from procinv_cli.main import main; main()"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([*program, *map(str, words), "--json"])
    return json.loads(output), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def counted(rows, as_of, until):
    """The tickets unresolved at `as_of`, and those of them that were resolved by `until`."""
    at = times(rows["sys_updated_at"]).dt.tz_localize("UTC")
    begun = at.groupby(rows["number"]).min()
    done = at.where(rows["ident_state"].isin(["Resolved", "Closed"])).groupby(rows["number"]).min()
    running = (begun <= as_of) & ~(done <= as_of)
    return running.sum(), (running & (done <= until)).sum()


def main(folder, retrain="never", weeks=8):
    rows = pd.read_csv(Path(os.environ["PROCINV_DATA"]) / "exports/uci_incidents.zip", dtype=str)
    workspace, last = folder / "workspace", FIRST + int(weeks) * WEEK
    if not workspace.exists():
        command("analyze", export(rows, folder / "first.csv", FIRST), *OPTIONS, "--dir", workspace)
    print("| Export | Events | Seconds | MB | Retrained | Open | Counted | Said | Done | Counted |")
    print("|---|" + "--:|" * 9)
    for day in pd.date_range(FIRST + WEEK, last, freq=WEEK):
        path = export(rows, folder / "week.csv", day, day - WEEK)
        found, seconds = command("update", path, "--retrain", retrain, "--dir", workspace)
        past = found["track_record"][-1]
        running, done = counted(rows, past["as_of"], past["until"])
        size = sum(file.stat().st_size for file in workspace.glob("data/*")) / 1e6
        cells = [day.date(), found["added"]["events"], f"{seconds:.1f}", f"{size:.1f}"]
        cells += [found["retrained"], past["open"], running, past["said_done"], past["done"], done]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    run, whole = procinv.load_run(dir=workspace), export(rows, folder / "whole.csv", last)
    joined, direct = (
        run.worklist(source).cases.set_index("case").sort_index() for source in (None, whole)
    )
    for column in ("age_days", "remaining_days"):
        same = joined[column].eq(direct[column]).sum()
        print(f"{column}: equal in {same:,} of {len(joined):,} and {len(direct):,} cases")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[3] if len(sys.argv) > 3 else temporary), *sys.argv[1:3])
