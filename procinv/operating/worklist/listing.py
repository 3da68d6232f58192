"""The worklist of a file's open cases: their ranking, their totals, and the replay."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.notices import notice
from procinv.core.times import DAY
from procinv.operating.open_now import OpenNow, by_values
from procinv.operating.worklist.ranking import SORT_COLUMNS, rank_cases
from procinv.operating.worklist.replay import Replay, replay
from procinv.preparation.rules import unmet_open_values
from procinv.preparation.service_levels import ServiceLevel, attributes_named, days_in, unmet_rules

LIKELY = 0.5
_OPTIONAL_COLUMNS = {"deadline", "due", "due_days", "paused", "late_probability", "suffix"}
_OPTIONAL_COLUMNS |= {"done_probability", "remaining_days", "next_days"}


@dataclass(frozen=True, eq=False, repr=False)
class Listing:
    run: str
    as_of: str
    cases: pd.DataFrame
    log: EventLog
    """The listed cases in the same order, with the attributes that a reader may rely on."""
    all_cases: int
    sort: str
    within_days: float | None
    level: ServiceLevel
    """With all the rules in force."""
    by: dict[str, str]
    """The column of each attribute of `--by`: its name, unless another column has that."""
    outcomes: dict[str, str]
    """The columns of the targets that forecast a chance, with their headings."""
    stalled: pd.DataFrame
    warnings: tuple[str, ...] = ()
    replay: Replay | None = None
    doubts: tuple[str, ...] = ()
    """As in `warnings`, but of the forecasts that show only when a case is opened."""
    details: dict[str, str] = field(default_factory=dict)
    """The columns of those forecasts, with their titles."""

    @classmethod
    def of(cls, found: OpenNow, within: Any = None, sort: str | None = None) -> Self:
        run, now, log, rules = found.run, found.now, found.log, found.rules
        chances = {target.name: target for target in found.targets if target.is_chance}
        sort = ("late" if rules.deadline else "age") if sort is None else sort
        if sort not in (*SORT_COLUMNS, *chances):
            raise unknown_name("sort order", str(sort), [*SORT_COLUMNS, *chances])
        if sort == "late" and not rules.deadline:
            raise ProcinvError("`--sort late` needs a deadline. Add one, such as `--deadline 30d`.")
        within_days = None if within is None else days_in(within, "--within")
        found.progress("Ranking", 0, None)
        level, dated = ServiceLevel(rules, log), {"as_of": pd.Timestamp(now.moment, tz="UTC")}
        table = rank_cases(run, now, level, within_days, sort)
        listed = log.take(table.index.to_numpy())
        table = table.reset_index(drop=True).assign(**dated, run=found.name)
        by = _add_attributes(table, listed, rules.by)
        audit = run.record.main.verdicts
        late = {each.name: each for each in audit.attributes if each.hindsight} if audit else {}
        hidden = {*late, *run.record.preparation.ignore} - {*attributes_named(rules, log)}
        leaks = [name for name in late if late[name].verdict == "leak"]
        shown = [target for target in found.targets if target.plain_title or target.is_chance]
        asked = [fitted.target for fitted in run.predictor.targets.values()]
        others = [target for target in asked if not (target.plain_title or target.is_chance)]
        return cls(
            run=found.name,
            as_of=found.as_of,
            cases=table,
            log=listed.without(hidden),
            all_cases=log.case_count,
            sort=sort,
            within_days=within_days,
            level=level,
            by=by,
            outcomes={name: name.partition(":")[2] or name for name in chances},
            stalled=_stalled(now.whole, now.moment).assign(**dated, run=found.name),
            warnings=(*found.doubts(shown), *found.warnings, *_about_rules(found, level, leaks)),
            replay=replay(found, table, chances.get(sort)) if found.is_past else None,
            doubts=tuple(found.doubts(others)),
            details={target.explained or target.name: target.title for target in others},
        )

    @property
    def groups(self) -> dict[str, pd.DataFrame]:
        """`cases` by title: those before their deadline, those past it, and those without one."""
        if "due" not in self.cases:
            return {"Open": self.cases}
        days_left = self.cases["due_days"]
        return {
            "Can still be saved": self.cases[days_left > 0],
            "Past the deadline": self.cases[days_left <= 0],
            "Without a deadline": self.cases[days_left.isna()],
        }

    @property
    def savable(self) -> pd.DataFrame:
        """The first of `groups`."""
        return next(iter(self.groups.values()))

    @cached_property
    def totals(self) -> dict[str, pd.DataFrame]:
        table = self.cases
        counts = pd.DataFrame({"open": 1}, table.index)
        if "due" in table:
            counts["overdue"] = overdue = table["due_days"] <= 0
        if "due" in table and table["late_probability"].count() == table["due"].count():
            counts["likely_late"] = ~overdue & (table["late_probability"] >= LIKELY)
            counts["expected_late"] = table["late_probability"]
        if "done_probability" in table and table["done_probability"].notna().all():
            counts["expected_done"] = table["done_probability"]
        totals = {}
        for name, key in self.by.items():
            sums = counts.groupby(table[key].rename("value"), dropna=False).sum().round(1)
            sums = sums.sort_values("open", ascending=False, kind="stable").reset_index()
            totals[name] = sums.assign(as_of=pd.Timestamp(self.as_of), run=self.run)
        return totals


def _add_attributes(
    table: pd.DataFrame, listed: EventLog, names: tuple[str, ...]
) -> dict[str, str]:
    columns = {}
    for place, name in enumerate(names, start=1):
        # A database ignores capitals.
        taken = name.casefold() in {*table.columns.str.casefold(), *_OPTIONAL_COLUMNS}
        columns[name] = f"by{place}:{name}" if taken else name
        table.insert(place, columns[name], by_values(listed, name))
    return columns


def _stalled(examples: Examples, moment: np.datetime64) -> pd.DataFrame:
    log = examples.log
    assert log.end_times is not None
    table = {
        "case": log.case_ids,
        "last_activity": np.asarray(log.activities[log.offsets[1:] - 1]),
        "idle_days": ((moment - log.end_times) / DAY).round(4),
    }
    return pd.DataFrame(table)[examples.stalled].sort_values("idle_days", ignore_index=True)


def _about_rules(found: OpenNow, level: ServiceLevel, leaks: list[str]) -> Iterator[str]:
    log, rules = found.log, found.rules
    yield from unmet_open_values(log, rules)
    if found.given.get("deadline"):
        yield from unmet_rules(rules, log)
    for purpose, names in (
        ("telling the open cases", found.run.record.preparation.open_when),
        ("deadlines or totals", attributes_named(rules, log)),
    ):
        if lacking := {*names} - {*log.field_names}:
            yield notice("rule-lacks-attribute", names=sorted(lacking), purpose=purpose)
    for name in filter([rule.due_date for rule in level.rules].__contains__, leaks):
        yield notice("deadline-is-leak", name=name)
