"""How long the audit takes on logs as they are, and how much memory it adds.

    python benchmarks/audit_speed.py [NAME_OR_PATH ...]

Names are those of the logs under PROCINV_DATA. Reading and preparing are not counted. The first
time includes the search for hindsight, which the audit for the remaining time then reuses. Memory
is traced in a run of its own, since tracing takes time.
"""

import sys
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path

from procinv.auditing.stored import audit_prepared
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.build import prepare_source
from public_logs import log_path

LOGS = ("sepsis", "bpic2020_international", "bpic2012", "bpic2015_1", "road_traffic_fines")


def main(names: list[str]) -> None:
    print("| Log | Events | Attributes | CPU seconds | For the remaining time | Memory added, MB |")
    print("|---|---|---|---|---|---|")
    for name in names:
        path = Path(name)
        if not path.is_file():
            path = log_path(name)
        prepared = prepare_source(path, ReadOptions(reader="stream"), PrepareOptions())
        seconds = []
        for target in (None, RemainingTime()):
            began = time.process_time()
            audit = audit_prepared(prepared, target=target)
            seconds.append(f"{time.process_time() - began:.1f}")
        tracemalloc.start()
        audit_prepared(replace(prepared))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sizes = f"{prepared.summary.events:,} | {len(audit.attributes)}"
        print(f"| {path.name} | {sizes} | {' | '.join(seconds)} | {peak / 1e6:.0f} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(LOGS))
