"""The cases of a change log: when they began and in which state, and what they hold today."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import Flags, Ints, Times
from procinv.core.names import simplified
from procinv.core.notices import notice
from procinv.reading.eventlog.case_table import read_case_table
from procinv.reading.eventlog.changes.present import LastValues, PresentState, is_headed_as
from procinv.reading.eventlog.changes.rows import NEVER, Changes, cells_at
from procinv.reading.eventlog.clock import dated, parse_times
from procinv.reading.headings import find
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.table.time_columns import time_cells
from procinv.reading.values.cells import TEXT, Cells, Texts, first_filled, flags

_CREATION = re.compile(
    "(sys|date|datede|fechade|datade)?(creat|open|erstell|angelegt|aangemaakt|creacion|criacao)"
    "(e|ed|ion|t)?(at|on|am|op|date|time|datum)?"
)


def all_cases(
    changes: Changes, fields: dict[str, Ints], reading: Reading
) -> tuple[Texts, PresentState, Times]:
    """Every case's id, what the table or each of its rows says of it today, and when it began."""
    ids, codes, columns = changes.ids.texts, changes.ids.codes, {}
    if (table := read_case_table(ids, changes.case, reading)) is not None:
        unchanged = table.keys.texts.filter(~flags(pc.is_in(table.keys.texts, ids)))
        ids = pa.concat_arrays([ids, unchanged])
        columns = table.columns_for(ids, reading)
    first_rows = changes.first_rows(np.arange(len(codes)), len(ids))
    created = reading.chosen("created") or ""
    known = {item.name: item.level for item in reading.like.attributes} if reading.like else {}
    for name, cells in list(changes.table.columns.items()):
        steady = (
            known.get(name) != "event" and (cells.codes == cells.codes[first_rows[codes]]).all()
        )
        copy = any(is_headed_as(field, name) for field in fields)
        if steady or copy or find(created, [name]):
            columns.setdefault(name, cells_at(changes.table.columns.pop(name), first_rows))
    unchanged = np.isnat(np.append(changes.times, NEVER)[first_rows])
    began = _creation_times(ids, columns, unchanged, reading)
    return ids, PresentState(columns), began


def _creation_times(
    ids: Texts, columns: dict[str, Cells], unchanged: Flags, reading: Reading
) -> Times:
    """Per case; NaT where it begins at its first row. The column that is used leaves `columns`."""
    name = reading.chosen("created") or ""
    if found := find(name, columns):
        return _dates_in({heading: columns.pop(heading) for heading in found}, ids, reading)
    if reading.given("created"):
        raise unknown_name("--created column", name, columns)
    for name in list(columns):
        if _CREATION.fullmatch(simplified(name.rpartition(".")[2])):
            with suppress(ProcinvError):
                times = _dates_in({name: columns[name]}, ids, reading)
                break
    else:
        return np.full(len(ids), NEVER)
    if reading.like or reading.told("field"):  # only a case without any row needs the guess
        if not reading.like:
            reading.warnings.append(notice("created-unused", {"created": name}, column=name))
        return np.where(unchanged, times, NEVER)
    reading.guess(created=name)
    reading.notes.append(f"Each case begins at its '{name}' (--created).")
    del columns[name]
    return times


def _dates_in(columns: dict[str, Cells], ids: Texts, reading: Reading) -> Times:
    name, dates = ",".join(columns), time_cells(list(columns), columns, reading)
    places = Table({}, len(ids), lambda case: f"case '{ids[case]}'")
    times = None if dates is None else dated(parse_times(name, dates, places, reading.quiet()))
    if times is None:
        raise ProcinvError(f"'{name}' holds no dates. Give --created a column that does.")
    return times


def todays_values(
    changes: Changes,
    by_field: dict[str, Ints],
    present: PresentState,
    activity: str,
    reading: Reading,
) -> dict[str, Cells]:
    """By field, per case. Its columns leave the present state, so that no event gets them."""
    today, copies = {}, reading.guesses.present_columns
    headed = {name for name in present.columns for field in by_field if is_headed_as(field, name)}
    for field, rows in by_field.items():
        last = changes.last_values(rows)
        known = [
            name
            for name in reading.earlier.present_columns.get(field, ())
            if name in present.columns
        ]
        copies[field] = list(dict.fromkeys(known + present.copies_of(field, last, headed)))
        if copies[field]:
            # No case has changed to the first state, so its other name cannot be learned.
            today[field] = present.in_words_of(last, copies[field][0], only=field == activity)
        if field == activity and field in today and not reading.like:
            _warn_if_behind(last, today[field], reading)
    if used := list(dict.fromkeys(name for names in copies.values() for name in names)):
        reading.notes.append(notice("todays-values", columns=used))
    for name in used:
        del present.columns[name]
    if present.columns:
        reading.notes.append(notice("undated-columns", columns=list(present.columns)))
    return today


def _warn_if_behind(last: LastValues, today: Cells, reading: Reading) -> None:
    other = pc.not_equal(today.take(last.cases).rows(), last.values.rows())
    if count := pc.sum(other).as_py():
        reading.warnings.append(notice("changes-behind", count=count))


def first_states(
    changes: Changes,
    steps: Ints,
    ids: Texts,
    today: Cells | None,
    created: Times,
    reading: Reading,
) -> Cells:
    """Per case, the state before its first change. Blank where that change is its beginning."""
    first = changes.first_rows(steps, len(ids))
    states = cells_at(changes.old, first)
    begun_in = first_filled(states, cells_at(changes.new, first))
    counts = np.bincount(begun_in.codes[begun_in.filled], minlength=len(begun_in.texts))
    seen = begun_in.texts.take(np.argsort(-counts, kind="stable")).to_pylist()
    usual = reading.guesses.first_states = reading.earlier.first_states or seen
    if today is not None:
        states = first_filled(states, cells_at(today, np.where(first < 0, np.arange(len(ids)), -1)))
    if usual and (unknown := (first < 0) & ~states.filled).any():
        assumed = Cells(unknown.astype(np.int32) - 1, pa.array(usual[:1], TEXT))
        states = first_filled(states, assumed)
        reading.notes.append(
            notice("first-state-assumed", count=int(unknown.sum()), state=usual[0])
        )
    unusual: Flags = states.spread(~flags(pc.is_in(states.texts, pa.array(usual, TEXT))), False)
    if reading.like:
        # A later file may hold only recent changes, and then an older case did not begin so.
        cut = unusual & ~(created >= np.fmin.reduce(changes.times))
        return cells_at(states, np.where(cut, -1, np.arange(len(ids))))
    if usual and unusual.any():
        names = cells_at(states, np.flatnonzero(unusual)).texts.to_pylist()
        reading.warnings.append(notice("changes-missing", count=int(unusual.sum()), states=names))
    return states
