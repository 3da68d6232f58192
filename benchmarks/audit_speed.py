"""How long the audit takes on public logs, and as unrelated attributes are added to one.

    python benchmarks/audit_speed.py

Reading and preparing are not counted. The first time includes the search for leakage, which the
audit for the remaining time then reuses.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import procinv
from doc_tables import fill, markdown
from leakage_robustness import with_unrelated
from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.build import prepare_examples
from public_logs import log_path

PAGE = Path(__file__).parent.parent / "docs" / "audit.md"
LOGS = ("sepsis", "bpic2020_international", "bpic2015_1", "road_traffic_fines")


def logs() -> Iterator[tuple[str, EventLog]]:
    for name in LOGS:
        yield name, procinv.read_log(log_path(name), reader="stream")
    log = procinv.read_log(log_path("receipt"), reader="stream")
    for count in (20, 200, 2000):
        added = count - len(log.attributes)
        yield "receipt, widened", with_unrelated(log, added, np.random.default_rng(0))


def main() -> None:
    rows = []
    for name, log in logs():
        prepared = prepare_examples(Examples.from_log(log), PrepareOptions())
        rows.append([name, f"{log.event_count:,}", f"{len(log.attributes):,}"])
        for target in (None, RemainingTime()):
            began = time.process_time()
            audit_prepared(prepared, target=target)
            rows[-1].append(f"{time.process_time() - began:.1f}")
        print(*rows[-1], flush=True)
    heading = ["Log", "Events", "Attributes", "CPU seconds", "Then for the remaining time"]
    fill(PAGE, "speed", markdown(heading, rows))


if __name__ == "__main__":
    main()
