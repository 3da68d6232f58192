"""Excel and OpenDocument workbooks."""

import io
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.wording import counted, quoted
from procinv.reading.files.opening import Opened
from procinv.reading.formats.xlsx_cells import OUT_OF_RANGE, column_letters, made_readable
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.layout import SAMPLE_ROWS, heading_of, recognised
from procinv.reading.table.parsed import Table, table_of
from procinv.reading.values.cells import Cells, text_of

_LAST_DAY = 2_958_465
"""9999-12-31, as a spreadsheet counts."""


@dataclass(frozen=True)
class _Sheet:
    rows: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    """The first and the last cell of each range, as a row and a column."""


def read_workbook(file: Opened, reading: Reading) -> Table:
    sheets = _sheets(file.whole(), reading)
    name = _likeliest(sheets, reading) if len(sheets) > 1 else next(iter(sheets), "")
    sheet = sheets.get(name, _Sheet([], []))
    headings, first = heading_of(_sample(sheet), reading)
    _fill_merged(sheet, first)
    kept = _within_the_table(sheet.rows, headings, first, reading)
    columns = [
        _cells(heading, [sheet.rows[row][at] for row in kept], reading)
        for at, heading in enumerate(headings)
    ]
    return table_of(headings, columns, lambda row: f"row {kept[row] + 1}", reading)


def _sheets(data: bytes, reading: Reading) -> dict[str, _Sheet]:
    """The one that the user named, or else all that are visible."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        visible = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
        names = _named([sheet.name for sheet in listed], reading) or visible
        if (readable := made_readable(data, names, reading.source)) is not data:
            book = CalamineWorkbook.from_filelike(io.BytesIO(readable))
        return {
            sheet.name: _Sheet(
                sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or []
            )
            for sheet in map(book.get_sheet_by_name, names)
        }
    except (ProcinvError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        raise ProcinvError(
            f"{reading.source} is a damaged or password-protected workbook ({error}). "
            "Save it again without a password, or as CSV."
        ) from None


def _fill_merged(sheet: _Sheet, first: int) -> None:
    """A cell that is merged down over several rows holds for each of them."""
    for (top, left), (bottom, _) in sheet.merged:
        if first <= top < len(sheet.rows) and left < len(sheet.rows[top]):
            for row in sheet.rows[top + 1 : bottom + 1]:
                if any(value != "" for value in row):
                    row[left] = sheet.rows[top][left]


def _within_the_table(
    rows: list[list[Any]], headings: list[str], first: int, reading: Reading
) -> list[int]:
    """The indices of the rows that have a value under some heading."""
    width = max(at + 1 for at, heading in enumerate(headings) if heading)
    kept, stray = [], []
    for at in range(first, len(rows)):
        if rows[at][:width].count("") < width:
            kept.append(at)
        elif rows[at].count("") < len(rows[at]):
            column = next(index for index, value in enumerate(rows[at]) if value != "")
            stray.append(f"{column_letters(column)}{at + 1}")
    if stray:
        reading.warnings.append(f"Skipped what lies outside the table, at {quoted(stray)}.")
    return kept


def _cells(heading: str, values: list[Any], reading: Reading) -> Cells:
    kinds = set(map(type, values))
    if kinds & {date, datetime, timedelta} and (beyond := _out_of_range(values)):
        reading.warnings.append(
            f"'{heading}': {counted(len(beyond), 'cell')} beyond any date or duration, read as "
            "missing."
        )
        values = [None if at in beyond else value for at, value in enumerate(values)]
    if timedelta in kinds and not _is_time_of_day(heading, values):
        values = list(map(_seconds, values))
    return Cells.of_values(values)


def _out_of_range(values: list[Any]) -> set[int]:
    """Calamine hands on a date past the year 9999 as a number, and one before 1900 as midnight."""
    dated = 2 * sum(isinstance(value, date) for value in values) >= len(values) - values.count("")

    def is_beyond(value: Any) -> bool:
        if isinstance(value, timedelta):
            return abs(value.days) > _LAST_DAY
        if isinstance(value, float | int):
            return value == OUT_OF_RANGE or (dated and value > _LAST_DAY)
        return dated and value == time()

    return {at for at, value in enumerate(values) if is_beyond(value)}


def _is_time_of_day(heading: str, values: list[Any]) -> bool:
    within_a_day = all(value.days == 0 for value in values if isinstance(value, timedelta))
    return within_a_day and bool(candidates("timestamp", [heading]))


def _seconds(value: Any) -> Any:
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    return value.total_seconds() if isinstance(value, timedelta) else value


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


def _sample(sheet: _Sheet) -> list[list[str]]:
    return [[text_of(value) or "" for value in row] for row in sheet.rows[:SAMPLE_ROWS]]


def _likeliest(sheets: dict[str, _Sheet], reading: Reading) -> str:
    """The sheet whose heading is best recognised; of several with none, the longest."""
    scores = {
        name: max((recognised(row, reading) for row in _sample(sheet)[:20]), default=-1)
        for name, sheet in sheets.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 1:
        raise ProcinvError(
            f"{reading.source} has several sheets that could hold the data: {quoted(best, 30)}. "
            "Name one with --sheet."
        )
    name = max(best, key=lambda title: len(sheets[title].rows))
    reading.guess(sheet=name)
    reading.notes.append(f"Sheet: '{name}' (--sheet).")
    return name
