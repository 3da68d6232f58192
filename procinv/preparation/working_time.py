"""The time that counts towards a deadline: working hours in a zone, less the holidays."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Ints, Times

MINUTE = 60_000_000
"""Working time is counted in whole microseconds, so that a due time is exact."""
_WHOLE_DAY = (0, 24 * 60)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS_OR_HOURS = re.compile(
    r"([a-z]{2,})(?:-([a-z]{2,}))?|(\d\d?)(?::([0-5]\d))?-(\d\d?)(?::([0-5]\d))?"
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

Shifts = list[tuple[int, int]]
"""A day's working hours, from and to, in minutes after midnight."""


@dataclass(frozen=True, eq=False)
class WorkingTime:
    """A clock that runs only during shifts. It is valid for the period that it was laid out for."""

    starts: Ints
    """When each shift begins, in microseconds of UTC."""
    totals: Ints
    """The working time before each shift, and last that of them all."""

    def reading(self, times: Times) -> Ints:
        """The working time up to each of `times`."""
        instants = times.astype("datetime64[us]").astype(np.int64)
        shift = (np.searchsorted(self.starts, instants, side="right") - 1).clip(min=0)
        into_shift = (instants - self.starts[shift]).clip(min=0)
        return np.asarray(np.minimum(self.totals[shift] + into_shift, self.totals[shift + 1]))

    def reaches(self, readings: Ints) -> Times:
        """When the clock first shows each of `readings`."""
        shift = (np.searchsorted(self.totals, readings) - 1).clip(0, len(self.starts) - 1)
        instants = self.starts[shift] + readings - self.totals[shift]
        return np.asarray(instants.astype("datetime64[us]"))


class Calendar:
    """A working week and its holidays. Without working hours, every hour counts."""

    def __init__(self, working_hours: str | None, holidays: Iterable[str], zone: str) -> None:
        self._zone = zone
        self._week = [[_WHOLE_DAY]] * 7 if working_hours is None else _week(working_hours)
        self._dates = [text for text in holidays if _ISO_DATE.fullmatch(text)]
        self._regions = [text for text in holidays if text not in self._dates]
        days = [sum(end - start for start, end in shifts) for shifts in self._week if shifts]
        self.minutes_per_unit = {"m": 1, "h": 60, "d": mode(days), "w": sum(days)}

    def working_time(self, first: np.datetime64, last: np.datetime64, more: int) -> WorkingTime:
        """A clock from `first` until at least `more` working time has passed after `last`."""
        weeks = int(more // (self.minutes_per_unit["w"] * MINUTE)) + 2
        while True:  # holidays may ask for more weeks
            days = np.arange(first - np.timedelta64(2, "D"), last, dtype="datetime64[D]")
            clock = self._laid_out(days[0] + np.arange(len(days) + 7 * weeks))
            if len(clock.starts) and clock.totals[-1] - clock.reading(np.array([last]))[0] >= more:
                return clock
            weeks *= 2

    def _laid_out(self, days: Times) -> WorkingTime:
        years = range(days[0].item().year, days[-1].item().year + 1)
        holidays = [*self._dates, *(day for code in self._regions for day in _public(code, years))]
        shifts = [
            days[np.is_busday(days, np.arange(7) == weekday, holidays), None]
            + np.array(shift, "timedelta64[m]")
            for weekday, own in enumerate(self._week)
            for shift in own
        ]
        local = pd.DatetimeIndex(np.sort(np.concatenate(shifts).ravel()).astype("datetime64[us]"))
        # An hour that the clocks repeat begins the first time; one that they skip, after the gap.
        zoned = local.tz_localize(
            self._zone, ambiguous=np.ones(len(local), bool), nonexistent="shift_forward"
        )
        starts, ends = zoned.to_numpy("datetime64[us]").astype(np.int64).reshape(-1, 2).T
        return WorkingTime(starts, np.concatenate([[0], np.cumsum(ends - starts)]))


def _week(working_hours: str) -> list[Shifts]:
    """From 'Mon-Thu 08:00-12:00 13:00-17:00; Fri 8-12'. Days without hours count whole."""

    def refusal(problem: str) -> ProcinvError:
        return ProcinvError(
            f"--working-hours '{working_hours}': {problem}. Write them as 'Mon-Fri 08:00-17:00', "
            "or as 'Mon-Thu 08:00-12:00 13:00-17:00; Fri 22:00-24:00; Sat 00:00-06:00'."
        )

    def weekday(name: str) -> int:
        if not (found := [at for at, day in enumerate(_WEEKDAYS) if day.startswith(name)]):
            raise refusal(f"'{name}' is no day of the week")
        return found[0]

    groups: list[tuple[list[int], Shifts]] = []
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", working_hours.lower())):
        if not (found := _DAYS_OR_HOURS.fullmatch(word)):
            raise refusal(f"'{word}' is neither days nor hours")
        if found[1]:
            if not groups or groups[-1][1]:
                groups.append(([], []))
            first, last = weekday(found[1]), weekday(found[2] or found[1])
            groups[-1][0].extend(day % 7 for day in range(first, first + (last - first) % 7 + 1))
        elif groups:
            start, end = (60 * int(found[at]) + int(found[at + 1] or 0) for at in (3, 5))
            end = end or _WHOLE_DAY[1]  # as in 16:00-00:00
            if not start < end <= _WHOLE_DAY[1]:
                raise refusal(f"{word} does not end later on the same day")
            groups[-1][1].append((start, end))
        else:
            break
    if not groups:
        raise refusal("the days must come first")
    week = [
        sorted(shift for days, own in groups if day in days for shift in own or [_WHOLE_DAY])
        for day in range(7)
    ]
    if any(early[1] > late[0] for shifts in week for early, late in pairwise(shifts)):
        raise refusal("some hours are given twice")
    return week


def checked_holidays(given: Iterable[str]) -> Iterator[str]:
    """Regions and dates. A file gives way to its dates, so that a run does not depend on it."""
    for text in given:
        if _ISO_DATE.fullmatch(text):
            yield _checked_date(text, "--holidays")
        elif (path := Path(text).expanduser()).is_file():
            lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            filled = [line for line in map(str.strip, lines) if line and not line.startswith("#")]
            has_heading = len(filled) > 1 and not re.search(r"\d", filled[0])
            for line in filled[has_heading:] or [""]:
                yield _checked_date(next(iter(_ISO_DATE.findall(line)), line), f"--holidays {text}")
        else:
            _public(text, ())
            yield text


def _checked_date(text: str, where: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ProcinvError(
            f"{where}: '{text[:40]}' is no date. Give one on each line, such as 2024-12-25."
        ) from None


def _public(code: str, years: Iterable[int]) -> Any:
    import holidays  # late: few runs have any

    country, _, region = code.upper().partition("-")
    try:
        return holidays.country_holidays(country, subdiv=region or None, years=years)
    except (NotImplementedError, TypeError):  # the second for a name such as MON
        raise ProcinvError(
            f"--holidays '{code}' is neither a file nor a known country or region. Give an ISO "
            "3166 code, such as NL, GB-ENG or US-NY, or a file of dates."
        ) from None
