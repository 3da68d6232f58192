"""A table with one row for each case, and a column of dates for each step that it may reach."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Times
from procinv.core.names import unprefixed
from procinv.core.notices import notice
from procinv.core.wording import counted, quoted
from procinv.reading.eventlog.case_ids import identified, ids_in
from procinv.reading.eventlog.roles.candidates import MOST, Candidates, days_of_times, shaped
from procinv.reading.eventlog.roles.clocks import Clock
from procinv.reading.eventlog.roles.ranking import guess_activity, guess_case, headed
from procinv.reading.headings import find, hints_at, names_a_quantity
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.table.roles import record
from procinv.reading.table.time_columns import Shape, spaced_rows, time_cells
from procinv.reading.values.cells import Cells, commonest_first, concatenated, matching
from procinv.reading.values.dates import OUR_TIME, dates_of
from procinv.reading.values.day_formats import NO_TIME
from procinv.reading.values.placeholders import placeholder_times

STEP, TIME = "step", "date of a step"
Steps = dict[str, list[str]]
"""By activity, the columns of its time."""
_GENERATION = np.timedelta64(20 * 365, "D")
_GROUPS_EVENTS = 5
"""The points of an id whose rows lie close together."""
_CLEAR_ORDER = 5.5
"""The points of an activity whose values follow each other far more surely than by chance."""


def unpivoted(table: Table, free: Candidates, case: list[str], reading: Reading) -> RawLog | None:
    """An event for each filled date, if each row is a case. `case` may be known already."""
    steps = _steps({name: free[name] for name in free if name not in case}, reading)
    if not steps:
        return None
    most = max((free[name].distinct for name in free if name not in steps), default=0)
    repeats = np.zeros(table.length, bool)
    if table.length / 4 < most < table.length:  # a join may have repeated rows
        codes = pd.DataFrame({name: column.cells.codes for name, column in free.items()})
        repeats = codes.duplicated().to_numpy()
    key = case or _key(free, steps, table.length - int(repeats.sum()), reading)
    ids = ids_in(key, table).take(~repeats) if key else None
    if ids is None or (ids.distinct < ids.filled.sum() and not reading.earlier.milestones):
        return None
    reason = "" if case else "It has another value in every row."
    record("case", key, reading, reason, table.columns)
    table.warn_left_out(repeats, "row", "that only repeat another", reading)
    return _as_events(identified(key, table.filter(~repeats), reading), key, steps, reading)


def _steps(free: Candidates, reading: Reading) -> Steps:
    """As before, as named, or every date that is neither planned nor overwritten."""
    if reading.like:
        known = {step: find(names, free) for step, names in reading.earlier.milestones.items()}
        return {step: names for step, names in known.items() if names}
    times = {day: time for time, day in days_of_times(free).items()}
    told = find(reading.given("timestamp"), free)
    if not (days := [day for day in told if day not in times.values()]):
        dated = set(shaped(free, Shape.MOMENT, Shape.DAY))
        counts = [name for name in shaped(free, Shape.COUNT) if not names_a_quantity(name)]
        dated |= {name for name in counts if not dated or hints_at("timestamp", name)}
        days = [name for name in free if name in dated and unprefixed(name)[0] != "case"]
        days = [name for name in days if not hints_at("plan", name)]
        if len(steps := [name for name in days if not hints_at("overwritten", name)]) > 1:
            days = steps
    return {day: [day, times[day]] if day in times else [day] for day in days} if days[1:] else {}


def _key(free: Candidates, steps: Steps, rows: int, reading: Reading) -> list[str]:
    """The column that has another id in every row, unless it is the key of events."""
    dated = {name for names in steps.values() for name in names}
    named = headed("case", free)
    points = {
        name: (name in named, hints_at("case", name), hints_at("id", name), column.is_numbered)
        for name, column in free.items()
        if name not in dated and (column.distinct == rows or name in named) and column.coverage
        if name in named or column.coverage >= MOST
    }
    if not points:
        return []
    key = max(points, key=points.__getitem__)
    if reading.like or reading.given("timestamp") or free[key].distinct < MOST * rows:
        return [key]
    return [] if _are_events(key, any(points[key][:2]), free, steps, reading) else [key]


def _are_events(
    key: str, says_case: bool, free: Candidates, steps: Steps, reading: Reading
) -> bool:
    """Events that have a key look much like cases, and so do the tickets of a sprint like events.

    But in a case, steps follow a usual order, and one ends before the next or shares some dates.
    """
    group = guess_case({name: free[name] for name in free if name != key}, None)
    if group.points < _GROUPS_EVENTS:
        return False
    sample = free[group.columns[0]].sample
    clocks = [Clock([free[name] for name in names], sample) for names in steps.values()]
    changing = [clock for clock in clocks if clock.varies]
    lasting = len(changing) == 2 and any(a.starts(b) for a, b in permutations(changing))
    shared = len(changing) < len(clocks) and (sample.ample or len(changing) == 1)
    # Without headings, since a table of cases has a `Status` too.
    others = (free[name] for name in free if name not in (key, *group.columns))
    unheaded = {str(at): replace(column, name=str(at)) for at, column in enumerate(others)}
    activity = guess_activity(unheaded, sample.by((changing or clocks)[0].times))
    if not (lasting or shared):
        return sample.ample and activity.points >= _CLEAR_ORDER
    if activity.points and (sample.ample or not says_case):
        return True
    headed_so = bool(activity.columns or activity.rivals) and any(c.says_start for c in changing)
    if headed_so and says_case:
        figures = {"role": "case", "columns": group.columns, "rivals": [key]}
        reading.warn(notice("rival-column", {"case": key}, **figures))
    return headed_so


def _without_background(steps: Steps, table: Table, reading: Reading) -> Steps:
    """Less a date that lies a generation before all the others, as that of a birth does."""
    if reading.like or reading.given("timestamp") or len(steps) < 3:
        return steps
    sample, medians = table.take(spaced_rows(table.length)), {}
    for step, names in steps.items():
        _, times = _dates([names], sample, reading.quiet(), OUR_TIME)
        if len(known := np.sort(times[~np.isnat(times)])):
            medians[step] = known[len(known) // 2]
    earliest = sorted(medians, key=medians.__getitem__)
    if len(medians) < 3 or medians[earliest[1]] - medians[earliest[0]] < _GENERATION:
        return steps
    reading.warn(
        f"'{earliest[0]}' lies decades before the other dates, so it is read as an attribute. If "
        "it is a step, name every step's column with --timestamp A,B,C."
    )
    return {step: names for step, names in steps.items() if step != earliest[0]}


def _as_events(table: Table, case: list[str], steps: Steps, reading: Reading) -> RawLog:
    ids = ids_in(case, table)
    if ids.distinct < table.length:
        twice = commonest_first(ids)[0]
        raise ProcinvError(
            f"{reading.source} has the case '{twice}' in several rows, but a table of "
            "milestones has one for each. Remove the repeats, or name the --activity column."
        )
    steps = _without_background(steps, table, reading)
    (dates, _), labels = _dates(list(steps.values()), table, reading), list(steps)
    rows, step = np.nonzero(dates.filled.reshape(len(steps), -1).T)
    if not len(rows):
        raise ProcinvError(f"{reading.source} has no events: every date is blank.")
    reading.guesses.milestones = {label: ",".join(names) for label, names in steps.items()}
    reading.note(
        f"Each row is a case, and each of its dates an event: {quoted(labels, 30)} "
        "(--timestamp A,B,C picks the columns)."
    )
    started, owners = np.unique(rows, return_inverse=True)
    if idle := table.length - len(started):
        reading.warn(f"Left out {counted(idle, 'case')} with no date at all.")
    columns = {
        STEP: Cells.of_values(labels).take(step),
        TIME: dates.take(step * table.length + rows),
    }
    used = {*case, *(name for names in steps.values() for name in names)}
    return RawLog(
        Table(columns, len(rows), lambda at: f"{table.where(int(rows[at]))}, '{labels[step[at]]}'"),
        Cells(owners.astype(np.int32), ids.rows().take(started)),
        {name: cells.take(started) for name, cells in table.columns.items() if name not in used},
        roles={"case": case, "activity": [STEP], "timestamp": [TIME], "order": []},
    )


def _dates(
    steps: list[list[str]], table: Table, reading: Reading, period: Times | None = None
) -> tuple[Cells, Times]:
    """One step's column after another's, blank where a case has not reached the step."""
    dates = concatenated([time_cells(names, table, reading) for names in steps])
    dates = dates.blanked(matching(dates.texts, "0+"))
    times = dates_of(TIME, dates, reading).values
    unset = placeholder_times(TIME, dates, times, period, reading)
    return dates.blanked(unset), dates.spread(np.where(unset, NO_TIME, times), "NaT")
