"""A run's landmark models, and the cheap backtest whose figures it leads with.

At each origin the landmark models are fitted again, on the log as it stood then. The other targets
get one small booster, as of the first origin. The audit is not repeated: each target reads the
attributes that it reads in the run.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.hindsight import Hindsight
from procinv.core.point_in_time import log_as_of
from procinv.core.progress import Progress
from procinv.core.times import time_of
from procinv.learning.evaluation.backtest import choose_origins, run_trial, summarise
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.evaluation.scores import Backtest
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.landmarking.landmarks import Landmarks, fit_landmarks
from procinv.learning.learners.predictor import Predictor
from procinv.learning.methods.base import Selection
from procinv.learning.methods.fitting import TrainingData, fit_predictor
from procinv.learning.targets.base import Target
from procinv.learning.targets.choosing import backtested_targets
from procinv.preparation.build import examples_as_of, labelled
from procinv.preparation.open_cases import end_of_export
from procinv.preparation.prepared import Prepared
from procinv.preparation.splitting import VALIDATION_SHARE, start_ranks
from procinv.runs.recent import started_since
from procinv.runs.record import RunRecord
from procinv.runs.trained import TrainedRun

_ORIGINS = 4
_EFFORT = 0.5
_MOST_EVENTS, _RECENCY = 15_000, 3.0
"""The small booster learns from so many, of cases drawn at random, the newer ones more often."""


def with_landmarks(
    run: TrainedRun, prepared: Prepared, backtest: bool, progress: Progress
) -> TrainedRun:
    """Where the `backtest` finds a plain rule better than a model, that rule answers."""
    if not _can_landmark(prepared):
        return run
    progress("Landmarking", 0, None)
    record, landmarks = run.record, _fit_landmarks(run.record, prepared.examples)
    if backtest:
        found = _backtest(record, prepared, progress)
        marked = {
            name: replace(score, answered_by_baseline=score.skill == "worse")
            for name, score in found.targets.items()
        }
        record = _with_in_use(record, replace(found, targets=marked))
    return replace(run, record=record, landmarks=landmarks)


def with_backtest(
    run: TrainedRun, record: RunRecord, prepared: Prepared, progress: Progress
) -> RunRecord:
    """For a run that was trained without one. Its models go on answering, whatever is found."""
    if run.landmarks is None or not _can_landmark(prepared):
        return record
    return _with_in_use(record, _backtest(record, prepared, progress))


def backtest_on(run: TrainedRun, examples: Examples) -> Backtest | None:
    """The run as it is, on another log. None if that has no origin after the run's own data."""
    record, seen_until = run.record, run.record.data.last_time
    if run.landmarks is None or seen_until is None or end_of_export(examples.log) is None:
        return None
    later, targets = LaterLog(examples), backtested_targets(record.options)
    horizon, origins = origins_like(record, later)
    trials = [
        trial
        for moment in origins
        if moment > time_of(seen_until)
        and (trial := run_trial(replayed(run, examples, moment), targets, later, horizon))
    ]
    return summarise(trials, targets, examples, horizon) if trials else None


def origins_like(record: RunRecord, later: LaterLog) -> tuple[float, list[np.datetime64]]:
    """With the horizon of the run's own figures, so that they can be compared."""
    own = record.evaluation.in_use
    return choose_origins(later, _ORIGINS, own.horizon_days if own else None)


def replayed(run: TrainedRun, examples: Examples, moment: np.datetime64) -> FromNow:
    """What the run would have forecast from an export of that moment."""
    record, then = run.record, Examples.from_log(log_as_of(examples.as_read.log, moment))
    then = labelled(then, replace(record.preparation, open_cases="auto"), record.data.endings)
    return run.from_now(as_exported(then, record), moment)


def _with_in_use(record: RunRecord, found: Backtest) -> RunRecord:
    return replace(record, evaluation=replace(record.evaluation, in_use=found))


def _can_landmark(prepared: Prepared) -> bool:
    if prepared.examples.kind != "log" or prepared.summary.last_time is None:
        return False
    try:
        import procinv.learning.learners.boosting.library  # noqa: F401
    except ProcinvError:  # --learner lstm is the way round a LightGBM that does not load
        return False
    return True


def leaks_of(record: RunRecord) -> dict[str, Hindsight]:
    """The attributes that the run's audit found to be written after the fact."""
    audit = record.main.verdicts
    findings = audit.attributes if audit else ()
    return {
        item.name: item.hindsight for item in findings if item.verdict == "leak" and item.hindsight
    }


def as_exported(examples: Examples, record: RunRecord) -> Examples:
    """A log that is cut at a past day still has today's values, where a real export had blanks."""
    return replace(examples, log=log_as_of(examples.log, written=leaks_of(record)))


def _backtest(record: RunRecord, prepared: Prepared, progress: Progress) -> Backtest:
    later, targets = LaterLog(prepared.examples), backtested_targets(record.options)
    horizon, origins = choose_origins(later, _ORIGINS, None)
    trials, predictor = [], None
    for done, moment in enumerate(origins):
        progress("Backtesting", done, len(origins))
        examples = examples_as_of(prepared, moment)
        landmarks = _fit_landmarks(record, examples, _EFFORT)
        if not landmarks.models:
            continue
        others = [target for target in targets if target.settled_by(examples) is None]
        predictor = predictor or _small_booster(record, examples, others)
        running = np.flatnonzero(examples.open_cases)
        now = FromNow(predictor, landmarks, as_exported(examples, record), running, moment)
        trials.append(run_trial(now, targets, later, horizon))
    return summarise([trial for trial in trials if trial], targets, prepared.examples, horizon)


def _fit_landmarks(record: RunRecord, examples: Examples, effort: float = 1.0) -> Landmarks:
    """A target that the run lacks has had no audit, and so reads no attribute."""
    options, reads = record.options, {name: own.relies_on for name, own in record.targets.items()}
    if options.since is not None:
        with suppress(ProcinvError):  # at an origin before that day, all cases serve
            examples = examples.take(np.flatnonzero(started_since(examples.log, options.since)))
    targets = [(target, reads.get(target.name, ())) for target in backtested_targets(options)]
    return fit_landmarks(examples, targets, record.known_after, options, effort)


def _small_booster(record: RunRecord, examples: Examples, targets: list[Target]) -> Predictor:
    log, rng = examples.log, np.random.default_rng(record.options.seed)
    odds = np.exp(_RECENCY * start_ranks(log) / log.case_count)
    drawn = np.argsort(rng.exponential(1 / odds))
    lengths = log.lengths[drawn]
    examples = examples.take(np.sort(drawn[np.cumsum(lengths) - lengths < _MOST_EVENTS]))
    offered, selections = {item.name for item in log.attributes}, []
    for target in targets:
        unread = offered - set(record.targets[target.name].relies_on)
        selections.append((target, Selection(unread, known_after=record.known_after)))
    options = replace(record.options, method="erm", learner="boosting", windows="all", settings={})
    data = TrainingData(examples, rng.random(examples.log.case_count) < VALIDATION_SHARE)
    return fit_predictor(data, selections, options, finish=False).predictor
