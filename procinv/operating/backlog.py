"""A file's backlog, from the same open cases and forecasts as its worklist."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Ints
from procinv.core.notices import notice
from procinv.core.point_in_time import case_starts, log_as_of
from procinv.learning.landmarking.flow import WEEK, Flow
from procinv.operating.open_now import OpenNow, by_values
from procinv.runs.executors import is_count

_MOST_WEEKS, _PAST_WEEKS = 104, 12


@dataclass(frozen=True, eq=False, repr=False)
class BacklogForecast:
    run: str
    as_of: str
    source: str
    zone: str | None
    open: int
    weeks: pd.DataFrame
    history: pd.DataFrame
    totals: dict[str, pd.DataFrame]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, found: OpenNow, weeks: int = 4) -> Self:
        now, log = found.now, found.log
        if not is_count(weeks) or weeks > _MOST_WEEKS:
            raise ProcinvError(f"--weeks is {weeks!r}. Give from 1 to {_MOST_WEEKS}.")
        if not (now.moment - log.start_times >= WEEK).any():
            raise ProcinvError(
                f"{log.source or 'The log'} spans less than a week, which is too short to tell how "
                "many cases a week will bring. Give a longer export."
            )
        flow, totals = Flow(now), {}
        for name in (name for name in found.rules.by if name in log.field_names):
            groups, values = _groups(log, name, now.moment)
            table = flow.weeks_by_group(weeks, groups)
            open_cases = np.bincount(groups[0, now.cases], minlength=len(values))
            table.insert(0, "value", values[table.index])
            table.insert(1, "open_now", open_cases[table.index])
            most = table[["open_now", "started", "finished", "open"]].groupby(level=0).max()
            busy = table.loc[most.index[most.max(axis=1) > 0]]
            busy = busy.sort_values("open_now", ascending=False, kind="stable", ignore_index=True)
            totals[name] = busy.assign(as_of=pd.Timestamp(found.as_of), run=found.name)
        times = [target for target in found.targets if target.plain_title and not target.is_chance]
        warnings = [*found.doubts(times), *found.warnings]
        warnings += [notice("backlog-without-history")] * bool(now.whole.open_cases.all())
        about = found.name, found.as_of, log.source, log.schema.options.timezone, len(now.cases)
        return cls(*about, flow.weeks(weeks), flow.history(_PAST_WEEKS), totals, tuple(warnings))


def _groups(log: EventLog, name: str, moment: np.datetime64) -> tuple[Ints, Any]:
    """By weeks ago and case, the number of the attribute's value then; and those values."""
    log = log.without([item.name for item in log.attributes if item.name != name])
    latest = by_values(log, name)
    weeks, starts = [latest], case_starts(log)
    for then in moment - WEEK * np.arange(1, _PAST_WEEKS + 1):
        if len(begun := np.flatnonzero(starts <= then)):
            weeks.append(by_values(log_as_of(log, then), name).set_axis(begun))
    earlier = [values.reindex(latest.index) for values in weeks]
    groups, values = pd.factorize(pd.concat(earlier), use_na_sentinel=False)
    return groups.reshape(len(weeks), -1), values
