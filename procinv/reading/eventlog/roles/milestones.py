"""A table with one row for each case, and a column of dates for each step that it may reach."""

import numpy as np
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.names import unprefixed
from procinv.core.wording import counted, quoted
from procinv.reading.eventlog.roles.candidates import Guess, Profiles, narrowed, times_at
from procinv.reading.eventlog.roles.case import CLOSE, spreads_of
from procinv.reading.eventlog.roles.sample import spaced_rows
from procinv.reading.reading import Reading
from procinv.reading.table.headings import candidates, find, hints_at
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.table.time_columns import Shape, days_of_times, time_cells
from procinv.reading.values.cells import TEXT, Cells, joined, matching
from procinv.reading.values.column_signs import names_a_quantity
from procinv.reading.values.dates import parse_dates
from procinv.reading.values.kinds import date_hints
from procinv.reading.values.placeholders import placeholder_times, warn_of_placeholders

STEP, TIME = "step", "date of a step"
Steps = dict[str, list[str]]
"""By activity, the columns of its time."""
_GENERATION = np.timedelta64(20 * 365, "D")


def milestones_in(free: Profiles, reading: Reading) -> Steps:
    """The columns of each step's time: as named, as before, or every date that is no plan."""
    columns = {name: it.cells for name, it in free.items()}
    if reading.like:
        known = {step: find(it, columns) for step, it in reading.earlier.milestones.items()}
        return {step: names for step, names in known.items() if names}
    shapes = {name: it.shape for name, it in free.items()}
    times = {day: time for time, day in days_of_times(columns, shapes).items()}
    told = find(reading.given("timestamp") or "", columns)
    dated = [name for name, shape in shapes.items() if shape in (Shape.MOMENT, Shape.DAY)]
    counts = [it for it in shapes if shapes[it] is Shape.COUNT and not names_a_quantity(it)]
    dated += [name for name in counts if not dated or hints_at("timestamp", name)]
    days = [name for name in told if name not in times.values()] or [
        name
        for name in free
        if name in dated and not hints_at("plan", name) and unprefixed(name)[0] != "case"
    ]
    found = {day: [day, times[day]] if day in times else [day] for day in days}
    return found if len(found) > 1 else {}


def _without_background(steps: Steps, table: Table, reading: Reading) -> Steps:
    """Less a date that lies a generation before all the others, as that of a birth does."""
    if reading.like or reading.given("timestamp") or len(steps) < 3:
        return steps
    rows = spaced_rows(table.length)
    times = np.concatenate([times_at(rows, it, table.columns, reading) for it in steps.values()])
    times[placeholder_times(TIME, times, None, Reading(reading.source, reading.options))] = "NaT"
    known = (np.sort(it[~np.isnat(it)]) for it in times.reshape(len(steps), -1))
    medians = {step: it[len(it) // 2] for step, it in zip(steps, known, strict=True) if len(it)}
    earliest = sorted(medians, key=medians.__getitem__)[:2]
    if len(medians) < 3 or medians[earliest[1]] - medians[earliest[0]] < _GENERATION:
        return steps
    reading.warnings.append(
        f"'{earliest[0]}' lies decades before the other dates, so it is read as an attribute. If "
        "it is a step, name every step's column with --timestamp A,B,C."
    )
    return {step: names for step, names in steps.items() if step != earliest[0]}


def guess_key(free: Profiles, steps: Steps, reading: Reading) -> Guess:
    """The column that has another id in every row, unless it is the key of events."""
    dated = {name for names in steps.values() for name in names}
    keys = [name for name, it in free.items() if it.is_key and it.is_label and name not in dated]
    keys = narrowed(keys, candidates("case", keys))
    for hint in ("case", "id"):
        keys = narrowed(keys, [name for name in keys if hints_at(hint, name)])
    keys = narrowed(keys, [name for name in keys if free[name].is_numbered])
    sure = reading.like or reading.given("timestamp")
    if not keys or (not sure and _are_events(keys[0], free, steps, reading)):
        return Guess()
    return Guess(keys[:1], "It has another value in every row.")


def _are_events(key: str, free: Profiles, steps: Steps, reading: Reading) -> bool:
    """Events that have a key, a start and an end look much the same, but some id groups them."""
    spreads = spreads_of(list(free), free, None, reading)
    ids = [it for it in spreads if free[it].is_numbered or free[it].sample.telling]
    ids = [it for it in ids if spreads[it] < CLOSE or (len(steps) == 2 and free[it].is_numbered)]
    if not ids or (hints_at("case", key) and not any(hints_at("case", it) for it in ids)):
        return False
    case = max(ids, key=lambda it: free[it].distinct)
    sample = free[case].sample
    if len(steps) > 2 and not sample.telling:
        return False
    of_cases = not all(sample.varies(free[name].cells) for name in steps)
    if spreads[case] < CLOSE and (of_cases or len(steps) == 2):
        return True
    raise ProcinvError(
        f"Each row of {reading.source} could be a case with a date for each step, or an event. Say "
        f"which column is the case: --case '{key}' for the first, or for the second one of "
        f"{quoted(ids)}."
    )


def as_events(table: Table, case: list[str], steps: Steps, reading: Reading) -> RawLog:
    """An event for each filled date, under the headings `STEP` and `TIME`."""
    ids = joined([table.columns[name] for name in case], "+")
    if len(ids.texts) < table.length:
        twice = int(np.bincount(ids.codes).argmax())
        raise ProcinvError(
            f"{reading.source} has the case '{ids.texts[twice]}' in several rows, but a table of "
            "milestones has one for each. Remove the repeats, or name the --activity column."
        )
    steps = _without_background(steps, table, reading)
    dates = _dates(table, steps, reading)
    rows, step = np.nonzero(dates.filled.reshape(len(steps), -1).T)
    if not len(rows):
        raise ProcinvError(f"{reading.source} has no events: every date is blank.")
    labels = list(steps)
    reading.guesses.milestones = {label: ",".join(names) for label, names in steps.items()}
    reading.notes.append(
        f"Each row is a case, and each of its dates an event: {quoted(labels, 30)} "
        "(--timestamp A,B,C picks the columns)."
    )
    started, owners = np.unique(rows, return_inverse=True)
    if idle := table.length - len(started):
        reading.warnings.append(f"Left out {counted(idle, 'case')} with no date at all.")
    columns = {
        STEP: Cells(step.astype(np.int32), pa.array(labels, TEXT)).compacted(),
        TIME: dates.take(step * table.length + rows),
    }
    used = {*case, *(name for names in steps.values() for name in names)}
    return RawLog(
        Table(columns, len(rows), lambda at: f"{table.where(int(rows[at]))}, '{labels[step[at]]}'"),
        Cells(owners.astype(np.int32), ids.rows().take(started)),
        {name: it.take(started) for name, it in table.columns.items() if name not in used},
    )


def _dates(table: Table, steps: Steps, reading: Reading) -> Cells:
    """One step's column after another's, blank where a case has not reached the step."""
    blank = Cells.blank(table.length)
    columns = (time_cells(names, table.columns, reading) or blank for names in steps.values())
    dates = Cells.of_texts(pa.concat_arrays([cells.rows() for cells in columns]))
    dates = dates.blanked(matching(dates.texts, "0+"))
    if not len(dates.texts):
        return dates
    times = parse_dates(dates.texts, date_hints(TIME, reading)).values
    unset = placeholder_times(TIME, times, None, reading)
    warn_of_placeholders(TIME, dates, unset, reading)
    return dates.blanked(unset)
