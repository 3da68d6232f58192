"""Finds in an xlsx file's own XML the cells that would stop calamine, which reads the rest."""

import io
import re
import zipfile
from functools import reduce
from xml.etree import ElementTree

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_HUGE_VALUE = rb"v>-?(?:\d{10,}[.\d]*|[.\d]+[eE]\+?\d+)<"
_STYLED_HUGE_CELL = re.compile(
    rb'(<(?:\w+:)?c\s[^>]*?)\bs="\d+"'
    rb"([^>]*>(?:<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?)?<(?:\w+:)?%s)" % _HUGE_VALUE
)
_LARGEST_SPARSE_AREA = 6_000_000
_LEAST_FILLED = 0.02


def made_readable(data: bytes, sheets: list[str], source: str) -> bytes:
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


def column_letters(index: int) -> str:
    before, letter = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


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
