"""How well open cases are found, on real logs cut off at a date so that the truth is known.

PROCINV_DATA=FOLDER python benchmarks/open_cases.py [LOG ...]
"""

import sys
from dataclasses import replace

import numpy as np

import procinv
from procinv.core.examples import CaseState, is_open
from procinv.preparation.open_cases import found_states, learn_endings, still_open
from public_logs import log_path

LOGS = (
    "helpdesk",
    "sepsis",
    "receipt",
    "bpic2012",
    "bpic2013_incidents",
    "bpic2013_closed_problems",
    "bpic2015_1",
    "bpic2019_3way_after_gr",
    "bpic2020_international",
    "bpic2020_prepaid",
    "bpic2020_request_for_payment",
    "road_traffic_fines",
)
CUTS = (0.4, 0.6, 0.8)
PLANTED, SELDOM = 20, 0.02


def cut_off(log, share):
    """The log as exported when `share` of its cases had started, and which of them go on."""
    moment = np.sort(log.start_times)[int(share * log.case_count)]
    lengths = np.add.reduceat(log.times <= moment, log.offsets[:-1], dtype=np.int64)
    cases = np.flatnonzero(lengths)
    export = replace(log.take(cases, lengths[cases]), exported_at=moment)
    return export, lengths[cases] < log.lengths[cases]


def planted_stalls(log):
    """Of cases cut off at a step where under 2% end, the share that is open or stalled."""
    codes, lasts = log.activities.codes, log.offsets[1:] - 1
    ending = np.bincount(codes[lasts], minlength=codes.max() + 1) / np.bincount(codes).clip(min=1)
    places = np.flatnonzero((ending[codes] < SELDOM) & ~np.isin(np.arange(len(codes)), lasts))
    caught = []
    for seed in range(3):
        stops = np.random.default_rng(seed).choice(places, PLANTED, replace=False)
        cases, lengths = log.case_of_event[stops], log.lengths.copy()
        lengths[cases] = log.positions[stops] + 1
        export = log.take(np.arange(log.case_count), lengths)
        states = found_states(export, learn_endings(export))[cases]
        caught.append(is_open(states) | (states == CaseState.STALLED))
    return np.mean(caught)


def row(name, log):
    truth, found = [], []
    for share in CUTS:
        export, going_on = cut_off(log, share)
        truth.append(going_on)
        found.append(still_open(export, learn_endings(export)))
    truth, found = np.concatenate(truth), np.concatenate(found)
    whole = still_open(log, learn_endings(log))
    overlap = (found & truth).sum() / (found | truth).sum()
    shares = truth.mean(), found[truth].mean(), found[~truth].mean(), whole.mean()
    shares += (planted_stalls(log),)
    return f"| {name} | {overlap:.2f} | " + " | ".join(f"{share:.1%}" for share in shares) + " |"


def main():
    print("| Log | Overlap | Open | Found | Ended called open | Open, uncut | Stalls |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or LOGS:
        print(row(name, procinv.read_log(log_path(name), reader="stream")), flush=True)


if __name__ == "__main__":
    main()
