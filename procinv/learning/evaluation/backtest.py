"""Choose the past days of a backtest, and score the forecasts that were made on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats
from procinv.core.notices import notice
from procinv.core.times import DAY
from procinv.learning.evaluation.later_log import LaterLog
from procinv.learning.evaluation.scores import Backtest, Origin, WeekScore
from procinv.learning.evaluation.scoring import clustered_margin
from procinv.learning.landmarking.flow import Flow
from procinv.learning.landmarking.from_now import FromNow
from procinv.learning.targets.base import Target
from procinv.learning.targets.in_use import ScoreInUse, Skill

HORIZON_DAYS = 14.0
_FEWEST_DONE, _MOST_DONE = 0.3, 0.9
"""The usual horizon is doubled while under this share of running cases end within it: the capped
error would be tiny, and set by a few cases. For a short log it is halved, while more than that
share still do."""
_LEAST_LEAD = 0.01
"""As a share of the rule's score. Many cases can prove a smaller lead, which helps nobody."""
_QUIET = 0.3
"""A day with under this share of the usual running or new cases is in a closed log's tail."""
_FEWEST_CASES = 20
_WEEKS = 4
_MODEL = "model"
_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Trial:
    """One origin."""

    origin: Origin
    compared: dict[str, dict[str, pd.DataFrame]]
    """By target, for the model and each plain rule. The index is the case in the later log."""
    weeks: pd.DataFrame
    """By weeks ahead: how far off the backlog and its baseline were, and if the interval held."""


def choose_origins(
    later: LaterLog, count: int, horizon_days: float | None
) -> tuple[float, list[np.datetime64]]:
    """The horizon, and up to `count` moments that each have it before and after them.

    The last is as late as can be. They lie a horizon apart, or closer in a short log, so that their
    models have had nearly as much to learn from. They are midnights, if cases run overnight.
    """
    log, export = later.examples.log, later.exported_at
    assert log.start_times is not None and log.end_times is not None
    dated = ~np.isnat(log.start_times)
    starts = np.sort((log.start_times[dated] - export) / DAY)
    ends = np.where(later.examples.open_cases, 0, (log.end_times - export) / DAY)[dated]
    span, durations = -starts[0], ends - (log.start_times[dated] - export) / DAY
    horizon = horizon_days or _horizon(durations, span)
    ends.sort()

    def is_busy(days: Floats, left: Floats) -> Flags:
        """By the cases that have started by each of `days`, less those that have `left`."""
        counts, usual = (
            np.searchsorted(starts, each, "right") - np.searchsorted(left, each, "right")
            for each in (days, starts)
        )
        return np.asarray(counts >= max(_QUIET * np.median(usual), 1))

    busy = -horizon - np.arange(0, span - 2 * horizon, min(7, horizon))
    busy = busy[is_busy(busy, ends)]
    starting = is_busy(busy, starts + horizon)
    busy = busy[starting] if starting.any() else busy
    if not len(busy):
        return horizon, []
    history = busy[0] + span
    room = history - horizon
    step = max(min(horizon, min(room, history / 3) / max(count - 1, 1)), min(1, horizon))
    step = step // 7 * 7 or step // 1 or step
    days = busy[0] - step * np.arange(min(count, 1 + room // step))[::-1]
    moments = export + (days * 86_400).astype("timedelta64[s]")
    midnights = moments.astype("datetime64[D]").astype("datetime64[us]")
    overnight = step >= 1 and is_busy((midnights - export) / DAY, ends).any()
    return horizon, list(midnights if overnight else moments)


def _horizon(durations: Floats, span: float) -> float:
    def done_within(days: float) -> float:
        """A case is seen running in proportion to its duration."""
        return float(durations.clip(max=days).sum() / max(durations.sum(), 1e-9))

    horizon = HORIZON_DAYS
    while done_within(horizon) < _FEWEST_DONE and 12 * horizon < span:
        horizon *= 2
    while span < 4 * horizon and done_within(half := horizon // 2 or horizon / 2) > _MOST_DONE:
        horizon = half
    return horizon


def run_trial(
    now: FromNow, targets: Sequence[Target], later: LaterLog, horizon_days: float
) -> Trial | None:
    """None if no case was open, or if too few had ended to forecast from."""
    if not (now.has_landmarks and (origin := later.origin_of(now, horizon_days))):
        return None
    compared = {}
    for target in targets:
        if rules := now.rules(target.name):
            said = {_MODEL: now.residual_forecast(target.name), **rules}
            compared[target.name] = later.compared(now, target, said, horizon_days)
    return Trial(origin, compared, _compared_weeks(Flow(now), later))


def _compared_weeks(flow: Flow, later: LaterLog) -> pd.DataFrame:
    finished = later.finished(flow.now.moment, _WEEKS)
    said = flow.weeks(_WEEKS).set_axis(range(1, _WEEKS + 1)).loc[finished.index]
    table = {
        "error": np.abs(said["finished"] - finished),
        "baseline": np.abs(flow.recent_rate - finished),
        "coverage": (said["finished_low"] <= finished) & (finished <= said["finished_high"]),
    }
    return pd.DataFrame(table, dtype=float)


def summarise(
    trials: Sequence[Trial], targets: Sequence[Target], examples: Examples, horizon_days: float
) -> Backtest:
    scores = {}
    for target in targets:
        own = [trial.compared[target.name] for trial in trials if target.name in trial.compared]
        if own:
            names = [name for name in own[-1] if all(name in tables for tables in own)]
            tables = {name: pd.concat([each[name] for each in own]) for name in names}
            scores[target.name] = _score(target, tables, examples)
        else:
            scores[target.name] = ScoreInUse(reason=notice("no-backtest", horizon=horizon_days))
    origins = sorted((trial.origin for trial in trials), key=lambda origin: origin.as_of)
    weeks = pd.concat([trial.weeks for trial in trials]).groupby(level=0) if trials else ()
    backlog = (
        WeekScore(int(rows.index[0]), len(rows), *rows.mean().round(2).tolist())
        for _, rows in weeks
    )
    return Backtest(horizon_days, tuple(origins), scores, tuple(backlog))


def _score(target: Target, tables: dict[str, pd.DataFrame], examples: Examples) -> ScoreInUse:
    """The best rule is chosen with hindsight, which only makes it harder to beat."""
    clusters = examples.clusters[tables[_MODEL].index]
    enough = len(np.unique(clusters)) >= _FEWEST_CASES
    scored = {
        name: found for name in tables if enough and (found := target.score_in_use(tables[name]))
    }
    if len(scored) < len(tables):
        return ScoreInUse(len(clusters), reason=notice("few-running", count=len(set(clusters))))
    score, merits = scored.pop(_MODEL)
    rule = max(scored, key=lambda name: scored[name][1].mean())
    lead = merits - scored[rule][1]
    margin = max(clustered_margin(lead, clusters), _LEAST_LEAD * abs(scored[rule][1].mean()))
    skill: Skill = "better" if lead.mean() > margin else "no better"
    score = replace(
        score,
        skill="worse" if lead.mean() < -margin else skill,
        baseline=getattr(scored[rule][0], target.measure.key),
        baseline_name=rule,
    )
    figures = {key: value for key, value in vars(score).items() if isinstance(value, float)}
    return replace(score, **{key: round(value, _DIGITS) for key, value in figures.items()})  # type: ignore[arg-type]
