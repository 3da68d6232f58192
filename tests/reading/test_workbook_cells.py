"""Cells of a workbook that are merged, out of range or astray."""

from datetime import date, time, timedelta

import openpyxl
import pytest

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.source import read_event_log
from written_files import described, traces

DAY = date(2024, 3, 14)


def book(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def read(folder, sheet, /, **options):
    sheet.parent.save(folder / "log.xlsx")
    return read_event_log(folder / "log.xlsx", ReadOptions(**options))


def test_a_merged_cell_holds_for_its_rows(tmp_path):
    rows = [[1, "A", DAY], [None, "B"], [], [None, "C", date(2024, 3, 15)], [2, "A", DAY]]
    sheet = book(["Orders"], ["case", "activity", "date"], *rows)
    for cells in ("A1:C1", "A3:A6", "C3:C4"):
        sheet.merge_cells(cells)
    log = read(tmp_path, sheet)
    assert traces(log) == {"1": ["A", "B", "C"], "2": ["A"]}
    assert [item[:10] for item in traces(log, "timestamps")["1"]] == ["2024-03-14"] * 2 + [
        "2024-03-15"
    ]


def test_durations_are_seconds(tmp_path):
    waits = [timedelta(hours=30), timedelta(minutes=-5), time(0, 1)]
    log = read(tmp_path, book(["case", "activity", "waited"], *one_case_each(waits)))
    assert list(log.case_values["waited"]) == [108_000, -300, 60]


def one_case_each(values):
    return [[case, "A", value] for case, value in enumerate(values, 1)]


def test_a_time_of_day_in_the_format_of_a_duration_is_a_time(tmp_path):
    rows = [[1, "B", DAY, timedelta(hours=14)], [1, "A", DAY, timedelta(hours=9)]]
    log = read(tmp_path, book(["case", "activity", "Date", "Time"], *rows))
    assert traces(log, "timestamps") == {"1": ["2024-03-14T09:00:00Z", "2024-03-14T14:00:00Z"]}


@pytest.mark.parametrize(
    ("sound", "beyond"),
    [(DAY, item) for item in (4500012345678, 1e300, -5, -1e12)]
    + [(timedelta(hours=30), item) for item in (4500012345678, 1e300, 1e8, -1e12)],
)
def test_a_cell_out_of_range_is_missing(tmp_path, sound, beyond):
    sheet = book(
        ["case", "activity", "due", "timestamp"],
        *([item, "A", sound, "2024-01-01 09:00"] for item in "123"),
    )
    sheet["C3"].value = beyond
    log = read(tmp_path, sheet)
    assert list(log.case_values["due"].isna()) == [False, True, False]
    assert "1 cell beyond" in log.warnings[0]


def test_large_numbers_in_other_formats_stay(tmp_path):
    sheet = book(["case", "activity", "balance"], *one_case_each([-1e12, 2.5]))
    sheet["C2"].number_format = '#,##0" days";[Red]-#,##0'
    assert list(read(tmp_path, sheet).case_values["balance"]) == [-1e12, 2.5]


def test_a_stray_cell_is_skipped_by_name(tmp_path):
    sheet = book(["case", "activity"], [1, "A"], [1, "B"])
    sheet["AB90"] = "x"
    log = read(tmp_path, sheet)
    assert (traces(log), described(log)) == ({"1": ["A", "B"]}, {})
    assert "'AB90'" in log.warnings[0]


@pytest.mark.parametrize("cells", [["AZ1048576"], ["ZZ3", "A500000"]])
def test_a_cell_far_out_is_refused_by_name_unless_on_another_sheet(tmp_path, cells):
    sheet = book(["case", "activity"], [1, "A"])
    other = sheet.parent.create_sheet("Far")
    for cell in cells:
        other[cell] = "x"
    with pytest.raises(ProcinvError, match=f"'Far'.*{' and '.join(cells)}"):
        read(tmp_path, sheet)
    assert read(tmp_path, sheet, sheet="1").event_count == 1
