"""Whole commands timed as processes: against the per-prefix LSTM, and as logs grow.

PROCINV_DATA=FOLDER python benchmarks/speed.py

Run it on a machine that does nothing else.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

import harness
from peers import prefix_lstm
from procinv_datasets.subsidies import REAL_CASES, simulate_subsidies
from procinv_datasets.xes import write_xes
from public_logs import log_path

PEER_BATCHES = {"Helpdesk": None, "Sepsis": 60, "BPIC 2012": 40}
"""How many batches of the peer are timed, where all of them would take minutes or hours."""
THREADS = torch.get_num_threads()
# A small process in between, because a child's peak memory starts from its parent's.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(*commands: list[object]) -> harness.Result:
    """The seconds of all the commands, the peak memory of any, and what the last one printed."""
    seconds, peak = 0.0, 0.0
    for arguments in commands:
        program = Path(sys.executable).with_name("procinv")
        command = [sys.executable, "-c", STOPWATCH, program, *map(str, arguments)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        printed, taken, kibibytes = output.rsplit(maxsplit=2)
        seconds, peak = seconds + float(taken), max(peak, int(kibibytes) * 1024 / 1e9)
    return {"seconds": seconds, "gigabytes": peak, "printed": printed}


def against_peer(name: str, who: str) -> harness.Result:
    prepared = harness.prepared_log(name)
    if who == "peer":
        torch.set_num_threads(THREADS)
        result = prefix_lstm.run(prepared, 0, PEER_BATCHES[name])
        return {
            "seconds": result.seconds,
            "accuracy": None if result.hits is None else result.hits.mean(),
        }
    where = ["--dir", prepared.workspace]
    runs, accuracies = [], []
    for seed in range(3):
        runs.append(timed(["train", "--method", "erm", "--no-report", "--seed", seed, *where]))
        accuracies.append(json.loads(timed(["evaluate", "--json", *where])["printed"])["accuracy"])
    return {
        "seconds": statistics.mean(run["seconds"] for run in runs),
        "accuracy": np.mean(accuracies),
    }


def whole_job(name: str) -> harness.Result:
    with tempfile.TemporaryDirectory() as folder:
        where = ["--dir", folder]
        if name == "`--help`":
            return min((timed(["--help"]) for _ in range(5)), key=lambda run: run["seconds"])
        if name == "`demo`":
            return timed(["demo", *where])
        if "Sepsis" in name:
            return timed(
                ["prepare", log_path("sepsis"), *where],
                ["train", "--method", "easp", "--prefix", 7, *where],
                ["report", *where],
            )
        log = log_path("road_traffic_fines")
        if name in SIMULATED:
            log = Path(folder) / "simulated.xes.gz"
            write_xes(simulate_subsidies(SIMULATED[name], seed=0), log)
        return timed(["analyze", log, *where])


SIMULATED = {
    "`analyze`, simulated, a tenth of BPIC 2018's size": REAL_CASES // 10,
    "`analyze`, simulated, BPIC 2018's size and width": REAL_CASES,
}
WHOLE_JOBS = (
    "`--help`",
    "`demo`",
    "`prepare`, `train --method easp --prefix 7` and `report` on Sepsis",
    "`analyze` on Road Traffic Fines",
    *SIMULATED,
)


def work(name: str, who: str) -> harness.Result:
    return whole_job(name) if who == "whole" else against_peer(name, who)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.set_defaults(workers=1)
    flags = parser.parse_args()
    jobs = [(name, who) for who in ("procinv", "peer") for name in PEER_BATCHES]
    results = harness.run_jobs(work, [*jobs, *((name, "whole") for name in WHOLE_JOBS)], flags)
    rows = []
    for name, batches in PEER_BATCHES.items():
        ours, peer = results[name, "procinv"], results[name, "peer"]
        theirs = f"{peer['seconds']:,.0f}" + (f", scaled from {batches} batches" if batches else "")
        accuracies = [
            f"{100 * run['accuracy']:.1f}" if run["accuracy"] else "" for run in (ours, peer)
        ]
        rows.append(
            [
                name,
                f"{ours['seconds']:.1f}",
                theirs,
                f"{peer['seconds'] / ours['seconds']:.0f}",
                *accuracies,
            ]
        )
    heading = ["Log", "procinv, s", "LSTM, s", "Times as fast", "procinv, %", "LSTM, %"]
    harness.publish("speed", heading, rows)
    whole = {name: results[name, "whole"] for name in WHOLE_JOBS}
    rows = [
        [name, f"{run['seconds']:.1f}", f"{run['gigabytes']:.2f}"] for name, run in whole.items()
    ]
    harness.publish("commands", ["Command", "Seconds", "Peak memory, GB"], rows)


if __name__ == "__main__":
    main()
