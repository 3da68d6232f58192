"""Both XES readers, on what pm4py alone would misread, and at the limits."""

import gzip

import pytest

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading import source
from procinv.reading.files import limits
from procinv.reading.formats import sources
from written_files import content, element, event, log_from, trace, traces, written, xes

both_readers = pytest.mark.parametrize("reader", ["pm4py", "stream"])
PLAIN = xes(trace("1", element("city", "Köln"), event("a > b"), event("B")), trace("2", event("B")))

SAME_LOG = {
    "comments": PLAIN.replace("<event>", "<!-- <event> ?> --><event><!--x-->"),
    "CDATA": PLAIN.replace("<event>", "<event><![CDATA[<trace> --> ]]> text />"),
    "instructions": PLAIN.replace("<event>", "<?note <event/> ?><event>"),
    "an unescaped >": PLAIN.replace("&gt;", ">"),
    "character references": PLAIN.replace("ö", "&#246;"),
    "single quotes": PLAIN.replace('"', "'"),
    "end tags": PLAIN.replace("/>", "></string >"),
    "values before keys": PLAIN.replace('key="city" value="Köln"', 'value="Köln"\nkey = "city"'),
    "a key twice": PLAIN.replace("<event>", "<event>" + element("concept:name", "first")),
    "a prefix": PLAIN.replace("<", "<x:")
    .replace("<x:/", "</x:")
    .replace("<x:log", '<x:log xmlns:x="x"'),
    "a doctype": '<!DOCTYPE log SYSTEM "absent.dtd" [<!ELEMENT log ANY>]>' + PLAIN,
    "blank lines first": '\n\n<?xml version="1.0"?>' + PLAIN,
    "a false claim of UTF-16": '<?xml version="1.0" encoding="utf-16"?>' + PLAIN,
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 without a mark": PLAIN.encode("utf-16-be"),
    "GB18030": ('<?xml version="1.0" encoding="GB18030"?>' + PLAIN).encode("gb18030"),
}


@both_readers
@pytest.mark.parametrize("name", SAME_LOG)
def test_spelling_makes_no_difference(tmp_path, name, reader):
    log = log_from(tmp_path, SAME_LOG[name], reader=reader)
    assert traces(log) == {"1": ["a > b", "B"], "2": ["B"]}
    assert traces(log, "attributes") == {"1": {"city": "Köln"}, "2": {}}


@pytest.mark.parametrize("name", ["comments", "CDATA", "instructions", "a doctype", "UTF-16"])
@pytest.mark.parametrize("size", [1, 7, 50])
def test_pieces_may_end_anywhere(tmp_path, monkeypatch, name, size):
    expected = content(log_from(tmp_path, PLAIN))
    monkeypatch.setattr("procinv.reading.files.opening.CHUNK", size)
    assert content(log_from(tmp_path, SAME_LOG[name])) == expected


@both_readers
def test_values_are_taken_as_written(tmp_path, reader):
    values = [element("item", "00010", "int"), element("ok", "1", "boolean")]
    values += [element("(case)_rate", "1.234", "float"), element("gap", "nan", "float")]
    step = event("A", element("time:timestamp", "2024-07-01T12:00:00", "date"))
    document = xes(trace("1", *values, step))
    log = log_from(tmp_path, document, reader=reader, timezone="Europe/Berlin")
    assert traces(log, "attributes") == {"1": {"item": "00010", "ok": True, "rate": 1.234}}
    assert traces(log, "timestamps") == {"1": ["2024-07-01T10:00:00Z"]}
    assert not log.warnings


@both_readers
def test_what_is_skipped_is_reported(tmp_path, reader):
    document = xes(
        event("loose"), trace("3", event("A")), "<trace/>", f"<trace>{event('B')}</trace>"
    )
    log = log_from(tmp_path, document, reader=reader)
    assert traces(log) == {"3": ["A"], "3 (unnamed)": ["B"]}
    assert "1 event outside" in log.warnings[0]
    assert "1 empty trace" in log.warnings[1]


def test_other_attributes_can_be_the_case_and_the_activity(tmp_path):
    items = [trace("x", element("order", "7"), event("A", element("step", item))) for item in "pq"]
    log = log_from(tmp_path, xes(*items), case="order", activity="step")
    assert traces(log) == {"7": ["p", "q"]}
    with pytest.raises(ProcinvError, match="duplicate"):
        log_from(tmp_path, xes(*items), case="concept:name")


def classified(*classifiers):
    steps = [
        event("step", element("op code", op), element("unit", unit), element("org:role", unit * 2))
        for op, unit in (("Check", "N"), ("Pay", "S"))
    ]
    return xes(*(f"<classifier {item}/>" for item in classifiers), trace("1", *steps))


@both_readers
@pytest.mark.parametrize(
    ("classifiers", "expected"),
    [
        (["""name="x" keys="'op code'" """], ["Check", "Pay"]),
        (['name="x" keys="op code lifecycle:transition"'], ["Check", "Pay"]),
        (['name="x" keys="concept:name op code unit"'], ["Check+N", "Pay+S"]),
        (['name="Who" keys="org:role"', 'name="x" keys="op code"'], ["Check", "Pay"]),
        (['name="Where" keys="unit"', 'name="Activity" keys="op code"'], ["Check", "Pay"]),
        (['name="x" scope="trace" keys="unit"', 'name="y" keys="absent"'], ["step", "step"]),
    ],
)
def test_a_classifier_names_the_activity(tmp_path, classifiers, expected, reader):
    assert traces(log_from(tmp_path, classified(*classifiers), reader=reader)) == {"1": expected}


REPEATED = xes(
    trace("1", element("plant", "N"), event("A")),
    trace("1 (2)", event("B")),
    trace("1", element("paid", "yes"), event("C")),
)


@both_readers
def test_traces_with_one_id_are_kept_apart(tmp_path, reader):
    log = log_from(tmp_path, REPEATED, reader=reader, repeated_ids="apart")
    assert traces(log) == {"1": ["A"], "1 (2)": ["B"], "1 (3)": ["C"]}
    assert traces(log, "attributes")["1 (3)"] == {"paid": "yes"}
    assert traces(log_from(tmp_path, REPEATED, like=log.schema)) == traces(log)


@both_readers
def test_joined_traces_reveal_their_attributes_in_turn(tmp_path, reader):
    log = log_from(tmp_path, REPEATED, reader=reader, repeated_ids="join")
    assert traces(log) == {"1": ["A", "C"], "1 (2)": ["B"]}
    assert content(log)["visible"] == {"plant": ["N", "N", "nan"], "paid": ["nan", "yes", "nan"]}


def nested(depth):
    return xes(trace("1", event("A", '<list key="k">' * depth + "</list>" * depth)))


REFUSED = {
    "declares an XML entity": '<!DOCTYPE log [<!ENTITY a "b">]>' + PLAIN,
    "entity on line 1": '<!DOCTYPE log [<!ENTITY a SYSTEM "absent.txt">]>' + PLAIN,
    "nested deeper": nested(limits.NESTING),
    "limit of 64 levels": nested(1_000),
    "longer than the limit": xes(trace("1", event("A" * (limits.FIELD_LENGTH + 1)))),
    "more attributes": xes(trace("1", event("A", *(element(f"k{n}", 1) for n in range(2001))))),
    "not an event log": "<definitions/>",
    "MXML.*export it as XES": "<WorkflowLog><Process/></WorkflowLog>",
    "duplicate.*--repeated-ids": xes(trace("1", event("A")), trace("1", event("B"))),
    "no events": xes("<trace/>"),
    "not well-formed XML at line 2": PLAIN.replace('"2"', '"2 & 3"'),
    "--encoding": PLAIN.replace("<log>", "<log>" + " " * 70_000).encode("cp1252"),
    "truncated": gzip.compress(PLAIN.encode())[:-9],
    "trace '1'.*blank activity": xes(trace("1", event("A"), "<event/>")),
    "trace '1'.*'soon'": xes(trace("1", event("A", element("time:timestamp", "soon", "date")))),
}


@both_readers
@pytest.mark.parametrize("message", REFUSED)
def test_refusal_names_the_cause(tmp_path, message, reader):
    with pytest.raises(ProcinvError, match=message):
        log_from(tmp_path, REFUSED[message], reader=reader)


@both_readers
def test_nesting_within_the_limit_is_read(tmp_path, reader):
    assert log_from(tmp_path, nested(limits.NESTING - 3), reader=reader).event_count == 1


@pytest.mark.parametrize("start", [b"<log>", b"case,activity\n"])
def test_a_file_that_unpacks_without_end_is_refused(tmp_path, monkeypatch, start):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", limits.MEGABYTE)
    with pytest.raises(ProcinvError, match="500 times"):
        log_from(tmp_path, gzip.compress(start + b" " * 4 * limits.MEGABYTE))


def test_the_streaming_reader_takes_over_past_a_size(tmp_path, monkeypatch):
    path = written(tmp_path, gzip.compress(PLAIN.encode()))
    assert "XES reader: pm4py (`reader`)." in source.read_event_log(path).notes
    monkeypatch.setattr(sources, "STREAM_ABOVE", len(PLAIN.encode()) - 1)
    calls = []
    log = source.read_event_log(path, progress=lambda *call: calls.append(call))
    assert "XES reader: stream (`reader`)." in log.notes
    assert ("Reading", path.stat().st_size, path.stat().st_size) in calls


def test_objects_of_pm4py_equal_the_file(tmp_path):
    import pm4py

    step = element("time:timestamp", "2024-07-01T12:00:00+02:00", "date")
    document = xes(trace("1", element("sum", 2.5, "float"), event("A", step), event("B", step)))
    path = written(tmp_path, document, "log.xes")
    log = pm4py.read_xes(str(path), "iterparse", True, show_progress_bar=False)
    expected = content(source.read_event_log(path, ReadOptions(reader="stream")))
    for given in (log, pm4py.convert_to_dataframe(log), pm4py.convert_to_event_stream(log)):
        assert content(source.read_event_log(given)) == expected
