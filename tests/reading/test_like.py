"""A later file, however small, is read as the training file was."""

import msgspec
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.core.log import Schema
from procinv.core.options.reading import ReadOptions
from procinv.reading.retyping import read_records
from procinv.reading.source import read_event_log
from procinv.workspace.migrations import migrate
from written_files import content, described, element, event, log_from, trace, traces, written, xes

HEADING = "Folio;activity;lifecycle;time;sum;clerk;zone;paid;due\n"
FIRST = "1;Check;start;01/02/2024 09:00;1.250;ann;7;;03/04/2024\n"
TRAINING = (
    HEADING
    + FIRST
    + "1;Check;complete;13/02/2024 09:00;1.250;bob;7;true;03/04/2024\n"
    + "2;Check;start;14/02/2024 09:00;2,5;ann;B;;13/04/2024\n"
)
OPTIONS = {"case": "Folio", "timezone": "Europe/Berlin"}


@pytest.fixture
def training(tmp_path):
    return log_from(tmp_path, TRAINING, **OPTIONS)


def first_event(log):
    return content(log.take(log.offsets[:1], log.offsets[:1] + 1))


def test_one_running_case_is_read_as_in_training(tmp_path, training):
    later = log_from(tmp_path, HEADING + FIRST, like=training.schema)
    assert content(later) == first_event(training)
    assert traces(later) == {"1": ["Check+start"]}
    assert traces(later, "timestamps") == {"1": ["2024-02-01T08:00:00Z"]}
    assert traces(later, "attributes")["1"] == {
        "sum": 1250,
        "zone": "7",
        "due": "2024-04-02T22:00:00Z",
    }
    assert not later.warnings


def test_remembered_options_give_way_where_they_do_not_fit(tmp_path, training):
    elements = [element("lifecycle:transition", "start"), element("sum", "1.250", "float")]
    elements.append(element("time:timestamp", "2024-02-01T09:00:00", "date"))
    later = log_from(tmp_path, xes(trace("1", event("Check", *elements))), like=training.schema)
    assert traces(later, "attributes") == {"1": {"sum": 1.25}}
    assert traces(later, "timestamps") == {"1": ["2024-02-01T08:00:00Z"]}
    later = log_from(tmp_path, "case,activity,SUM,new\n1,Check,2.5,x\n", like=training.schema)
    assert traces(later, "attributes") == {"1": {"sum": 2.5, "new": "x"}}
    assert traces(later) == {"1": ["Check+complete"]}


def test_a_remembered_encoding_never_garbles_utf8(tmp_path):
    table = "case,activity\n1,Счёт\n"
    like = log_from(tmp_path, table.encode("cp1251"), encoding="cp1251").schema
    for encoding in ("cp1251", "utf-8"):
        assert traces(log_from(tmp_path, table.encode(encoding), like=like)) == {"1": ["Счёт"]}


@pytest.mark.parametrize("last", [5, 6])
def test_a_case_attribute_holds_from_the_event_that_records_it(tmp_path, training, last):
    table = f"Folio,activity,sum\n1,A,\n1,B,5\n1,C,\n1,D,{last}\n1,E,\n2,A,\n"
    later = log_from(tmp_path, table, like=training.schema)
    assert list(later.visible(training.attributes[0]).fillna(0)) == [0, 5, 5, last, last, 0]


def test_a_value_of_another_kind_is_missing_and_reported(tmp_path, training):
    later = log_from(tmp_path, "Folio,activity,sum\n1,A,lots\n", like=training.schema)
    assert described(later) == {"sum": ("case", "number")}
    assert later.case_values["sum"].isna().all()
    assert "'lots'" in later.warnings[0]


def test_labels_stay_plain_for_a_run_whose_labels_are(tmp_path, training):
    like = log_from(tmp_path, "case,activity\n1,Check\n").schema
    assert traces(log_from(tmp_path, TRAINING, like=like, case="Folio"))["1"] == ["Check", "Check"]
    assert traces(read_event_log(training, like=like))["1"] == ["Check", "Check"]


def test_a_log_read_by_itself_is_retyped(tmp_path, training):
    alone = log_from(tmp_path, HEADING + FIRST, date_format="%d/%m/%Y", decimal=",", **OPTIONS)
    assert described(alone)["clerk"] == ("case", "category")
    expected = first_event(training)
    del expected["attributes"]["paid"], expected["visible"]["paid"]
    assert content(read_event_log(alone, like=training.schema)) == expected


def test_a_shared_name_keeps_its_two_meanings(tmp_path):
    like = log_from(tmp_path, "case,activity,case:id,id\n1,A,x,e1\n1,B,x,e2\n").schema
    later = log_from(tmp_path, "case,activity,id\n1,A,e1\n", like=like)
    assert described(later) == {"event:id": ("event", "category")}
    step = {"activity": "A", "attributes": {"id": "e1"}}
    later = read_records([{"id": "1", "attributes": {"case:id": "x"}, "events": [step]}], like)
    assert content(later)["visible"] == {"id": ["x"], "event:id": ["e1"]}


def test_an_attribute_may_share_the_heading_of_the_activity(tmp_path):
    like = log_from(tmp_path, xes(trace("1", element("Activity", "trip"), event("Pay")))).schema
    later = log_from(tmp_path, "Case ID,Activity,(case) Activity\n2,Pay,trip\n", like=like)
    assert traces(later) == {"2": ["Pay"]}
    assert traces(later, "attributes") == {"2": {"Activity": "trip"}}


def test_a_running_activity_has_only_its_start(tmp_path):
    heading = "case,activity,start time,end time\n"
    like = log_from(tmp_path, heading + "1,A,2024-01-01,2024-01-02\n").schema
    later = log_from(tmp_path, heading + "2,A,2024-02-01,\n", like=like)
    assert traces(later, "timestamps") == {"2": ["2024-02-01T00:00:00Z"]}


def test_a_remembered_case_table_applies_while_it_matches(tmp_path):
    cases = written(tmp_path, "case,plant\n1,N\n2,S\n", "cases.csv")
    like = log_from(tmp_path, "case,activity\n1,A\n2,A\n", case_table=str(cases)).schema
    later = log_from(tmp_path, "case,activity\n2,A\n", like=like)
    assert traces(later, "attributes") == {"2": {"plant": "S"}}
    assert not later.warnings
    assert not log_from(tmp_path, "case,activity\n3,A\n", like=like).attributes
    later = log_from(tmp_path, "case,activity,plant\n2,A,W\n", like=like)
    assert traces(later, "attributes") == {"2": {"plant": "W"}}
    cases.unlink()
    assert not log_from(tmp_path, "case,activity\n2,A\n", like=like).attributes


def test_a_frame_is_read_like_a_file(training):
    frame = pd.DataFrame({"Folio": [1], "activity": ["Check"], "zone": [7.0], "sum": [1.25]})
    later = read_event_log(frame, like=training.schema)
    assert traces(later, "attributes") == {"1": {"sum": 1.25, "zone": "7"}}


def test_records_are_read_like_a_file(training):
    step = {"activity": "Check", "lifecycle": "START", "timestamp": "01/02/2024 09:00"}
    case = {
        "id": 1,
        "attributes": {"sum": 1250, "zone": 7, "paid": None, "due": "03/04/2024", "new": 1},
        "events": [step | {"attributes": {"clerk": "ann"}}],
    }
    assert content(read_records([case], training.schema)) == first_event(training)
    assert list(read_records([case, case], training.schema).case_ids) == ["1", "1"]


def test_records_may_give_an_attribute_at_either_level(training):
    events = [{"activity": "A"}, {"activity": "B", "attributes": {"sum": 2.125}}]
    cases = [
        {"id": "a", "attributes": {"sum": 1, "clerk": "ann"}, "events": events[:1]},
        {"id": "b", "events": [events[0] | {"attributes": {"clerk": "bob"}}, events[1]]},
    ]
    assert content(read_records(cases, training.schema))["visible"] == {
        "sum": ["1.0", "nan", "2.125"],
        "clerk": ["ann", "bob", "nan"],
    }


def test_a_bad_record_is_named(training):
    events = [{"activity": "A"}, {"activity": "B", "timestamp": "soon"}]
    with pytest.raises(ProcinvError, match=r"cases\[0\]\.events\[1\].*'soon'"):
        read_records([{"id": "1", "events": events}], training.schema)
    with pytest.raises(ProcinvError, match=r"cases\[0\] has no events"):
        read_records([{"id": "1", "events": []}], training.schema)


@pytest.mark.parametrize("headings", ["who,event who", "case:who,who,event:who"])
def test_columns_of_one_name_are_told_apart_as_in_training(tmp_path, headings):
    values = (["x", "a", "c"], ["x", "b", "d"])
    rows = [",".join(["1", "A", *row[-len(headings.split(",")) :]]) for row in values]
    table = "\n".join([f"case,activity,{headings}", *rows])
    training = log_from(tmp_path, table)
    assert content(training)["visible"]["event:who"] == (
        ["c", "d"] if headings.startswith("who") else ["a", "b"]
    )
    assert content(log_from(tmp_path, table, like=training.schema)) == content(training)


def test_an_attribute_is_not_taken_for_the_clock_of_a_case_at_midnight(tmp_path):
    table = "case,activity,timestamp,time\n1,A,2024-01-01 00:00,120000\n"
    like = log_from(tmp_path, table + "1,B,2024-01-01 09:30,130000\n").schema
    later = log_from(tmp_path, table, like=like)
    assert traces(later, "timestamps") == {"1": ["2024-01-01T00:00:00Z"]}


def test_attributes_under_the_keys_of_xes_stay_attributes(tmp_path):
    table = (
        "case,task,concept:name,planned,time:timestamp\n"
        "1,Pay,01_A,2024-01-01,2024-02-01\n1,Pay,02_B,2024-01-02,2024-02-02\n"
    )
    training = log_from(tmp_path, table, activity="task", timestamp="planned")
    own = {"concept:name": "01_A", "time:timestamp": "2024-02-01"}
    step = {"activity": "Pay", "timestamp": "2024-01-01", "attributes": own}
    later = read_records([{"id": "1", "events": [step]}], training.schema)
    assert content(later) == first_event(training)


def test_reading_options_are_refused_where_they_cannot_apply(tmp_path, training):
    with pytest.raises(ProcinvError, match="read already"):
        read_event_log(training, ReadOptions(lifecycle="complete"))
    with pytest.raises(ProcinvError, match="Give text data to `prepare`"):
        log_from(tmp_path, TRAINING, kind="text")


def test_the_guesses_of_format_1_still_settle_a_later_file(tmp_path, training):
    flat = {"case": "Folio", "date_order": "day first", "decimal:sum": ",", "window": "4"}
    flat |= {"missing_transition": "complete", "zone:IST": "+01:00"}
    stored = msgspec.to_builtins(training.schema) | {"guessed": flat, "options": {}}
    del stored["guesses"]
    summary = {"endings": {}, "last_time": None, "source": "log.csv", "cases": 2, "events": 3}
    document = {"format_version": 1, "schema": stored, "summary": summary}
    like = msgspec.convert(migrate("procinv-data.json", document)["schema"], Schema)
    later = log_from(tmp_path, "Folio;activity;time;sum\n1;A;01/02/2024 09:00 IST;1.250", like=like)
    assert traces(later) == {"1": ["A+complete"]}
    assert traces(later, "timestamps") == {"1": ["2024-02-01T08:00:00Z"]}
    assert traces(later, "attributes") == {"1": {"sum": 1250}}
    assert msgspec.json.decode(msgspec.json.encode(like), type=Schema) == like
