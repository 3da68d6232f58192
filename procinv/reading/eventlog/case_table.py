"""Case attributes from a second table, as Celonis and SAP export them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError
from procinv.core.log import Ints
from procinv.core.names import unprefixed
from procinv.core.options.reading import ReadOptions
from procinv.core.wording import counted, quoted
from procinv.reading.formats.tables import read_table
from procinv.reading.reading import Reading
from procinv.reading.table.headings import candidates, find
from procinv.reading.table.layout import without_footer
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import named
from procinv.reading.values.cells import Cells, Texts, flags, joined


def case_table_columns(
    ids: Texts, case: list[str], headings: Iterable[str], reading: Reading
) -> dict[str, Cells]:
    """The table's columns with a row for each of `ids`, which the log has in the columns `case`."""
    given, path = reading.given("case_table"), reading.chosen("case_table")
    if path is None and reading.given("case_key"):
        raise ProcinvError("--case-key names a column of the case table. Give --case-table too.")
    if path is None or not (given or Path(path).is_file()):
        return {}
    # The log's sheet, separator and headings say nothing about this file.
    options, like = _for_any_file(reading.options), reading.like
    if like is not None:
        like = replace(like, options=_for_any_file(like.options))
    own = Reading(Path(path).name, options, like, reading.progress, warnings=reading.warnings)
    table = read_table(Path(path), own)
    key = _key_columns(table, ids, case, own)
    if len(table.columns) > 2 and not _is_id(table, key, ids):
        table = without_footer(table, own)
    keys = joined([table.columns[name] for name in key], "+")
    _refuse_duplicates(keys, table, own)
    row_of_key = np.full(len(keys.texts) + 1, -1)
    row_of_key[keys.codes[keys.filled]] = np.flatnonzero(keys.filled)
    rows = row_of_key[pc.index_in(ids, keys.texts).fill_null(-1).to_numpy()]
    if not given and (rows < 0).all():
        return {}
    reading.guess(case_key=",".join(key))
    reading.notes.append(f"Case attributes come from {own.source}, by its key {quoted(key)}.")
    _report_unmatched(ids, keys, rows, own)
    matched, skipped = np.flatnonzero(rows >= 0), set(key)
    if reading.like and not given:  # what the log says itself is newer than a remembered table
        known = {item.name for item in reading.like.attributes}
        own_names = (unprefixed(heading)[1] for heading in headings)
        skipped.update(name for name in own_names if f"event:{name}" not in known)
    return {
        name: cells.take(rows[matched]).placed(matched, len(ids))
        for name, cells in table.columns.items()
        if name not in skipped
    }


def _for_any_file(options: ReadOptions) -> ReadOptions:
    return replace(options, sheet=None, separator=None, columns=None)


def _is_id(table: Table, key: list[str], ids: Texts) -> bool:
    """Whether the last row belongs to a case, however few of its cells are filled."""
    last = "+".join(table.columns[name].text(table.length - 1) for name in key if table.length)
    return bool(ids.index(last).as_py() >= 0)


def _key_columns(table: Table, ids: Texts, case: list[str], reading: Reading) -> list[str]:
    columns = table.columns
    if key := named("case_key", columns, reading) or find(",".join(case), columns):
        return key
    sharing = [name for name, cells in columns.items() if flags(pc.is_in(ids, cells.texts)).any()]
    for found in (candidates("case", sharing), sharing, candidates("case", columns)):
        if len(found) == 1:
            return found
    raise ProcinvError(
        f"No heading in {reading.source} says which column holds the case ids. "
        f"Give --case-key COLUMN, choosing from: {quoted(columns, 30)}."
    )


def _refuse_duplicates(keys: Cells, table: Table, reading: Reading) -> None:
    repeated = np.bincount(keys.codes[keys.filled], minlength=len(keys.texts)) > 1
    if repeated.any():
        first, second = np.flatnonzero(keys.codes == repeated.argmax())[:2]
        raise ProcinvError(
            f"{reading.source} has duplicate keys: '{keys.text(first)}' is on {table.where(first)} "
            f"and on {table.where(second)}. A case table has one row for each case: remove the "
            "repeats, or name another column with --case-key."
        )


def _report_unmatched(ids: Texts, keys: Cells, rows: Ints, reading: Reading) -> None:
    unmatched = ids.filter(rows < 0)
    spare = keys.texts.filter(~flags(pc.is_in(keys.texts, ids)))
    if len(spare) and reading.like is None:
        reading.warnings.append(
            f"No case in the log for {counted(len(spare), 'unmatched key')} of {reading.source}: "
            f"{quoted(spare, 3)}."
        )
    if not len(unmatched):
        return
    message = (
        f"{len(unmatched):,} of {counted(len(ids), 'case')} are unmatched, with no row in "
        f"{reading.source}: {quoted(unmatched, 3)}.{_explanation(unmatched, spare)}"
    )
    if len(unmatched) == len(ids):
        raise ProcinvError(f"{message} Check that --case-key names the column of case ids.")
    reading.warnings.append(f"{message} Their attributes are missing.")


def _explanation(unmatched: Texts, spare: Texts) -> str:
    causes = {
        "leading zeros, which a spreadsheet drops": lambda it: pc.utf8_ltrim(it, "0"),
        "a trailing .0": lambda it: pc.replace_substring_regex(it, r"\.0$", ""),
        "upper and lower case": pc.utf8_lower,
    }
    for cause, reduced in causes.items():
        if count := int(flags(pc.is_in(reduced(unmatched), reduced(spare))).sum()):
            return f" {count:,} would match but for {cause}: export both files with ids as text."
    return ""
