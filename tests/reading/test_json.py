"""JSON and JSON lines."""

import gzip
import json

import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.reading.files import limits
from written_files import content, examples_from, log_from, traces, written

CSV = """case,activity,timestamp,customer.tier,rate,paid
007,Prüfen,2024-03-14T09:00:00Z,gold,1.5,true
007,Pay,2024-03-15T09:00:00Z,gold,1.5,
8,Prüfen,2024-03-16T09:00:00Z,,7,false
"""
STEPS = [
    {"activity": "Prüfen", "timestamp": "2024-03-14T09:00:00Z", "paid": True},
    {"activity": "Pay", "timestamp": "2024-03-15T09:00:00Z"},
    {"timestamp": "2024-03-16T09:00:00Z", "activity": "Prüfen", "paid": False},
]
CASES = [
    {"case": "007", "customer": {"tier": "gold"}, "rate": 1.5},
    {"case": 8, "customer": None, "rate": 7},
]
EVENTS = [CASES[0] | STEPS[0], CASES[0] | STEPS[1], CASES[1] | STEPS[2]]
LINES = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in EVENTS)
FRAME = pd.json_normalize(EVENTS)

SAME_LOG = {
    "an array": json.dumps(EVENTS, indent=2),
    "lines": LINES,
    "lines with blanks between": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "indented objects end to end": "".join(json.dumps(item, indent=1) for item in EVENTS),
    "pages end to end": json.dumps(EVENTS[:2]) + "\n" + json.dumps(EVENTS[2:]),
    "an API's answer": json.dumps({"total": 3, "links": [{"a": 1}], "d": {"results": EVENTS}}),
    "two lists": json.dumps({"open": EVENTS[:2], "closed": EVENTS[2:]}),
    "events by id": json.dumps(
        dict(zip("abc", (item | {"paid": item.get("paid")} for item in EVENTS), strict=True))
    ),
    "cases with their events": json.dumps(
        [CASES[0] | {"events": STEPS[:2]}, CASES[1] | {"events": STEPS[2:]}, {"events": []}]
    ),
    "pandas' columns": FRAME.to_json(),
    "pandas' split": FRAME.to_json(orient="split"),
    "pandas' table": FRAME.to_json(orient="table", index=False),
    "lists": json.dumps(FRAME.to_dict("list")),
    "UTF-16": LINES.encode("utf-16"),
    "gzip": gzip.compress(LINES.encode()),
}


@pytest.mark.parametrize("name", SAME_LOG)
def test_shape_makes_no_difference(tmp_path, name):
    assert content(log_from(tmp_path, SAME_LOG[name])) == content(log_from(tmp_path, CSV))


def test_values_are_kept_whole(tmp_path):
    first = {"case": 2**64 + 1, "activity": "A", "rate": 1.234, "tags": ["é", 2], "odd": "\ud800x"}
    log = log_from(tmp_path, json.dumps([first, {"case": 2**64, "activity": "B"}]))
    assert traces(log, "attributes") == {
        str(2**64 + 1): {"rate": 1.234, "tags": '["é", "2"]', "odd": "?x"},
        str(2**64): {},
    }


def test_lists_of_records_are_left_out_with_a_warning(tmp_path):
    log = log_from(
        tmp_path, json.dumps([item | {"items": [{"sku": 1}, {"sku": 2}]} for item in EVENTS])
    )
    assert (log.event_count, len(log.warnings)) == (3, 1)
    assert "'items.sku'" in log.warnings[0]


def test_an_option_unrolls_the_list_that_it_names_a_column_in(tmp_path):
    steps = [{"by": "a", "moves": [{"to": "A"}, {"to": "B"}]}, {"by": "b", "moves": [{"to": "C"}]}]
    cases = [
        {"id": 1, "log": {"rows": steps}},
        {"id": 2, "log": None},
        {"id": 3, "log": {"rows": []}},
    ]
    log = log_from(tmp_path, json.dumps({"d": cases}), case="id", activity="log.rows.moves.to")
    assert traces(log) == {"1": ["A", "B", "C"]}
    assert content(log)["visible"] == {"log.rows.by": ["a", "a", "b"]}
    assert "2 rows" in log.warnings[0]
    assert content(log_from(tmp_path, json.dumps(cases[0]), like=log.schema)) == content(log)


def test_two_lists_side_by_side_are_not_crossed(tmp_path):
    record = json.dumps([{"case": 1, "a": [{"step": "A"}], "b": [{"at": "2024-03-01"}]}])
    with pytest.raises(ProcinvError, match="several lists"):
        log_from(tmp_path, record, activity="a.step", timestamp="b.at")


def test_one_line_is_one_event(tmp_path):
    assert traces(log_from(tmp_path, LINES.splitlines()[0])) == {"007": ["Prüfen"]}


def test_texts_and_case_tables_may_be_json(tmp_path):
    texts = written(
        tmp_path, '{"text": "good", "label": 1}\n{"text": "bad", "label": 0}', "t.jsonl"
    )
    assert list(examples_from(texts, "text").texts) == ["good", "bad"]
    cases = written(tmp_path, '[{"case": "007", "plant": "N"}]', "cases.json")
    assert (
        traces(log_from(tmp_path, CSV, case_table=str(cases)), "attributes")["007"]["plant"] == "N"
    )


REFUSED = {
    "truncated.*line 3": LINES[:-20],
    "truncated.*line 1": json.dumps(EVENTS)[:-1],
    "not valid JSON at line 2": LINES.replace('"Pay"', "Pay"),
    "line 5.*blank activity": LINES + '\n{"case": 9}',
    "record 4, is no JSON object": json.dumps([*EVENTS, 5]),
    "record 1, is no JSON object": '[["case", "activity"], [1, "A"]]',
    "not valid JSON at line 1": "// exported on Monday\n" + LINES,
    "no events": "[]",
    "limit of 64 levels": '{"a":' * 70 + "1" + "}" * 70,
    "nested deeper": "[" * 100_000,
    "more attributes": json.dumps([{f"k{n}": 1 for n in range(limits.ATTRIBUTES + 1)}]),
    "longer than the limit": json.dumps([{"case": "x" * (limits.FIELD_LENGTH + 1)}]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal_names_the_cause(tmp_path, message):
    with pytest.raises(ProcinvError, match=message):
        log_from(tmp_path, REFUSED[message])


@pytest.mark.parametrize("limit", ["DOCUMENT_BYTES", "CELLS"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(ProcinvError, match="than the limit"):
        log_from(tmp_path, LINES)
