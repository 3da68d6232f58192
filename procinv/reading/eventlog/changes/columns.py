"""Whether a table is a change log, and which of its columns hold fields and values."""

import re
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import combinations

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.names import simplified
from procinv.core.notices import notice
from procinv.core.wording import quoted
from procinv.reading.eventlog.changes.rows import ChangeColumns, changes_in_order, field_names
from procinv.reading.headings import candidates, find, last_part
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import named
from procinv.reading.values.cells import commonest_first

_FIELD = re.compile(
    "(changed)?(field|feld|falt|champ|campo|veld|pole|поле|attribute?|property|fname|字段|項目)"
    "(name|naam|id|key|changed)?"
)
_VALUE = re.compile("(field)?(value|wert|valeur|valore?|waarde|wartosc|значение|值|値)")
_NEW = re.compile("new|neu|nouv|nuev|nuov|nov[oay]|now[ay]|nieuw|^ny|нов|新|後|after|^to(string)?$")
_OLD = re.compile(
    "old|alt|anci|anter|antig|vecch|preced|oud|star[ay]|gam|стар|旧|前|prev|prior|before|^from(string)?$"
)
_BARE = re.compile("(old|new|from|to|before|after|alt|neu)(string)?$")
_STATUS = re.compile(
    "(ticket|issue|case|incident|bug|system|workflow)?(stat(us|e|ut|o)|estado|etat|zustand|stan|stav|"
    "tila|durum|allapot|stage|статус|состояние|状态|状態|ステータス|상태)(name|id|code)?"
)
_SAMPLE = 500
_WIDEST = 30
"""A change log has few columns, and each pair of them is tried."""
_FEWEST_CHANGES, _NEARLY_ALL = 8, 0.9


def change_columns(table: Table, reading: Reading) -> ChangeColumns | None:
    """As told, as before, or as the table shows. None for a table that is read row by row."""
    columns, activity = table.columns, reading.chosen("activity")
    field, value, old = (
        "".join(named(option, columns, reading)[:1]) for option in ("field", "value", "old_value")
    )
    told = any(map(reading.given, ("field", "value", "old_value", "created")))
    if not (field and value) and (told or not reading.like):
        likely = _by_headings(table) or _by_values(table, reading) or ("", "", "")
        field, value, old = field or likely[0], value or likely[1], old or likely[2]
    if not (field and value):
        if told:
            raise ProcinvError(
                "A change log needs --field, the column that names the changed field, and "
                f"--value, that of its new value. {reading.source} has {quoted(columns, 30)}."
            )
        return None
    fields = field_names(columns[field], reading).texts.to_pylist()
    found = find(activity, fields) if activity else list(filter(_is_status, fields))
    if reading.like and activity and not reading.given("activity"):
        found = found or [activity]  # a short export may have no such change
    elif not told:
        has_own = find(activity, columns) if activity else candidates("activity", columns)
        if has_own or len(found) != 1:
            _point_to(ChangeColumns(field, value, old or None), table, reading)
            if not (activity or has_own) and _by_headings(table):
                reading.options = replace(reading.options, activity=field)
            return None
    if len(found) != 1:
        if activity:
            raise unknown_name(f"--activity field in the column '{field}'", activity, fields)
        raise ProcinvError(f"Name with --activity the field to follow: {quoted(fields, 30)}.")
    reading.guess(field=field, value=value, old_value=old or None, activity=found[0])
    reading.note(notice("change-log", field=field, value=value, activity=found[0]))
    return ChangeColumns(field, value, old or None, found[0])


def _is_status(field: str) -> bool:
    return bool(_STATUS.fullmatch(simplified(field)))


def restates_the_change(heading: str) -> bool:
    """As Jira's `fieldId` and `to` do, beside `field` and `toString`."""
    return bool(_FIELD.fullmatch(last_part(heading)) or _BARE.match(last_part(heading)))


def _point_to(columns: ChangeColumns, table: Table, reading: Reading) -> None:
    """Unless it is a log of events, of which only a few are changes."""
    cells = table.columns[columns.field]
    if cells.filled.mean() > 1 / 3:
        fields = commonest_first(cells)
        options = asdict(replace(columns, activity=next(filter(_is_status, fields), fields[0])))
        fix = {option: name for option, name in options.items() if name}
        reading.warn(notice("like-a-change-log", fix, field=columns.field, value=columns.value))


def _by_headings(table: Table) -> tuple[str, str, str] | None:
    """Jira has ids under `to` and their names under `toString`, so the longest heading wins."""
    filled = [name for name, cells in table.columns.items() if cells.distinct]
    words = {name: last_part(name) for name in sorted(filled, key=len, reverse=True)}
    fields = [name for name in words if _FIELD.fullmatch(words[name])]
    values = [name for name in words if _VALUE.search(words[name]) or _BARE.match(words[name])]
    old = next((name for name in values if _OLD.search(words[name])), "")
    new = [name for name in values if name != old and _NEW.search(words[name])]
    new += [name for name in values if _VALUE.fullmatch(words[name])]
    return (fields[-1], new[0], old) if fields and new else None


def _by_values(table: Table, reading: Reading) -> tuple[str, str, str] | None:
    """Two columns share their values but differ in each row, and each value has its own field."""
    if len(table.columns) > _WIDEST:
        return None
    columns = table.take(np.arange(min(table.length, _SAMPLE))).columns
    distinct = {name: set(cells.texts.to_pylist()) for name, cells in columns.items()}
    pairs = [(a, b) for a, b in combinations(distinct, 2) if len(distinct[a] & distinct[b]) > 1]
    if not pairs:
        return None
    sample = pd.DataFrame({name: cells.rows().to_pandas() for name, cells in columns.items()})
    for old, new in pairs:
        changes = sample[sample[old].notna() & sample[new].notna()]
        if len(changes) < _FEWEST_CHANGES or (changes[old] != changes[new]).mean() < _NEARLY_ALL:
            continue
        for field in (name for name in distinct if 1 < changes[name].nunique() <= len(changes) / 4):
            if field not in (old, new) and _owns_values(changes, field, [old, new]):
                swapped = bool(_NEW.search(last_part(old)) or _OLD.search(last_part(new)))
                with suppress(ProcinvError):  # its case or its time may need an option
                    trial = ChangeColumns(field, new, old)
                    swapped |= changes_in_order(table, trial, reading.quiet()).runs_backwards()
                return (field, old, new) if swapped else (field, new, old)
    return None


def _owns_values(changes: pd.DataFrame, field: str, columns: list[str]) -> bool:
    """Whether the fields have names, and many values are words that keep to one field."""
    fields = pd.Series(np.tile(changes[field], 2))
    owners = fields.groupby(changes[columns].to_numpy().ravel("F")).agg(["nunique", "size"])
    words = (owners["size"] > 3) & owners.index.str[0].str.isalpha()
    recurring = owners["size"][words].sum() > len(fields) / 3
    named = fields.str[0].str.isalpha().all()
    return bool(named and recurring and (owners["nunique"] == 1).mean() >= _NEARLY_ALL)
