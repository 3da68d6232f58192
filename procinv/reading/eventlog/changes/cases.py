"""The cases of a change log: when they began and in which state, and what they hold today."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import Ints, Times
from procinv.core.names import simplified
from procinv.core.notices import notice
from procinv.core.wording import quoted
from procinv.reading.eventlog.case_table import read_case_table
from procinv.reading.eventlog.changes.rows import Changes
from procinv.reading.eventlog.clock import dated, parse_times
from procinv.reading.headings import find, last_part
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.values.cells import NULLS, TEXT, Cells, among, commonest_first, first_filled
from procinv.reading.values.day_formats import NO_TIME

_CREATION = re.compile(
    "(sys|date|datede|fechade|datade)?(creat|open|erstell|angelegt|aangemaakt|creacion|criacao)"
    "(e|ed|ion|t)?(at|on|am|op|date|time|datum)?"
)

_PART_OF_A_VALUE = re.compile("(display)?name$|id$|key$|code$|label$|value$")
_FLAGS = {"true", "false", "yes", "no", "0", "1"}
_SAMPLE, _FEWEST, _NEARLY_ALL = 500, 3, 0.9


def all_cases(changes: Changes, fields: Iterable[str], reading: Reading) -> tuple[Changes, Table]:
    """The changes with every case's id, and what the table or each row says of the cases today."""
    ids, columns = read_case_table(changes.ids.texts, changes.case, reading, add_cases=True)
    changes = replace(changes, ids=Cells(changes.ids.codes, ids))
    first_rows = changes.first_rows()
    changing = {name for name, item in reading.known.items() if item.level == "event"}
    for name, cells in list(changes.table.columns.items()):
        steady = (cells.codes == cells.codes[first_rows][changes.ids.codes]).all()
        copy = any(is_headed_as(field, name) for field in fields)
        if (steady and name not in changing) or copy or find(reading.chosen("created"), [name]):
            columns.setdefault(name, changes.table.columns.pop(name).take(first_rows))
    return changes, Table(columns, len(ids), lambda case: f"case '{ids[case]}'")


def creation_times(changes: Changes, present: Table, reading: Reading) -> Times:
    """Per case; NaT where it begins at its first row. The column that is used leaves `present`."""
    columns, times = present.columns, None
    if names := find(reading.chosen("created"), columns):
        if (times := dated(parse_times(names, present, reading.quiet()))) is None:
            raise ProcinvError(f"{quoted(names)} holds no dates. Name another --created.")
        for name in names:
            del columns[name]
        return times
    if reading.given("created"):
        raise unknown_name("--created column", reading.given("created"), columns)
    for name in (name for name in columns if _CREATION.fullmatch(last_part(name))):
        with suppress(ProcinvError):
            if (times := dated(parse_times([name], present, reading.quiet()))) is not None:
                break
    if times is None:
        return np.full(present.length, NO_TIME)
    if reading.like or reading.told("field"):  # only a case without any row needs the guess
        if not reading.like:
            reading.warn(notice("created-unused", {"created": name}, column=name))
        return np.where(np.isnat(changes.first_times()), times, NO_TIME)
    reading.guess(created=name)
    reading.note(f"Each case begins at its '{name}' (--created).")
    del columns[name]
    return times


def first_states(
    changes: Changes, steps: Ints, today: Cells | None, created: Times, reading: Reading
) -> Cells:
    """Per case, the state before its first change. Blank where that change is its beginning."""
    first, cases = changes.first_rows(steps), np.arange(changes.ids.distinct)
    states = changes.old.take(first)
    seen = commonest_first(first_filled(states, changes.new.take(first)))
    usual = reading.guesses.first_states = reading.earlier.first_states or seen
    if today is not None:
        states = first_filled(states, today.take(np.where(first < 0, cases, -1)))
    if usual and (unknown := (first < 0) & ~states.filled).any():
        states = first_filled(states, Cells(unknown.astype(np.int32) - 1, pa.array(usual, TEXT)))
        reading.note(notice("first-state-assumed", count=int(unknown.sum()), state=usual[0]))
    unusual = states.spread(~among(states.texts, set(usual)))
    if reading.like:
        # A later file may hold only recent changes, and then an older case did not begin so.
        cut = unusual & ~(created >= np.fmin.reduce(changes.times))
        return states.take(np.where(cut, -1, cases))
    if usual and unusual.any():
        names = states.take(unusual).texts.to_pylist()
        reading.warn(notice("changes-missing", count=int(unusual.sum()), states=names))
    return states


def is_headed_as(field: str, heading: str) -> bool:
    """`Owner` is under `OwnerId`, and `status` under `fields.status.name`."""
    parts = [simplified(part) for part in heading.split(".")]
    stems = [_PART_OF_A_VALUE.sub("", part) for part in parts]
    parts = [part for part, stem in zip(parts, stems, strict=True) if stem]
    return simplified(field) in {simplified(heading), *parts, *stems} - {""}


def todays_values(
    changes: Changes, by_field: dict[str, Ints], present: dict[str, Cells], reading: Reading
) -> dict[str, Cells]:
    """By field, per case. Its columns leave the `present` state, so that no event gets them."""
    today, copies, activity = {}, reading.guesses.present_columns, reading.guesses.options.activity
    others = [name for name in present if not any(is_headed_as(field, name) for field in by_field)]
    for field, rows in by_field.items():
        last = changes.last_values(rows)
        words = {text.lower() for text in last.texts[:10].to_pylist()}
        telling = others if last.filled.sum() >= _FEWEST and not words <= _FLAGS else []
        found = [name for name in reading.earlier.present_columns.get(field, ()) if name in present]
        headed = [name for name in present if is_headed_as(field, name)]
        found += sorted(headed, key=lambda name: -_agreement(present[name], last))
        found += [name for name in telling if _agreement(present[name], last) >= _NEARLY_ALL]
        copies[field] = list(dict.fromkeys(found))
        if not found:
            continue
        # No case has changed to the first state, so its other name cannot be learned.
        today[field] = _in_words_of(last, present[found[0]], only=field == activity)
        behind = pc.sum(pc.not_equal(today[field].rows(), last.rows())).as_py()
        if behind and field == activity and not reading.like:
            reading.warn(notice("changes-behind", count=behind))
    if used := list(dict.fromkeys(name for names in copies.values() for name in names)):
        reading.note(notice("todays-values", columns=used))
    for name in used:
        del present[name]
    if present:
        reading.note(notice("undated-columns", columns=list(present)))
    return today


def _in_words_of(last: Cells, column: Cells, only: bool) -> Cells:
    """The column as the change log writes it, which may be by id where it has names.

    Otherwise a value's spelling would tell that the field is never going to change. A value
    that cannot be translated stays as it is, or with `only` is left blank.
    """
    others = column.texts
    codes = np.array(pc.index_in(pc.utf8_lower(others), pc.utf8_lower(last.texts)).fill_null(-1))
    if last.filled.any() and _agreement(column, last) < 0.5:
        pairs = pd.DataFrame({"own": column.codes, "logged": last.codes})
        counts = pairs[column.filled & last.filled].value_counts().reset_index()
        usual = counts[codes[counts["own"]] < 0].drop_duplicates("own")
        codes[usual["own"]] = usual["logged"]
        others = pa.nulls(len(others), others.type) if only else others
    return column.reworded(pc.coalesce(Cells(codes, last.texts).rows(), others)).without(NULLS)


def _agreement(column: Cells, last: Cells) -> float:
    rows = np.flatnonzero(last.filled)[:_SAMPLE]
    same = pc.equal(*(pc.utf8_lower(cells.take(rows).rows()) for cells in (column, last)))
    return float(pc.mean(same.fill_null(False)).as_py() or 0)
