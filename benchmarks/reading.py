"""How fast `procinv prepare` is beside `pm4py.read_xes`, and how it grows with the log.

    PROCINV_DATA=FOLDER python benchmarks/reading.py [fines] [SHARE ...] [--keep FOLDER]

`fines` compares the two on Road Traffic Fines. A SHARE, such as 0.25, prepares a simulated log
with BPIC 2018's attributes and that share of its cases. Every figure is of a whole process.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from public_logs import log_path

PROCINV = "from procinv_cli.main import main; main()"
PM4PY = "import sys, pm4py; pm4py.read_xes(sys.argv[1])"
SIMULATE = """
import sys
from procinv_datasets.subsidies import REAL_CASES, simulate_subsidies
from procinv_datasets.xes import write_xes
write_xes(simulate_subsidies(cases=round(REAL_CASES * float(sys.argv[1]))), sys.argv[2])
"""
COUNT = """
import sys
from procinv.workspace.data import load_prepared
from pathlib import Path
print(load_prepared(Path(sys.argv[1])).summary.events)
"""
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def python(code, *arguments):
    # This process stays small, since a child's peak memory starts from its parent's.
    return [sys.executable, "-c", code, *map(str, arguments)]


def measured(command):
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - started, cpu, usage.ru_maxrss * MAXRSS_BYTES / 1e6


def show(name, seconds, cpu, megabytes, more=""):
    print(f"{name:<36}{seconds:7.1f} s{cpu:7.1f} s CPU{megabytes:7,.0f} MB{more}", flush=True)


def beside_pm4py(workspace):
    log = log_path("road_traffic_fines")
    ours = measured(python(PROCINV, "prepare", log, "--dir", workspace))
    show("procinv prepare", *ours)
    theirs = measured(python(PM4PY, log))
    show("pm4py.read_xes", *theirs)
    speed, cpu, memory = (other / own for own, other in zip(ours, theirs, strict=True))
    print(f"{speed:.1f} times as fast ({cpu:.1f} by CPU time), in {1 / memory:.0%} of the memory")


def at_scale(share, folder, workspace):
    log = folder / f"subsidies-{share:g}.xes.gz"
    if not log.exists():
        subprocess.run(python(SIMULATE, share, log), check=True)
    seconds, cpu, megabytes = measured(python(PROCINV, "prepare", log, "--dir", workspace))
    events = int(subprocess.check_output(python(COUNT, workspace)))
    per_million = f"{cpu / events * 1e6:7.1f} s CPU a million events"
    show(f"simulated, {events:,} events", seconds, cpu, megabytes, per_million)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=["fines", "0.125", "0.25", "0.5", "1"])
    parser.add_argument("--keep", type=Path, help="a folder in which simulated logs are reused")
    arguments = parser.parse_args()
    for part in arguments.parts:
        with TemporaryDirectory() as scratch:
            workspace = Path(scratch) / "workspace"
            if part == "fines":
                beside_pm4py(workspace)
            else:
                at_scale(float(part), arguments.keep or Path(scratch), workspace)


if __name__ == "__main__":
    main()
