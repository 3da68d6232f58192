"""A file's backlog, from the same open cases and forecasts as its worklist."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.notices import notice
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
            groups, values = pd.factorize(by_values(log, name), use_na_sentinel=False)
            table = flow.weeks(weeks, groups)
            open_cases = np.bincount(groups[now.cases], minlength=len(values))
            table.insert(0, "value", values[table.index])
            table.insert(1, "open_now", open_cases[table.index])
            busy = table.query("open_now > 0 or started > 0")
            busy = busy.sort_values("open_now", ascending=False, kind="stable", ignore_index=True)
            totals[name] = busy.assign(as_of=pd.Timestamp(found.as_of), run=found.name)
        times = [target for target in found.targets if target.plain_title and not target.is_chance]
        warnings = [*found.doubts(times), *found.warnings]
        warnings += [notice("backlog-without-history")] * bool(now.whole.open_cases.all())
        about = found.name, found.as_of, log.source, log.schema.options.timezone, len(now.cases)
        ahead = flow.weeks(weeks).reset_index(drop=True)
        return cls(*about, ahead, flow.history(_PAST_WEEKS), totals, tuple(warnings))
