"""How well `changes` finds known changes, and how often it finds one where there is none.

PROCINV_DATA=FOLDER python benchmarks/changes.py [known] [shuffled] [slower]

The logs with known changes are those of cpitsch/cdrift-evaluation that lie in FOLDER/drift.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import procinv
from open_cases import LOGS, cut_off
from procinv.auditing.drift.changes import WaitDifference
from procinv.exploring.steps import steps_of
from procinv.reporting.changes import report_changes
from procinv_datasets.planting import shuffle_start_times
from public_logs import log_path

TOLERANCE = 0.025
SEEDS = 5
CUT = 0.8


def true_changes(name):
    """Ostovar's are published as 1,000 and 2,000, but the cases change about 50 earlier."""
    if name.startswith("bose"):
        return [1200, 2400, 3600, 4800]
    return [500] if name.startswith("sudden") else [950, 1950]


def known():
    """The truth lists changes in the order of steps. Those in time alone are shown apart."""
    print("| Log | True | Found | In time alone |\n|---|---|---|---|")
    hits = total = 0
    for path in sorted((Path(os.environ["PROCINV_DATA"]) / "drift").glob("*.xes.gz")):
        report = procinv.changes(path, reader="stream", repeated_ids="apart")
        truth, found, waits = true_changes(path.name), [], []
        for change in report.changes:
            in_time = isinstance(change.differences[0], WaitDifference)
            (waits if in_time else found).append(change.cases_before)
        near = TOLERANCE * report.cases
        hits += sum(any(abs(place - true) <= near for place in found) for true in truth)
        total += len(truth) + len(found)
        print(f"| {path.name} | {truth} | {found} | {waits} |", flush=True)
    print(f"\nF1: {2 * hits / total:.3f}\n")


def real_logs():
    return ((name, procinv.read_log(log_path(name), reader="stream")) for name in LOGS)


def shuffled():
    print("| Log | Changes | Alarms: shuffled | cut off | finished cases only | cut at the front |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, log in real_logs():
        alarms = np.zeros(4, dtype=int)
        for seed in range(SEEDS):
            steady = shuffle_start_times(log, seed)
            export, going_on = cut_off(steady, CUT)
            finished = export.take(np.flatnonzero(~going_on))
            window = steady.only(steady.times >= np.quantile(steady.start_times, 1 - CUT))
            versions = steady, export, finished, window
            alarms += [bool(report_changes(version).changes) for version in versions]
        cells = " | ".join(f"{count} of {SEEDS}" for count in alarms)
        print(f"| {name} | {len(report_changes(log).changes)} | {cells} |", flush=True)


def slower():
    """Of the steps that a fifth of the cases take, the longest doubles, in a shuffled log."""
    print("| Log | Step | Found and dated | Other changes |\n|---|---|--:|--:|")
    for name, log in real_logs():
        steps = steps_of(log, np.zeros(log.case_count, dtype=bool))
        step = steps[steps["cases"] >= log.case_count / 5].nlargest(1, "median_days").iloc[0]
        pair, hits, others = (step["from"], step["to"]), 0, 0
        for seed in range(SEEDS):
            steady = shuffle_start_times(log, seed)
            moment = np.quantile(steady.start_times, 0.3 + 0.1 * seed)
            changes = report_changes(with_wait_doubled(steady, *pair, moment)).changes
            place = np.sum(steady.start_times < moment)
            found = any(
                abs(change.cases_before - place) <= 2 * TOLERANCE * log.case_count
                and pair in [difference.activities for difference in change.differences]
                for change in changes
            )
            hits, others = hits + found, others + len(changes) - found
        print(f"| {name} | {' → '.join(pair)} | {hits} of {SEEDS} | {others} |", flush=True)


def with_wait_doubled(log, first, second, moment):
    """In the cases that start from `moment` on."""
    steps = np.roll(log.activities == first, 1) & (log.activities == second) & (log.positions > 0)
    steps &= (log.start_times >= moment)[log.case_of_event]
    added = pd.Series((log.times - np.roll(log.times, 1)) * steps).groupby(log.case_of_event)
    return replace(log, times=log.times + added.cumsum().to_numpy())


if __name__ == "__main__":
    for part in sys.argv[1:] or ("known", "shuffled", "slower"):
        {"known": known, "shuffled": shuffled, "slower": slower}[part]()
