"""Service levels (SLAs): which deadline each case has, and when it falls due."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Ints, Times
from procinv.core.names import attribute_named, attributes_matching, performs
from procinv.core.notices import notice
from procinv.core.options.preparing import PrepareOptions, time_text
from procinv.core.point_in_time import case_starts
from procinv.core.wording import quoted
from procinv.preparation.conditions import Condition, equals, present_values
from procinv.preparation.rules import with_known_names
from procinv.preparation.working_time import MINUTE, Calendar, WorkingTime, checked_holidays

SERVICE_OPTIONS = ("deadline", "working_hours", "holidays", "pause", "by")

_TIME = re.compile(r"(\d+(?:\.\d+)?) ?([mhdwHDW])")  # a capital M would be meant as months
_LONGEST_WEEKS = 15_000


@dataclass(frozen=True)
class DeadlineRule:
    """Either a `time` from the start, for the cases that meet any `condition`, or a `due_date`."""

    time: str | None = None
    condition: Condition | None = None
    due_date: str | None = None
    """The attribute that holds it."""

    @classmethod
    def parse(cls, text: str, log: EventLog) -> "DeadlineRule":
        cases, _, time = (part.strip() for part in text.rpartition(":"))
        condition = Condition.parse(cases)
        if text not in log.field_names and _TIME.fullmatch(time) and (condition or not cases):
            return cls(time, condition)
        return cls(due_date=text)

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.condition, self.time, self.due_date) if part)

    @property
    def attribute(self) -> str | None:
        return self.condition.attribute if self.condition else self.due_date

    def covers(self, later: "DeadlineRule") -> bool:
        if self.condition and later.condition:
            return self.condition.covers(later.condition)
        return (self.condition, self.due_date) == (later.condition, later.due_date)


class ServiceLevel:
    """The deadlines of `options`, which `checked_service_level` has passed, for a log's cases."""

    def __init__(self, options: PrepareOptions, log: EventLog) -> None:
        self.options, self._log = options, log
        self.zone = log.schema.options.timezone or "UTC"
        self.calendar = Calendar(options.working_hours, options.holidays, self.zone)
        rules = (DeadlineRule.parse(text, log) for text in options.deadline)
        self.rules = sorted(rules, key=lambda rule: rule.attribute is None)
        self._pauses = performs(log, options.pause)  # the clock stands still after these events

    def deadlines(self, moment: np.datetime64) -> pd.DataFrame:
        """Per case, the `rule` that fits it (-1 for none), `due`, and whether it is `paused`.

        A clock that stands still at `moment` is taken to run again from then.
        """
        log = self._log
        fitting, allowed = np.full(log.case_count, -1), np.zeros(log.case_count, np.int64)
        due = np.full(log.case_count, "NaT", "datetime64[us]")
        for index, rule in enumerate(self.rules):
            fits = fitting < 0
            if rule.condition:
                fits &= rule.condition.holds(log.latest(rule.condition.attribute))
            elif rule.due_date:
                values = log.latest(rule.due_date)
                fits &= values.notna().to_numpy()
                if fits.any():
                    due[fits] = self._due_dates(values)[fits]
            fitting[fits], allowed[fits] = index, _allowed(rule.time, self.calendar)
        starts = case_starts(log)
        timed = (allowed > 0) & ~np.isnat(starts)
        if timed.any():
            last = max(moment, np.nanmax(starts))
            clock = self.calendar.working_time(np.nanmin(starts), last, allowed.max())
            ends = clock.reading(np.where(timed, starts, moment)) + allowed
            due[timed] = clock.reaches(ends + self._paused_before(ends, clock, moment))[timed]
        paused = timed & self._pauses[log.offsets[1:] - 1] & (due > moment)
        return pd.DataFrame({"rule": fitting, "due": due, "paused": paused})

    def _paused_before(self, ends: Ints, clock: WorkingTime, moment: np.datetime64) -> Ints:
        """Per case, the working time in pauses. One that begins after the breach mends nothing."""
        log = self._log
        times = pd.Series(log.times).groupby(log.case_of_event).bfill().fillna(moment)
        readings = clock.reading(times.to_numpy())
        following = np.roll(readings, -1)
        following[log.offsets[1:] - 1] = clock.reading(np.array([moment]))
        paused = (following - readings).clip(min=0) * self._pauses
        earlier = pd.Series(paused).groupby(log.case_of_event).cumsum().to_numpy() - paused
        in_time = readings - earlier < ends[log.case_of_event]
        return np.asarray(np.add.reduceat(paused * in_time, log.offsets[:-1]))

    def _due_dates(self, values: "pd.Series[Any]") -> Times:
        """A day without a time lasts until its end. Among times of day, a midnight is one too."""
        local = values.dt.tz_convert(self.zone).dt.tz_localize(None)
        days = local == local.dt.normalize()
        if 2 * days.sum() >= values.count():
            ends = pd.DatetimeIndex(local + pd.Timedelta(days=1)).tz_localize(
                self.zone, ambiguous=np.ones(len(local), bool), nonexistent="shift_forward"
            )
            return np.where(days, *(each.to_numpy("datetime64[us]") for each in (ends, values)))
        return values.to_numpy("datetime64[us]")


def _allowed(time: str | None, calendar: Calendar, flag: str = "--deadline") -> int:
    """In microseconds of working time; 0 for no time."""
    if time is None:
        return 0
    minutes, found = calendar.minutes_per_unit, _TIME.fullmatch(time.strip())
    allowed = round(float(found[1]) * minutes[found[2].lower()] * MINUTE) if found else 0
    if not 0 < allowed <= _LONGEST_WEEKS * minutes["w"] * MINUTE:
        raise ProcinvError(
            f"{flag} is '{time}'. Give a time with its unit, such as 90m, 36h or 7d, from over 0 "
            f"to {_LONGEST_WEEKS:,}w."
        )
    return allowed


def days_in(time: Any, flag: str) -> float:
    """Of a time that counts every hour."""
    return _allowed(str(time_text(time)), Calendar(None, (), "UTC"), flag) / (24 * 60 * MINUTE)


def with_service_level(options: PrepareOptions, log: EventLog) -> PrepareOptions:
    """For data to be prepared, which must show every activity and value that the options name."""
    options = checked_service_level(options, log)
    with_known_names(PrepareOptions(end_activity=options.pause), log)
    if performs(log, options.pause).all():
        raise ProcinvError("--pause fits every activity, so no clock would ever run. Name fewer.")
    for problem in unmet_rules(options, log):
        raise ProcinvError(problem)
    ignored = attributes_matching(options.ignore, [item.name for item in log.attributes])
    if unstored := [name for name in attributes_named(options, log) if name in ignored]:
        raise ProcinvError(
            f"--deadline or --by needs {quoted(unstored)}, which --ignore leaves out altogether. "
            "To keep it only from the models, train with --drop instead."
        )
    return options


def attributes_named(options: PrepareOptions, log: EventLog) -> list[str]:
    of_rules = (DeadlineRule.parse(text, log).attribute for text in options.deadline)
    return list(dict.fromkeys([*options.by, *filter(None, of_rules)]))


def checked_service_level(options: PrepareOptions, log: EventLog) -> PrepareOptions:
    """The options with names spelled as the log spells them. What cannot be meant is refused."""
    if options.deadline and log.times is None:
        raise ProcinvError("--deadline needs the times of events. Name them with --timestamp COL.")
    options = replace(options, holidays=tuple(checked_holidays(options.holidays)))
    level = ServiceLevel(options, log)
    rules = [_with_known_name(rule, log) for rule in level.rules]
    for index, rule in enumerate(rules):
        _allowed(rule.time, level.calendar)
        for earlier in rules[:index]:
            if earlier.covers(rule):
                raise ProcinvError(
                    f"--deadline {earlier} leaves no case to {rule}, since a case gets the first "
                    "rule that fits it. Leave one out, or give the narrower one first."
                )
    by = attributes_matching(options.by, log.field_names)
    return replace(options, deadline=tuple(map(str, rules)), by=by)


def _with_known_name(rule: DeadlineRule, log: EventLog) -> DeadlineRule:
    if rule.condition:
        name = attribute_named(rule.condition.attribute, log.field_names)
        condition = replace(rule.condition, attribute=name)
        condition.check(log.latest(name))
        return replace(rule, condition=condition)
    if rule.due_date is None:
        return rule
    dates = [item.name for item in log.attributes if item.kind == "date"]
    try:
        return replace(rule, due_date=attribute_named(rule.due_date, dates))
    except ProcinvError:
        # No dates are suggested: most of an export's are written when a case ends.
        raise ProcinvError(
            f"--deadline is '{rule}', which is no time and no date attribute of this log. Give a "
            "time with its unit, such as 90m, 36h, 30d or 6w, a time for some cases, such as "
            "priority=1:4h, or the attribute that holds the due date."
        ) from None


def unmet_rules(options: PrepareOptions, log: EventLog) -> Iterator[str]:
    """A sentence for each rule whose value no event has. It may be mistyped."""
    ever = {item.name: log.values(item) for item in log.attributes}
    for rule in (DeadlineRule.parse(text, log) for text in options.deadline):
        condition = rule.condition
        if condition and not condition.is_ordering and condition.attribute in log.field_names:
            earlier = ever.get(condition.attribute, pd.Series(log.activities))
            values = pd.concat([earlier, log.latest(condition.attribute)])
            if not equals(values, condition.value).any():
                yield notice("deadline-fits-no-case", rule=str(rule), values=present_values(values))
