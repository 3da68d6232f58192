"""Which columns of the cases' present state hold the last value of a changing field."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.log import Ints
from procinv.core.names import simplified
from procinv.core.notices import notice
from procinv.reading.eventlog.changes.rows import Changes
from procinv.reading.reading import Reading
from procinv.reading.values.cells import NULLS, Cells

_PART_OF_A_VALUE = re.compile("(display)?name$|id$|key$|code$|label$|value$")
_FLAGS = {"true", "false", "yes", "no", "0", "1"}
_SAMPLE, _FEWEST, _NEARLY_ALL = 500, 3, 0.9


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
        words = set(pc.utf8_lower(last.texts[:10]).to_pylist())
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
