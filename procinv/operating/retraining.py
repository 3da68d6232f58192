"""Whether a run should give way to one that is trained on the newer data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.notices import notice
from procinv.core.progress import Progress
from procinv.core.times import DAY, local_day, time_of
from procinv.learning.evaluation.backtest import HORIZON_DAYS
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.evaluation.scoring import clustered_margin
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.targets.base import Target
from procinv.learning.targets.choosing import backtested_targets
from procinv.preparation.build import examples_as_of, prepared_as_of
from procinv.preparation.prepared import Prepared
from procinv.runs.in_use import as_exported
from procinv.runs.record import RunRecord
from procinv.runs.trained import TrainedRun
from procinv.runs.training import audits_of, train_run

_NEW_EVENTS = 0.2
"""With fewer new events, as a share of those learned from, and no alarm, no trial is run."""
_LEAST_LEAD = 0.03
"""As a share of the score. A smaller lead is not worth a change of model."""
_STRICTER = 1.3
"""From a 95% margin to one of 99%, since several forecasts are tried, week after week."""
_FEWEST_REWRITTEN = 3
_ORIGINS, _FEWEST_CASES = 4, 20


@dataclass(frozen=True)
class Decision:
    retrain: bool
    reason: str


def rewritten_inputs(record: RunRecord, before: Prepared, after: Prepared) -> list[str]:
    """The case attributes that a run reads from the start, and that the new export changed."""
    old, new = (data.examples.log.case_values for data in (before, after))
    late = record.known_after.keys() | before.examples.log.known_from.keys()
    names = [name for name in record.reads if name in old and name in new and name not in late]
    was, now = (values[names][: len(old)].astype(object) for values in (old, new))
    changed = (was.where(was.notna(), "") != now.where(now.notna(), "")).sum()
    return [str(name) for name in changed.index[changed >= _FEWEST_REWRITTEN]]


def decide(
    run: TrainedRun, data: Prepared, rewritten: Sequence[str], alarmed: bool, progress: Progress
) -> Decision:
    record = run.record
    if rewritten and record.main.training_audit:
        findings = next(iter(audits_of(data, record.options, "all", progress).values())).attributes
        suspect = set(rewritten) - set(record.options.keep)
        if leaks := [item.name for item in findings if item.hindsight and item.name in suspect]:
            return Decision(True, notice("retrain-leak", names=leaks))
    if data.summary.events < (1 + _NEW_EVENTS) * record.data.events and not alarmed:
        return Decision(False, notice("retrain-not-due"))
    return _trial(run, data, progress)


def _trial(run: TrainedRun, data: Prepared, progress: Progress) -> Decision:
    """A challenger learns up to a day within the new data. Neither model has seen what follows."""
    later, record = LaterLog(data.examples), run.record
    learned_until = min(time_of(str(record.data.last_time)), later.exported_at)
    unseen = min((later.exported_at - learned_until) / 2, int(HORIZON_DAYS) * DAY)
    day = later.exported_at - unseen
    try:
        challenger = train_run(prepared_as_of(data, day), record.options_again, progress=progress)
    except ProcinvError as error:
        return Decision(False, notice("retrain-untried", cause=str(error)))
    trials = []
    for moment in day + np.arange(_ORIGINS) * unseen / _ORIGINS:
        then = examples_as_of(data, moment, data.summary.endings)
        pair = [each.from_now(as_exported(then, each.record), moment) for each in (run, challenger)]
        if len(pair[0].cases) and all(now.remaining() is not None for now in pair):
            trials.append(pair)
    leads = {
        target.title: _lead(target, trials, later) for target in backtested_targets(record.options)
    }
    better, worse = ([name for name in leads if leads[name] == sign] for sign in (1, -1))
    since = local_day(day, record.schema.options.timezone)
    if better and not worse:
        return Decision(True, notice("retrain-better", since=since, forecasts=" and ".join(better)))
    return Decision(False, notice("retrain-no-better", since=since))


def _lead(target: Target, trials: list[list[FromNow]], later: LaterLog) -> int:
    """1 if the challenger is better beyond chance, -1 if it is worse, else 0."""
    compared = []
    for ours, theirs in trials:
        said = {"old": ours.residual_forecast(target.name)}
        said["new"] = theirs.residual_forecast(target.name)
        days = float((later.exported_at - ours.moment) / DAY)
        compared.append(later.compared(ours, target, said, days).values())
    if not compared:
        return 0
    tables = [pd.concat(each) for each in zip(*compared, strict=True)]
    clusters = later.examples.clusters[tables[0].index]
    if len(np.unique(clusters)) < _FEWEST_CASES:
        return 0
    old, new = (target.score_in_use(table) for table in tables)
    if old is None or new is None:
        return 0
    lead = new[1] - old[1]
    least = max(_STRICTER * clustered_margin(lead, clusters), _LEAST_LEAD * abs(old[1].mean()))
    return int(np.sign(lead.mean())) * bool(abs(lead.mean()) > least)
