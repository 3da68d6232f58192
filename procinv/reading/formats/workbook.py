"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections import Counter
from datetime import date, datetime, time, timedelta
from functools import reduce
from typing import Any
from xml.etree import ElementTree

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.wording import counted, quoted
from procinv.reading.files import limits
from procinv.reading.files.opening import Opened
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

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_HUGE_VALUE = rb"v>-?(?:\d{10,}[.\d]*|[.\d]+[eE]\+?\d+)<"
_STYLED_HUGE_CELL = re.compile(
    rb'(<(?:\w+:)?c\s[^>]*?)\bs="\d+"'
    rb"([^>]*>(?:<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?)?<(?:\w+:)?%s)" % _HUGE_VALUE
)
_LARGEST_SPARSE_AREA = 6_000_000
_LEAST_FILLED = 0.02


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
        if (readable := _made_readable(data, names, reading.source)) is not data:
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
            stray.append(f"{_column_letters(column)}{at + 1}")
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


def _made_readable(data: bytes, sheets: list[str], source: str) -> bytes:
    """Calamine fails on a huge date or duration, so huge numbers lose their cells' styles."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive is None or "xl/workbook.xml" not in archive.namelist():
        return data
    replaced = {}
    for sheet in sheets:
        content = archive.read(part := _part_of(sheet, archive))
        _check_extent(content, sheet, source)
        if re.search(_HUGE_VALUE, content):
            replaced[part] = _STYLED_HUGE_CELL.sub(rb"\1\2", content)
    if not replaced:
        return data
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, replaced.get(name) or archive.read(name))
    return buffer.getvalue()


def _column_letters(index: int) -> str:
    before, letter = divmod(index, 26)
    return (_column_letters(before - 1) if before else "") + chr(ord("A") + letter)


def _part_of(sheet: str, archive: zipfile.ZipFile) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {text for one in sheets if one.get("name") == sheet for text in one.attrib.values()}
    target = next(link.attrib["Target"] for link in links if link.get("Id") in ids).lower()
    return next(name for name in archive.namelist() if name.lower().endswith(target.lstrip("./")))


def _check_extent(content: bytes, sheet: str, source: str) -> None:
    """A sheet is loaded as a full rectangle, so one far cell could take all memory."""
    last_rows = {cell[1].decode(): int(cell[2]) for cell in _FILLED_CELL.finditer(content)}
    if not last_rows:
        return
    widest = max(last_rows, key=lambda letters: (len(letters), letters))
    lowest = max(last_rows, key=last_rows.__getitem__)
    corners = " and ".join(dict.fromkeys(f"{at}{last_rows[at]}" for at in (widest, lowest)))
    width = reduce(lambda number, letter: number * 26 + ord(letter) - ord("@"), widest, 0)
    limits.check_size(f"{source}, with a cell at {corners},", width)
    area = width * last_rows[lowest]
    if area > _LARGEST_SPARSE_AREA and content.count(b"c>") < _LEAST_FILLED * area:
        raise ProcinvError(
            f"The sheet '{sheet}' of {source} is nearly empty, yet has a cell as far out as "
            f"{corners}. Delete what lies outside the table, or save the table as CSV."
        )
