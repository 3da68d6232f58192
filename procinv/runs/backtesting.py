"""The full backtest: at each origin, a whole run is audited and trained on the log as it stood."""

from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.point_in_time import log_as_of
from procinv.core.progress import Progress
from procinv.learning.evaluation.backtest import Trial, choose_origins, run_trial, summarise
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.evaluation.scores import Backtest
from procinv.learning.targets.choosing import backtested_targets
from procinv.preparation.build import prepared_as_of
from procinv.preparation.prepared import Prepared
from procinv.preparation.service_levels import days_in
from procinv.runs.executors import Executor, is_count
from procinv.runs.in_use import as_exported, leaks_of
from procinv.runs.record import RunRecord
from procinv.runs.training import train_run


def backtest_run(
    record: RunRecord,
    prepared: Prepared,
    count: int,
    horizon: Any,
    executor: Executor,
    progress: Progress,
) -> Backtest:
    if not is_count(count):
        raise ProcinvError(f"--origins is {count!r}. Give 1 or more.")
    if prepared.examples.kind != "log" or prepared.summary.last_time is None:
        raise ProcinvError(
            "A backtest goes back to earlier days, so it needs an event log with times. "
            "`procinv evaluate` gives the scores on the held-out cases."
        )
    days = None if horizon is None else days_in(horizon, "--horizon")
    days, origins = choose_origins(LaterLog(prepared.examples), count, days)
    jobs = [(prepared, partial(_trial, record, moment, days)) for moment in origins]
    trials: dict[int, Trial | None] = {}
    progress("Backtesting", 0, len(jobs))
    with closing(executor.finished(jobs)) as finished:
        for index, trial in finished:
            trials[index] = trial
            progress("Backtesting", len(trials), len(jobs))
    made = [trial for _, trial in sorted(trials.items()) if trial]
    return summarise(made, backtested_targets(record.options), prepared.examples, days)


def _trial(
    record: RunRecord, moment: np.datetime64, horizon_days: float, prepared: Prepared
) -> Trial | None:
    targets = backtested_targets(record.options)
    trained = {target.name for target in targets}
    asked = tuple(trained.intersection(record.options.target))
    options = replace(record.options_again, target=asked)
    # In a log that is cut, open cases hold the later values of leaks, so its audit can miss one.
    read_raw = set(record.reads) - record.known_after.keys()
    withheld = {name: leak for name, leak in leaks_of(record).items() if name not in read_raw}
    try:
        then = prepared_as_of(prepared, moment)
        shown = replace(then.examples, log=log_as_of(then.examples.log, written=withheld))
        run = train_run(replace(then, examples=shown), options)
    except ProcinvError:  # too early for these options, as when an outcome had never come
        return None
    now = run.from_now(as_exported(then.examples, record), moment)
    return run_trial(now, targets, LaterLog(prepared.examples), horizon_days)
