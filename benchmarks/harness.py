"""What the accuracy and speed benchmarks share: the logs, saved results and the docs' tables."""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

import procinv
from doc_tables import fill, markdown
from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import TrainOptions
from procinv.learning.evaluation.scoring import Scorer, clustered_margin
from procinv.preparation.build import prepare_examples
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.trained import TrainedRun
from procinv.workspace.data import load_prepared
from procinv.workspace.storage import write_file
from public_logs import log_path

LOGS = {
    "Helpdesk": "helpdesk",
    "Sepsis": "sepsis",
    "Receipt": "receipt",
    "BPIC 2012": "bpic2012",
    "BPIC 2013 incidents": "bpic2013_incidents",
    "BPIC 2013 closed problems": "bpic2013_closed_problems",
    "BPIC 2020 prepaid": "bpic2020_prepaid",
    "BPIC 2020 payments": "bpic2020_request_for_payment",
    "BPIC 2020 international": "bpic2020_international",
}
LARGER_LOGS = {
    "BPIC 2015, municipality 1": "bpic2015_1",
    "Road Traffic Fines": "road_traffic_fines",
}
KNOWN_ATTRIBUTES = Path(__file__).with_name("known_attributes.csv")
RESULTS = Path(os.environ.get("PROCINV_DIR", "procinv-out")) / "benchmarks"
DOCS = Path(__file__).parent.parent / "docs"

Job = tuple[Any, ...]
Result = dict[str, Any]


@cache
def whole_log(name: str) -> Prepared:
    """The latest fifth held out, with every case closed and every attribute. Kept between calls."""
    return _kept("whole", name, lambda: log_path((LOGS | LARGER_LOGS)[name]), reader="stream")


@cache
def prepared_log(name: str) -> Prepared:
    """The same without hindsight."""
    return _kept("honest", name, lambda: whole_log(name).examples.log.without(hindsight_in(name)))


def hindsight_in(name: str) -> set[str]:
    """The audit's leaks, and what the table of known attributes calls later."""
    known = pd.read_csv(KNOWN_ATTRIBUTES)
    later = known[(known["log"] == (LOGS | LARGER_LOGS)[name]) & (known["label"] == "later")]
    return {*audit_prepared(whole_log(name)).named("leak"), *later["attribute"]}


def _kept(kind: str, name: str, source: Callable[[], Any], **reading: Any) -> Prepared:
    folder = RESULTS / kind / (LOGS | LARGER_LOGS)[name]
    if not (folder / "data").exists():
        procinv.prepare(source(), dir=folder, open_cases="none", **reading)
    return load_prepared(folder)


def split(log: EventLog, **options: Any) -> Prepared:
    preparing = PrepareOptions(**{"open_cases": "none"} | options)
    return prepare_examples(Examples.from_log(log), preparing)


def held_out_hits(run: TrainedRun, prepared: Prepared) -> Flags:
    return Scorer(run.predictor, prepared.select(Part.TEST), TrainOptions()).results().right


def packed(hits: Flags) -> str:
    return "".join(np.where(hits, "1", "0"))


def mean_hits(results: Iterable[Result]) -> np.ndarray:
    """Per held-out example, the share of these runs that got it right."""
    return np.mean([np.array(list(result["hits"])) == "1" for result in results], axis=0)


def lead(ours: np.ndarray, theirs: np.ndarray, prepared: Prepared) -> tuple[float, float]:
    """In points: the difference in accuracy, and half its paired 95% interval by case."""
    cases = prepared.select(Part.TEST).log.case_of_event
    return 100 * float((ours - theirs).mean()), 100 * clustered_margin(ours - theirs, cases)


def parser(description: str | None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument(
        "--minutes", type=float, help="start no job after this; call again to resume"
    )
    flags.add_argument("--workers", type=int, default=2)
    return flags


def run_jobs(
    work: Callable[..., Result], jobs: Sequence[Job], flags: argparse.Namespace
) -> dict[Job, Result]:
    """`work(*job)` for each job, on one thread each. A result is saved at once, and reused."""
    folder = RESULTS / Path(sys.argv[0]).stem
    paths = {job: folder / f"{'-'.join(map(str, job))}.json" for job in jobs}
    deadline = time.time() + 60 * (flags.minutes or float("inf"))
    pending = [(job, path) for job, path in paths.items() if not path.exists()]
    with ProcessPoolExecutor(flags.workers, initializer=partial(torch.set_num_threads, 1)) as pool:
        list(pool.map(partial(_run_job, work, deadline), pending))
    if left := sum(not path.exists() for path in paths.values()):
        sys.exit(f"{left} of {len(paths)} jobs are left. Call again to go on.")
    return {job: json.loads(path.read_text()) for job, path in paths.items()}


def _run_job(work: Callable[..., Result], deadline: float, pending: tuple[Job, Path]) -> None:
    if time.time() < deadline:
        write_file(pending[1], json.dumps(work(*pending[0])))


def publish(
    name: str, heading: Sequence[str], rows: Iterable[Sequence[object]], page: str = "benchmarks.md"
) -> None:
    """Print a table, and put it in its place on the page."""
    table = markdown(heading, rows)
    print(table, flush=True)
    fill(DOCS / page, name, table)
