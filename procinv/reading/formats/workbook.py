"""Excel and OpenDocument workbooks."""

import io
from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Any

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.wording import counted, quoted
from procinv.reading.files.opening import Opened
from procinv.reading.formats.xlsx_cells import column_letters, made_readable
from procinv.reading.headings import candidates, find
from procinv.reading.reading import Reading
from procinv.reading.table.layout import SAMPLE_ROWS, heading_of, recognised
from procinv.reading.table.parsed import Table, table_of
from procinv.reading.values.cells import Cells, text_of

_LAST_DAY = 2_958_465
"""9999-12-31, as a spreadsheet counts."""

Rows = list[list[Any]]
Sheets = dict[str, tuple[Rows, list[Any]]]
"""By name: the rows, and the first and last cell of each merged range."""


def read_workbook(file: Opened, reading: Reading) -> Table:
    sheets = _sheets(file.whole(), reading)
    name = _likeliest(sheets, reading) if len(sheets) > 1 else next(iter(sheets), "")
    rows, merged = sheets.get(name, ([], []))
    headings, first = heading_of(_as_texts(rows[:SAMPLE_ROWS]), reading)
    for (top, left), (bottom, _) in merged:  # a cell that is merged down holds for each row
        if first <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if row.count("") < len(row):
                    row[left] = rows[top][left]
    kept = _within_the_table(rows, headings, first, reading)
    columns = (
        (heading, _cells(heading, [rows[row][at] for row in kept], reading))
        for at, heading in enumerate(headings)
    )
    return table_of(columns, reading, lambda row: f"row {kept[row] + 1}")


def _sheets(data: bytes, reading: Reading) -> Sheets:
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
            sheet.name: (sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or [])
            for sheet in map(book.get_sheet_by_name, names)
        }
    except (ProcinvError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        raise ProcinvError(
            f"{reading.source} is a damaged or password-protected workbook ({error}). "
            "Save it again without a password, or as CSV."
        ) from None


def _within_the_table(rows: Rows, headings: list[str], first: int, reading: Reading) -> list[int]:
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
        reading.warn(f"Skipped what lies outside the table, at {quoted(stray)}.")
    return kept


def _cells(heading: str, values: list[Any], reading: Reading) -> Cells:
    kinds = Counter(type(value) for value in values if value != "")
    dated = 2 * (kinds[date] + kinds[datetime]) >= kinds.total()

    def is_beyond(value: Any) -> bool:
        """A date past the year 9999 comes as a number, and one before 1900 as midnight."""
        days = value.days if isinstance(value, timedelta) else value
        return abs(days) > _LAST_DAY if isinstance(days, float | int) else dated and days == time()

    if (dated or kinds[timedelta]) and (count := sum(map(is_beyond, values))):
        cells = counted(count, "cell")
        reading.warn(f"'{heading}': {cells} beyond any date or duration, read as missing.")
        values = [None if is_beyond(value) else value for value in values]
    long = kinds[timedelta] and any(isinstance(value, timedelta) and value.days for value in values)
    if long or (kinds[timedelta] and not candidates("timestamp", [heading])):  # no time of day
        values = list(map(_seconds, values))
    return Cells.of_values(values)


def _seconds(value: Any) -> Any:
    if isinstance(value, time):
        value = datetime.combine(date.min, value) - datetime.min
    return value.total_seconds() if isinstance(value, timedelta) else value


def _named(names: list[str], reading: Reading) -> list[str]:
    wanted = reading.chosen("sheet")
    found = find(wanted, names)[:1]
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        found = [names[int(wanted) - 1]]
    if not found and reading.given("sheet"):
        raise unknown_name("sheet", wanted, names)
    return found


def _as_texts(rows: Rows) -> list[list[str]]:
    return [[text_of(value) or "" for value in row] for row in rows]


def _likeliest(sheets: Sheets, reading: Reading) -> str:
    """The sheet whose heading is best recognised; of several with none, the longest."""
    scores = {
        name: max((recognised(row, reading) for row in _as_texts(rows[:20])), default=-1)
        for name, (rows, _) in sheets.items()
    }
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 1:
        raise ProcinvError(
            f"{reading.source} has several sheets that could hold the data: {quoted(best, 30)}. "
            "Name one with --sheet."
        )
    name = max(best, key=lambda title: len(sheets[title][0]))
    reading.guess(sheet=name)
    reading.note(f"Sheet: '{name}' (--sheet).")
    return name
