"""Layouts, dialects, headings and formats of tables."""

import bz2
import datetime
import gzip
import lzma
import re
import zipfile

import openpyxl
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.source import read_event_log
from written_files import content, described, log_from, traces, written

HEADING = "case,activity,timestamp,amount\n"
ROWS = "1,Prüfen,2024-03-14 09:00,5\n1,Pay,2024-03-15 09:00,5\n2,Prüfen,2024-03-16 09:00,7.5\n"
PLAIN = HEADING + ROWS

SAME_LOG = {
    "old Mac line ends": PLAIN.replace("\n", "\r"),
    "pipes": PLAIN.replace(",", "|"),
    "spaces after commas": PLAIN.replace(",", ", ").replace("Pay", '"Pay"'),
    "spaces around quotes": PLAIN.replace(",Pay,", ', "Pay" ,'),
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "trailing separators on rows only": HEADING + ROWS.replace("\n", ",\n"),
    "empty first column": re.sub("(?m)^(?=.)", ",", PLAIN),
    "titles": "Orders\nExported:,today\n\n" + PLAIN,
    "group names above the heading": "Who,What,When,\n" + PLAIN,
    "units": HEADING + ",,,EUR\n" + ROWS,
    "a rule below the heading": HEADING + "----,--------,---------,------\n" + ROWS,
    "totals": PLAIN + "Total,,,17.5\n",
    "a remark at the end": PLAIN + "\n(3 rows affected)",
    "two exports end to end": PLAIN.replace("\n2,", "\n" + HEADING + "2,"),
    "R's row names": HEADING
    + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS.splitlines(), 1)),
    "protected ids": PLAIN.replace("\n1,", '\n="1",'),
    "accents apart from their letters": PLAIN.replace("ü", "u\u0308", 1),
    "padding of zero bytes": PLAIN.replace("Pay", "Pay\0\0"),
    "UTF-16 without a mark": PLAIN.encode("utf-16-le"),
    "UTF-32": PLAIN.encode("utf-32"),
    "cp1252": PLAIN.encode("cp1252"),
    "gzip": gzip.compress(PLAIN.encode(), mtime=0),
    "bzip2": bz2.compress(PLAIN.encode()),
    "bzip2 at its fastest": bz2.compress(PLAIN.encode(), 1),
    "xz": lzma.compress(PLAIN.encode()),
}


@pytest.mark.parametrize("name", SAME_LOG)
def test_layout_makes_no_difference(tmp_path, name):
    assert content(log_from(tmp_path, SAME_LOG[name])) == content(log_from(tmp_path, PLAIN))


@pytest.mark.parametrize(
    "heading",
    [
        "CASE_ID,ACTIVITY,TIME_STAMP",
        "CaseId,ActivityName,EventTime",
        " Case  ID ,Task,End Timestamp",
        "case,event,completeTime",
        "Fall-ID,Aktivität,Zeitstempel",
        "order_id,event_type,created",
    ],
)
def test_headings_are_recognised(tmp_path, heading):
    log = log_from(tmp_path, f"{heading}\n1,B,2024-03-02\n1,A,2024-03-01\n")
    assert traces(log) == {"1": ["A", "B"]}
    assert not log.attributes


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("case_id,trace_id,activity\n1,2,A\n", {}, "'case_id' and 'trace_id'.*--case"),
        ("case,activity,a,b\n1,A,2024-01-01,2024-01-02\n", {}, "'a' and 'b'.*--timestamp"),
        (PLAIN, {"case": "kase"}, "Did you mean 'case'"),
        (ROWS, {}, "--columns"),
        (ROWS, {"columns": "case,activity"}, "2 names.*4 columns"),
        ("Dear all\nthe log follows\n", {}, "not an event log"),
        (b"\x89PNG\x00\x00\x00\r\n", {}, "not an event log"),
        ("%PDF-1.7", {}, "not an event log.*PDF"),
        pytest.param(PLAIN + "3," + "x" * 1_000_001, {}, "longer than the limit", id="long"),
        pytest.param("a," * 2_001, {}, "more attributes than the limit", id="wide"),
        ("", {}, "no events"),
        (PLAIN + "3,Pay, then file,2024-03-17 09:00,1\n", {}, "line 5, has 5 fields"),
        (PLAIN + '3,Pay,2024-03-17 09:00,"1\n4,Pay,2024-03-17 09:00,1\n', {}, "quote.*line 5"),
        (PLAIN + '3,"Pay,2024-03-17,1\n4,"Pay",2024-03-17,1\n', {}, "quote.*line 5"),
        (PLAIN + "3,Pay,2024-03-1", {}, "truncated.*line 5"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], {}, "truncated"),
        (HEADING + '1,"two\nlines",2024-03-14,1\n\n,B,2024-03-14,1\n', {}, "line 5.*blank case id"),
        (HEADING + "\n1,,2024-03-14,1\n", {}, "line 3.*blank activity"),
        (PLAIN, {"encoding": "ascii"}, "--encoding"),
        (PLAIN, {"encoding": "zip"}, "Unknown encoding"),
        (PLAIN, {"separator": "||"}, "one character"),
        (PLAIN, {"timezone": "Mars/Base"}, "Unknown time zone"),
    ],
)
def test_refusal_names_the_cause(tmp_path, table, options, message):
    with pytest.raises(ProcinvError, match=message):
        log_from(tmp_path, table, **options)


def test_options_name_what_cannot_be_guessed(tmp_path):
    table = "1~10~受付~x\n1~20~受付~y\n1~10~承認~x\n".encode("shift_jis")
    options = {"columns": "order,item,step,kind", "case": "Order,Item", "activity": "step,kind"}
    log = log_from(tmp_path, table, encoding="shift_jis", separator="~", **options)
    assert traces(log) == {"1+10": ["受付+x", "承認+x"], "1+20": ["受付+y"]}


def test_rows_may_omit_their_empty_end(tmp_path):
    log = log_from(tmp_path, "case,activity,note\n1,A\n1,B,late\n2,A\n2,B")
    assert traces(log, "attributes") == {"1": {"note": "late"}, "2": {}}


def test_a_last_record_is_no_footer(tmp_path):
    assert log_from(tmp_path, PLAIN + "Total,Pay,2024-03-17,\n").event_count == 4


@pytest.mark.parametrize("last", ["Count", "Generated invoice"])
def test_a_last_activity_that_sounds_like_a_footer_stays(tmp_path, last):
    log = log_from(tmp_path, f"activity,case,clerk\nReceive,1,ann\n{last},1,\n")
    assert traces(log) == {"1": ["Receive", last]}


def test_a_quote_within_a_value_stays(tmp_path):
    log = log_from(tmp_path, 'case,activity\n1,Cut 5" pipe\n1,"Weld, grind"\n2,Cut 3" pipe\n')
    assert traces(log) == {"1": ['Cut 5" pipe', "Weld, grind"], "2": ['Cut 3" pipe']}


def test_repeated_headings_are_numbered(tmp_path):
    log = log_from(tmp_path, "case,activity,cost,cost,\nc,A,1,2,x\n")
    assert traces(log, "attributes") == {"c": {"cost": 1, "cost (2)": 2, "column 5": "x"}}


def test_a_zip_with_two_tables_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.csv", "x")
        archive.writestr("a.csv", PLAIN)
    assert read_event_log(tmp_path / "logs.zip").event_count == 3
    with zipfile.ZipFile(tmp_path / "logs.zip", "a") as archive:
        archive.writestr("b.csv", PLAIN)
    with pytest.raises(ProcinvError, match=r"'a\.csv' and 'b\.csv'"):
        read_event_log(tmp_path / "logs.zip")


def test_what_is_no_file_is_refused(tmp_path):
    for source, message in ((tmp_path / "x", "does not exist"), (tmp_path, "folder"), ([], "list")):
        with pytest.raises(ProcinvError, match=message):
            read_event_log(source)


def test_frames_and_parquet_equal_the_csv(tmp_path):
    path = written(tmp_path, PLAIN)
    frame = pd.read_csv(path, parse_dates=["timestamp"]).astype({"activity": "category"})
    frame["timestamp"] = frame["timestamp"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    before = frame.copy()
    frame.to_parquet(tmp_path / "log.parquet")
    for source in (frame, frame.astype(object), frame.set_index("case"), tmp_path / "log.parquet"):
        assert content(read_event_log(source)) == content(read_event_log(path))
    pd.testing.assert_frame_equal(frame, before)


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame(
        {
            "case": [1.0, 2.0],
            "activity": ["A", "B"],
            "paid": pd.array([True, None], "boolean"),
            "rate": [1.234, float("nan")],
            "wait": pd.to_timedelta([90, 30], "s"),
            "mixed": [1, "two"],
        }
    )
    log = read_event_log(frame)
    assert traces(log, "attributes") == {
        "1": {"paid": True, "rate": 1.234, "wait": 90, "mixed": "1"},
        "2": {"wait": 30, "mixed": "two"},
    }
    assert not log.warnings


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_sheet_with_the_log_is_found(tmp_path):
    day, clock = datetime.date(2024, 3, 4), datetime.time
    rows = [
        [],
        ["Case", "Activity", "Date", "Time"],
        [1, "B", day, clock(10)],
        [1, "A", day, clock(9)],
    ]
    path = workbook(tmp_path / "log.xlsx", About=[["Exported by", "us"]], Events=rows, Empty=[])
    log = read_event_log(path)
    assert traces(log, "timestamps") == {"1": ["2024-03-04T09:00:00Z", "2024-03-04T10:00:00Z"]}
    assert not described(log)


def test_doubt_between_sheets_is_settled_by_the_user(tmp_path):
    sheets = {name: [["case", "activity"], [1, name]] for name in ("March", "April")}
    path = workbook(tmp_path / "log.xlsx", **sheets)
    with pytest.raises(ProcinvError, match=r"'March' and 'April'.*--sheet"):
        read_event_log(path)
    for sheet in ("April", "2"):
        assert traces(read_event_log(path, ReadOptions(sheet=sheet))) == {"1": ["April"]}
    with pytest.raises(ProcinvError, match="Unknown sheet 'May'"):
        read_event_log(path, ReadOptions(sheet="May"))


def test_a_cell_past_the_last_allowed_column_is_refused(tmp_path):
    path = workbook(tmp_path / "log.xlsx", Events=[["case", "activity"], {"XFD": "stray"}])
    with pytest.raises(ProcinvError, match="XFD2, has more attributes than the limit"):
        read_event_log(path)


EVENTS = "_CASE_KEY,ACTIVITY_EN\n001,A\n001,B\n002,A\n003,A\n"


def with_cases(folder, table, **options):
    return log_from(folder, EVENTS, case_table=str(written(folder, table, "cases.csv")), **options)


@pytest.mark.parametrize(
    ("key", "options"), [("_CASE_KEY", {}), ("EBELN", {}), ("k", {"case_key": "k"})]
)
def test_a_case_table_is_joined(tmp_path, key, options):
    log = with_cases(tmp_path, f"value;{key}\n2,5;002\n1,5;001\n3,5;003\n", **options)
    assert list(log.case_values["value"]) == [1.5, 2.5, 3.5]
    assert not log.warnings


def test_unmatched_keys_are_counted_and_explained(tmp_path):
    log = with_cases(tmp_path, "_CASE_KEY,plant\n001,N\n2,S\n9,W\n")
    assert traces(log, "attributes") == {"001": {"plant": "N"}, "002": {}, "003": {}}
    assert "2 unmatched keys" in log.warnings[0]
    assert re.search("2 of 3 cases.*1 would match but for leading zeros", log.warnings[1])
    with pytest.raises(ProcinvError, match=r"3 of 3 cases.*leading zeros"):
        with_cases(tmp_path, "_CASE_KEY,plant\n1,N\n2,S\n")


def test_duplicate_keys_are_refused(tmp_path):
    with pytest.raises(ProcinvError, match="duplicate keys: '001' is on line 2 and on line 4"):
        with_cases(tmp_path, "_CASE_KEY,plant\n001,N\n002,S\n001,W\n")
