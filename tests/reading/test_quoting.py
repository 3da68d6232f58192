"""Quotes as real exports write them."""

import csv
import io

import pytest

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits
from written_files import content, log_from, traces

ROWS = [
    ["case", "activity", "note", "timestamp"],
    ["1", "Melden", 'zeigt "kein Signal", dann; nichts', "2024-03-18 09:00"],
    ["1", "Tauschen", "C:\\logs\\", "2024-03-19 09:00"],
    ["2", "Melden", 'Rohr 2"', "2024-03-20 09:00"],
]
separators = pytest.mark.parametrize("separator", [",", ";", "\t", "|"])


def table(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


def wrapped(line):
    return '"' + line.replace('"', '""') + '"'


@separators
@pytest.mark.parametrize("lines", [ROWS, [*ROWS, ["2", "X", 'a "b"\nc', "2024-03-21 09:00"]]])
@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL, csv.QUOTE_NONE])
def test_backslashes_escape_quotes(tmp_path, separator, lines, quoting):
    escaped = table(lines, separator, quoting=quoting, doublequote=False, escapechar="\\")
    assert content(log_from(tmp_path, escaped)) == content(log_from(tmp_path, table(lines)))


def test_a_path_that_ends_in_a_backslash_escapes_nothing(tmp_path):
    log = log_from(tmp_path, 'case,activity,path\n1,"A\nB","C:\\a\\"\n2,"C","D:\\"\n')
    assert traces(log, "attributes") == {"1": {"path": "C:\\a\\"}, "2": {"path": "D:\\"}}


@separators
@pytest.mark.parametrize("end", ["\n", "\r\n", ";;\r\n"])
def test_each_line_may_be_quoted_whole(tmp_path, separator, end):
    lines = "".join(wrapped(line) + end for line in table(ROWS, separator).splitlines())
    assert content(log_from(tmp_path, lines)) == content(log_from(tmp_path, table(ROWS)))


def test_only_lines_with_quotes_may_be_quoted_whole(tmp_path):
    lines = "".join(
        (wrapped(item) if '"' in item else item) + "\n" for item in table(ROWS).splitlines()
    )
    assert content(log_from(tmp_path, lines)) == content(log_from(tmp_path, table(ROWS)))


@pytest.mark.parametrize(("inner", "outer"), [(",", ";"), (";", ","), (",", "\t"), ("\t", ";")])
def test_empty_cells_after_each_line_are_no_columns(tmp_path, inner, outer):
    rows = [["case", "activity", "note"], [1, "A", ""], [1, "B", "x"]]
    padded = table(rows, inner).replace("\r\n", f"{outer * 3}\r\n")
    assert content(log_from(tmp_path, padded)) == content(log_from(tmp_path, table(rows)))


STRAY = """case,activity,note,timestamp
1,Report,"urgent,2024-06-17 09:00
1,Visit,none,2024-06-18 09:00
2,Report,pipe of 2",2024-06-20 09:00
"""


@separators
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_two_stray_quotes_swallow_no_event(tmp_path, separator, end):
    log = log_from(tmp_path, STRAY.replace(",", separator).replace("\n", end))
    assert traces(log) == {"1": ["Report", "Visit"], "2": ["Report"]}
    assert any("quote" in message.lower() for message in log.warnings + log.notes)


def test_among_real_quotes_a_pasted_row_stays_one_value_with_a_warning(tmp_path):
    log = log_from(tmp_path, STRAY + '2,"Fix, test",none,2024-06-21 09:00\n')
    assert traces(log) == {"1": ["Report"], "2": ["Fix, test"]}
    assert "quotes that open on line 2" in log.warnings[0]


def test_without_dates_lines_that_look_like_rows_get_a_warning(tmp_path):
    log = log_from(tmp_path, 'case,activity,note\n1,Report,"urgent\n1,Visit,none\n2,Report,2"\n')
    assert "line 2" in log.warnings[0]


def test_an_address_on_several_lines_stays_one_value(tmp_path):
    address = "Ms Lee\n5 High St, Leeds, Yorkshire, UK"
    log = log_from(
        tmp_path, table([["case", "activity", "timestamp", "to"], [1, "A", "2024-06-17", address]])
    )
    assert (traces(log, "attributes"), log.warnings) == ({"1": {"to": address}}, ())


@pytest.mark.parametrize("following", [1, 50_000])
@pytest.mark.parametrize(
    "line", ['2,"Pay,2024-06-18,x', '2,Pay,2024-06-18,"x', '"2,Pay,2024-06-18,x']
)
def test_a_quote_that_is_never_closed_names_its_line(tmp_path, line, following):
    row = "1,Check,2024-06-17,some note\n"
    with pytest.raises(ProcinvError, match="quote opened on line 3 is never closed"):
        log_from(tmp_path, f"case,activity,timestamp,note\n{row}{line}\n{row * following}")


def test_a_vast_heading_is_refused_before_it_is_searched(tmp_path, monkeypatch):
    monkeypatch.delattr("procinv.reading.formats.delimited._separator")
    with pytest.raises(ProcinvError, match=f"limit of {limits.ATTRIBUTES:,}"):
        log_from(tmp_path, "Orders\n" + "a;" * 200_000)


def test_a_first_column_may_hold_a_line_break(tmp_path):
    table = 'note,case,activity,time\n"two\nlines",1,A,2024-03-14\nplain,1,B,2024-03-15\n'
    log = log_from(tmp_path, table)
    assert (list(log.event_values["note"]), log.warnings) == (["two\nlines", "plain"], ())
