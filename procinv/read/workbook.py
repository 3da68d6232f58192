"""Excel and OpenDocument workbooks."""

import io
from typing import Any

from procinv.errors import ProcinvError, unknown_name
from procinv.read.cells import Cells, text_of
from procinv.read.grid import SAMPLE_ROWS, heading_of, recognised, table_of
from procinv.read.headings import find
from procinv.read.raw import Table
from procinv.read.reading import Reading, listed

Sheet = list[list[Any]]


def read_workbook(data: bytes, reading: Reading) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [it for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        visible = [it.name for it in sheets if it.visible == SheetVisibleEnum.Visible]
        names = _named([it.name for it in sheets], reading) or visible
        contents = {it: book.get_sheet_by_name(it).to_python(skip_empty_area=False) for it in names}
    except CalamineError as error:
        raise ProcinvError(
            f"{reading.source} is a damaged or password-protected workbook ({error}). "
            "Save it again without a password, or as CSV."
        ) from None
    rows = contents[_likeliest(contents, reading)] if len(contents) > 1 else contents.popitem()[1]
    headings, first = heading_of(_sample(rows), reading)
    columns = [Cells.of_values(row[at] for row in rows[first:]) for at in range(len(headings))]
    return table_of(headings, columns, lambda row: f"row {first + row + 1}", reading)


def _named(names: list[str], reading: Reading) -> list[str]:
    wanted = reading.chosen("sheet")
    if wanted is None:
        return []
    found = find(wanted, names)[:1]
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        found = [names[int(wanted) - 1]]
    if not found and reading.given("sheet"):
        raise unknown_name("sheet", wanted, names)
    return found


def _sample(rows: Sheet) -> list[list[str]]:
    return [[text_of(value) or "" for value in row] for row in rows[:SAMPLE_ROWS]]


def _likeliest(contents: dict[str, Sheet], reading: Reading) -> str:
    """The sheet whose heading is best recognised; of several with none, the longest."""
    scores = {
        name: max((recognised(row, reading) for row in _sample(rows)[:20]), default=-1)
        for name, rows in contents.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 1:
        raise ProcinvError(
            f"{reading.source} has several sheets that could hold the data: {listed(best, 30)}. "
            "Name one with --sheet."
        )
    name = max(best, key=lambda it: len(contents[it]))
    reading.guessed["sheet"] = name
    reading.notes.append(f"Sheet: '{name}' (--sheet).")
    return name
