"""Case attributes from a second table, as Celonis and SAP export them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError
from procinv.core.log import Ints
from procinv.core.names import unprefixed
from procinv.core.options.reading import ReadOptions
from procinv.core.sources import file_of
from procinv.core.wording import counted, quoted
from procinv.reading.formats.sources import read_table
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.layout import without_footer
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import named
from procinv.reading.values.cells import Cells, Texts, flags, joined


def case_table_columns(
    ids: Texts, case: list[str], headings: Iterable[str], reading: Reading
) -> dict[str, Cells]:
    """The table's columns with a row for each of `ids`, which the log has in the columns `case`."""
    if (table := read_case_table(ids, case, reading)) is None:
        return {}
    columns = table.columns_for(ids, reading)
    if reading.like and not reading.given("case_table"):
        # What the log says itself is newer than a remembered table.
        known = {item.name for item in reading.like.attributes}
        for name in (unprefixed(heading)[1] for heading in headings):
            if f"event:{name}" not in known:
                columns.pop(name, None)
    return columns


@dataclass(frozen=True, eq=False)
class CaseTable:
    source: str
    keys: Cells
    columns: dict[str, Cells]

    def columns_for(self, ids: Texts, reading: Reading) -> dict[str, Cells]:
        """With a row for each of these cases, blank where the table has none."""
        keys = self.keys
        row_of_key = np.full(len(keys.texts) + 1, -1)
        row_of_key[keys.codes[keys.filled]] = np.flatnonzero(keys.filled)
        rows = row_of_key[pc.index_in(ids, keys.texts).fill_null(-1).to_numpy()]
        _report_unmatched(ids, rows, self, reading)
        matched = np.flatnonzero(rows >= 0)
        return {
            name: cells.take(rows[matched]).placed(matched, len(ids))
            for name, cells in self.columns.items()
        }


def read_case_table(ids: Texts, case: list[str], reading: Reading) -> CaseTable | None:
    """The table that was given; or that of before, if it is still there and has these cases."""
    given, name = reading.given("case_table"), reading.chosen("case_table")
    if name is None and reading.given("case_key"):
        raise ProcinvError("--case-key names a column of the case table. Give --case-table too.")
    if name is None:
        return None
    if (path := file_of(name)) is None:
        raise ProcinvError("--case-table takes a file, or a table in the log's own database.")
    database = reading.database if not path.exists() and path.name == name else None
    if not (given or database or path.is_file()):
        return None
    # The log's sheet, separator and headings say nothing about this file.
    options, like = _for_any_file(reading.options), reading.like
    if like is not None:
        like = replace(like, options=_for_any_file(like.options))
    if database:
        options = replace(options, table=name)
    own = Reading(path.name, options, like, reading.progress, warnings=reading.warnings)
    table = read_table(database or path, own)
    key = _key_columns(table, ids, case, own)
    if len(table.columns) > 2 and not _is_id(table, key, ids):
        table = without_footer(table, own)
    keys = joined([table.columns[heading] for heading in key], "+")
    _refuse_duplicates(keys, table, own)
    if not (given or flags(pc.is_in(ids, keys.texts)).any()):
        return None
    reading.guess(case_key=",".join(key))
    reading.notes.append(f"Case attributes come from {own.source}, by its key {quoted(key)}.")
    columns = {heading: cells for heading, cells in table.columns.items() if heading not in key}
    return CaseTable(own.source, keys, columns)


def _for_any_file(options: ReadOptions) -> ReadOptions:
    return replace(options, sheet=None, separator=None, columns=None, query=None, table=None)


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


def _report_unmatched(ids: Texts, rows: Ints, table: CaseTable, reading: Reading) -> None:
    keys, unmatched = table.keys, ids.filter(rows < 0)
    spare = keys.texts.filter(~flags(pc.is_in(keys.texts, ids)))
    if len(spare) and reading.like is None:
        reading.warnings.append(
            f"No case in the log for {counted(len(spare), 'unmatched key')} of {table.source}: "
            f"{quoted(spare, 3)}."
        )
    if not len(unmatched):
        return
    message = (
        f"{len(unmatched):,} of {counted(len(ids), 'case')} are unmatched, with no row in "
        f"{table.source}: {quoted(unmatched, 3)}.{_explanation(unmatched, spare)}"
    )
    if len(unmatched) == len(ids):
        raise ProcinvError(f"{message} Check that --case-key names the column of case ids.")
    reading.warnings.append(f"{message} Their attributes are missing.")


def _explanation(unmatched: Texts, spare: Texts) -> str:
    causes = {
        "leading zeros, which a spreadsheet drops": lambda texts: pc.utf8_ltrim(texts, "0"),
        "a trailing .0": lambda texts: pc.replace_substring_regex(texts, r"\.0$", ""),
        "upper and lower case": pc.utf8_lower,
    }
    for cause, reduced in causes.items():
        if count := int(flags(pc.is_in(reduced(unmatched), reduced(spare))).sum()):
            return f" {count:,} would match but for {cause}: export both files with ids as text."
    return ""
