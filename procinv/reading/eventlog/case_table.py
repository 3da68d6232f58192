"""Case attributes from a second table, as Celonis and SAP export them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError
from procinv.core.names import unprefixed
from procinv.core.sources import file_of
from procinv.core.wording import counted, quoted
from procinv.reading.formats.sources import read_table
from procinv.reading.headings import candidates, find, numbered
from procinv.reading.reading import Reading
from procinv.reading.table.layout import without_footer
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.table.roles import Columns, named
from procinv.reading.values.cells import Cells, Texts, among

_SLIPS = {
    "leading zeros, which a spreadsheet drops": lambda texts: pc.utf8_ltrim(texts, "0"),
    "a trailing .0": lambda texts: pc.replace_substring_regex(texts, r"\.0$", ""),
    "upper and lower case": pc.utf8_lower,
}


def add_case_table(raw: RawLog, case: list[str], reading: Reading) -> None:
    """Give the cases the table's columns. The log has its ids in the columns `case`."""
    _, columns = read_case_table(raw.ids.texts, case, reading)
    if not reading.given("case_table"):
        # What the log says itself is newer than a remembered table.
        for name in (unprefixed(heading)[1] for heading in raw.events.columns):
            if f"event:{name}" not in reading.known:
                columns.pop(name, None)
    for name, cells in columns.items():
        raw.case_columns[numbered(name, raw.case_columns)] = cells


def read_case_table(
    ids: Texts, case: list[str], reading: Reading, add_cases: bool = False
) -> tuple[Texts, dict[str, Cells]]:
    """The ids, with `add_cases` also those that only the table has, and its row for each.

    The table is the one given; or that of before, if it is still there and has these cases.
    """
    given, name = reading.given("case_table"), reading.chosen("case_table")
    if not name and reading.given("case_key"):
        raise ProcinvError("--case-key names a column of the case table. Give --case-table too.")
    if (path := file_of(name)) is None:
        raise ProcinvError("--case-table takes a file, or a table in the log's own database.")
    database = reading.database if not path.exists() and path.name == name else None
    if not (given or database or path.is_file()):
        return ids, {}
    # The log's sheet, separator and headings say nothing about this file.
    unset: Any = dict.fromkeys(("sheet", "separator", "columns", "query", "table"))
    options = replace(reading.options, **unset | {"table": name if database else None})
    like = reading.like and replace(reading.like, options=replace(reading.like.options, **unset))
    own = Reading(path.name, options, like, reading.progress, warnings=reading.warnings)
    table = read_table(database or path, own)
    key = _key_columns(table.columns, ids, case, own)
    last = table.joined(key).take(np.arange(table.length)[-1:])
    if len(table.columns) > 2 and not among(last.texts, ids).any():  # a case's row is no footer
        table = without_footer(table, own)
    keys = table.joined(key)
    _refuse_duplicates(keys, table, own)
    if not (given or among(ids, keys.texts).any()):
        return ids, {}
    reading.guess(case_key=",".join(key))
    reading.note(f"Case attributes come from {own.source}, by its key {quoted(key)}.")
    if add_cases:
        ids = pa.concat_arrays([ids, keys.texts.filter(~among(keys.texts, ids))])
    rows = pc.index_in(ids, keys.rows()).fill_null(-1).to_numpy()
    _report_unmatched(ids, ids.filter(rows < 0), keys.texts.filter(~among(keys.texts, ids)), own)
    return ids, {name: cells.take(rows) for name, cells in table.columns.items() if name not in key}


def _key_columns(columns: Columns, ids: Texts, case: list[str], reading: Reading) -> list[str]:
    if key := named("case_key", columns, reading) or find(",".join(case), columns):
        return key
    sharing = [name for name, cells in columns.items() if among(ids, cells.texts).any()]
    for found in (candidates("case", sharing), sharing, candidates("case", columns)):
        if len(found) == 1:
            return found
    raise ProcinvError(
        f"No heading in {reading.source} says which column holds the case ids. "
        f"Give --case-key COLUMN, choosing from: {quoted(columns, 30)}."
    )


def _refuse_duplicates(keys: Cells, table: Table, reading: Reading) -> None:
    if (repeated := np.bincount(keys.codes[keys.filled]) > 1).any():
        first, second = np.flatnonzero(keys.codes == repeated.argmax())[:2]
        raise ProcinvError(
            f"{reading.source} has duplicate keys: '{keys.text(first)}' is on {table.where(first)} "
            f"and on {table.where(second)}. A case table has one row for each case: remove the "
            "repeats, or name another column with --case-key."
        )


def _report_unmatched(ids: Texts, unmatched: Texts, spare: Texts, reading: Reading) -> None:
    """Of cases without a row, and of the `spare` keys without a case."""
    if len(spare) and reading.like is None:
        keys = counted(len(spare), "unmatched key")
        reading.warn(f"No case in the log for {keys} of {reading.source}: {quoted(spare, 3)}.")
    if not len(unmatched):
        return
    message = (
        f"{len(unmatched):,} of {counted(len(ids), 'case')} are unmatched, with no row in "
        f"{reading.source}: {quoted(unmatched, 3)}."
    )
    for cause, reduced in _SLIPS.items():
        if count := among(reduced(unmatched), reduced(spare)).sum():
            message += f" {count:,} would match but for {cause}: export both with ids as text."
            break
    if len(unmatched) == len(ids):
        raise ProcinvError(f"{message} Check that --case-key names the column of case ids.")
    reading.warn(f"{message} Their attributes are missing.")
