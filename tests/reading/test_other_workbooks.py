"""Workbooks in Excel's old format and in OpenDocument's."""

import io
import zipfile
from pathlib import Path

import pytest

from procinv.core.errors import ProcinvError
from written_files import content, log_from

CSV = """Case,Activity,Timestamp,amount,urgent
1,Pay,2024-03-04T10:30:15,1234.5,true
1,Prüfen,2024-03-04T09:00:00,1234.5,true
007,Prüfen,2024-03-05T00:00:00,20,false
"""
XLS = Path(__file__).with_name("log.xls").read_bytes()
"""The same rows as typed cells, written by xlwt, after a sheet that holds no log."""


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def ods_cell(text, kind):
    key = {"float": "value", "string": "string-value"}.get(kind, f"{kind}-value")
    return f'<table:table-cell office:value-type="{kind}" office:{key}="{text}"/>'


def ods():
    kinds = ("string", "string", "date", "float", "boolean")
    rows = "".join(
        "<table:table-row>"
        + "".join(map(ods_cell, line.split(","), kinds if number else ["string"] * 5))
        + "</table:table-row>"
        for number, line in enumerate(CSV.splitlines())
    )
    # LibreOffice fills a formatted sheet to its very end.
    rows += (
        '<table:table-row table:number-rows-repeated="1048572">'
        '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
    )
    space = "urn:oasis:names:tc:opendocument:xmlns"
    document = (
        f'<office:document-content xmlns:office="{space}:office:1.0" '
        f'xmlns:table="{space}:table:1.0"><office:body><office:spreadsheet>'
        f'<table:table table:name="Events">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{space}:manifest:1.0"/>',
            "content.xml": document,
        }
    )


BOOKS = {"log.xls": XLS, "log.ods": ods()}


@pytest.mark.parametrize("name", BOOKS)
def test_a_workbook_equals_the_csv_also_beside_a_readme(tmp_path, name):
    expected = content(log_from(tmp_path, CSV))
    assert content(log_from(tmp_path, BOOKS[name], name)) == expected
    archive = zipped({name: BOOKS[name], "readme.txt": "Exported on Monday"})
    assert content(log_from(tmp_path, archive, "log.zip")) == expected


@pytest.mark.parametrize("name", BOOKS)
def test_a_truncated_workbook_is_refused(tmp_path, name):
    with pytest.raises(ProcinvError, match="damaged"):
        log_from(tmp_path, BOOKS[name][:-600], name)
