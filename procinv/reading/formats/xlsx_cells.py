"""Finds in an xlsx file's own XML the cells that would stop calamine, which reads the rest."""

import io
import re
import zipfile
from functools import reduce
from xml.etree import ElementTree

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>(?!</)')
_HUGE_NUMBER = rb"-?(?:\d{10,}[.\d]*|[.\d]+[eE]\+?\d+)"
_HUGE_VALUE = re.compile(rb"v>%s<" % _HUGE_NUMBER)
_HUGE_CELL = re.compile(
    rb'(?P<before><(?:\w+:)?c\s[^>]*?\bs="(?P<style>\d+)"[^>]*>'
    rb"(?:<(?:\w+:)?f\b[^<]*(?:</(?:\w+:)?f>)?)?<(?:\w+:)?v>)(?P<value>%s)(?=<)" % _HUGE_NUMBER
)
_BUILT_IN_FORMATS = {str(number): "d" for number in (*range(14, 23), 45, 47)} | {"46": "[h]"}
_DURATION = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_DATE = re.compile(r'(?:"[^"]*"|\[[^]]*\]|[\\_].|[^dmyhs])*+[dmyhs]', re.IGNORECASE)
_LARGEST_SPARSE_AREA = 6_000_000
_LEAST_FILLED = 0.02

OUT_OF_RANGE = 900_000_000
"""Days. It stands in for a value that calamine cannot convert, and is far past the year 9999."""


def made_readable(data: bytes, sheets: list[str], source: str) -> bytes:
    """The workbook with `OUT_OF_RANGE` for such values. Other formats pass as they are."""
    if not data.startswith(b"PK"):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return data
        replaced = {}
        for sheet in sheets:
            part = _part_of(sheet, archive)
            content = archive.read(part)
            _check_extent(content, sheet, source)
            if (
                _HUGE_VALUE.search(content)
                and (marked := _with_huge_values_marked(content, archive)) != content
            ):
                replaced[part] = marked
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
    own = {
        value for entry in sheets if entry.get("name") == sheet for value in entry.attrib.values()
    }
    target = (
        next(link.attrib["Target"] for link in links if link.get("Id") in own).lower().lstrip("./")
    )
    return next(name for name in archive.namelist() if name.lower().endswith(target))


def _check_extent(content: bytes, sheet: str, source: str) -> None:
    """A sheet is loaded as a full rectangle, so one far cell could take all memory."""
    last_rows = {cell[1]: cell[2] for cell in _FILLED_CELL.finditer(content)}
    places = [
        (_column(letters), int(row), (letters + row).decode()) for letters, row in last_rows.items()
    ]
    if not places:
        return
    widest, lowest = max(places), max(places, key=lambda place: place[1])
    limits.check_attribute_count(f"{source}, with a cell at {widest[2]},", widest[0])
    area = widest[0] * lowest[1]
    if area > _LARGEST_SPARSE_AREA and content.count(b"c>") < _LEAST_FILLED * area:
        corners = " and ".join(dict.fromkeys([widest[2], lowest[2]]))
        raise ProcinvError(
            f"The sheet '{sheet}' of {source} is nearly empty, yet has a cell as far out as "
            f"{corners}. Delete what lies outside the table, or save the table as CSV."
        )


def _column(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("@"), letters, 0)


def _with_huge_values_marked(content: bytes, archive: zipfile.ZipFile) -> bytes:
    """Calamine fails on a huge duration and on a hugely negative date."""
    if "xl/styles.xml" not in archive.namelist():
        return content
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {
        style.get("numFmtId"): style.get("formatCode", "")
        for style in styles.iterfind("*/{*}numFmt")
    }
    codes = {
        b"%d" % at: (_BUILT_IN_FORMATS | own).get(style.get("numFmtId"), "")
        for at, style in enumerate(styles.iterfind("{*}cellXfs/*"))
    }

    def marked(cell: re.Match[bytes]) -> bytes:
        code, days = codes.get(cell["style"], ""), float(cell["value"])
        fails = abs(days) > OUT_OF_RANGE and (
            _DURATION.search(code) or (days < 0 and _DATE.match(code))
        )
        return cell["before"] + b"%d" % OUT_OF_RANGE if fails else cell[0]

    return _HUGE_CELL.sub(marked, content)
