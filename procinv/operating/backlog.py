"""From a file to its backlog, with the same open cases and forecasts as its worklist."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.notices import notice
from procinv.core.progress import Progress
from procinv.learning.landmarking.flow import WEEK, Flow
from procinv.operating.worklist.listing import by_values, doubtful_forecasts, has_seen, open_now
from procinv.runs.executors import is_count
from procinv.runs.later_files import cautions
from procinv.runs.trained import TrainedRun

_MOST_WEEKS = 104
_PAST_WEEKS = 12


@dataclass(frozen=True, eq=False)
class BacklogForecast:
    source: str
    moment: np.datetime64
    zone: str
    open: int
    weeks: pd.DataFrame
    history: pd.DataFrame
    totals: dict[str, pd.DataFrame]
    warnings: tuple[str, ...]


def forecast_backlog(
    run: TrainedRun,
    source: Any,
    options: dict[str, Any],
    weeks: int,
    allow_missing: bool,
    progress: Progress,
) -> BacklogForecast:
    if not is_count(weeks) or weeks > _MOST_WEEKS:
        raise ProcinvError(f"--weeks is {weeks!r}. Give from 1 to {_MOST_WEEKS}.")
    now, log, rules = open_now(run, source, options, allow_missing, progress)
    if not (now.moment - log.start_times >= WEEK).any():
        raise ProcinvError(
            f"{log.source or 'The log'} spans less than a week, which is too short to tell how "
            "many cases a week will bring. Give a longer export."
        )
    flow, names = Flow(now), log.field_names
    totals = {}
    for name in (name for name in rules.by if name in names):
        groups, values = pd.factorize(by_values(log, name), use_na_sentinel=False)
        table = flow.weeks(weeks, groups)
        open_cases = np.bincount(groups[now.cases], minlength=len(values))
        table.insert(0, "value", values[table.index])
        table.insert(1, "open_now", open_cases[table.index])
        busy = table[(table["open_now"] > 0) | (table["started"] > 0)]
        totals[name] = busy.sort_values(
            "open_now", ascending=False, kind="stable", ignore_index=True
        )
    warnings = (
        *doubtful_forecasts(run, []),
        *now.warnings(),
        *[notice("backlog-without-history")] * bool(now.whole.open_cases.all()),
        *cautions(run, now.whole.log),
        *(has_seen(run, now.moment) if options.get("as_of") is not None else ()),
    )
    return BacklogForecast(
        log.source,
        now.moment,
        log.schema.options.timezone or "UTC",
        len(now.cases),
        flow.weeks(weeks).reset_index(drop=True),
        flow.history(_PAST_WEEKS),
        totals,
        warnings,
    )
