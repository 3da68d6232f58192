"""Object-centric logs: one small log, written in each of OCEL's formats."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.files import limits
from procinv.reading.source import read_event_log
from written_files import content, element, event, log_from, trace, traces, xes

OBJECTS = {"007": "order", "o2": "order", "o3": "order", "i1": "item"}
EVENTS = [
    ("e1", "Place", "2024-01-15T09:00:00Z", ["007", "i1"], {"desk": "01"}),
    ("e2", "Pick", "2024-01-16T09:00:00Z", ["i1"], {}),
    ("e3", "Place", "2024-01-17T09:00:00Z", ["o2"], {"desk": "02"}),
    ("e4", "Approve", "2024-01-17T09:00:00Z", ["o2"], {}),
    ("e5", "Pay", "2024-01-18T09:00:00Z", ["007", "o2"], {}),
    ("e6", "Place", "2024-01-19T09:00:00Z", ["o3"], {"desk": "01"}),
]
HISTORY = [
    ("007", "price", "2024-01-18T09:00:00Z", 2.5),
    ("007", "price", "1970-01-01T00:00:00Z", 1.234),
    ("007", "paid_by", "2024-01-17T00:00:00Z", "card"),
    ("o2", "paid_by", "2024-02-01T00:00:00Z", "cash"),
]
TRACES = {"007": ["Place", "Pay"], "o2": ["Place", "Approve", "Pay"], "o3": ["Place"]}


def json_2():
    objects = [
        {
            "id": name,
            "type": kind,
            "attributes": [
                {"name": n, "time": t, "value": v} for o, n, t, v in HISTORY if o == name
            ],
        }
        for name, kind in OBJECTS.items()
    ]
    events = [
        {
            "id": name,
            "type": activity,
            "time": time,
            "relationships": [{"objectId": item} for item in [*linked, linked[0], "absent"]],
            "attributes": [{"name": key, "value": it} for key, it in values.items()],
        }
        for name, activity, time, linked, values in EVENTS
    ]
    types = [{"name": "Place", "attributes": [{"name": "desk", "type": "integer"}]}]
    return json.dumps({"eventTypes": types, "objects": objects, "events": events})


def json_1():
    keys = ("ocel:activity", "ocel:timestamp", "ocel:omap", "ocel:vmap")
    events = {name: dict(zip(keys, rest, strict=True)) for name, *rest in EVENTS}
    objects = {name: {"ocel:type": kind} for name, kind in OBJECTS.items()}
    objects["007"]["ocel:ovmap"] = {"price": 1.234}
    return json.dumps({"ocel:events": events, "ocel:objects": objects})


def xml_2():
    events = "".join(
        f'<event id="{name}" type="{activity}" time="{time}"><objects>'
        + "".join(f'<relationship object-id="{item}" qualifier=""/>' for item in linked)
        + f'</objects><attributes><attribute name="desk">{values.get("desk", "")}</attribute>'
        "</attributes></event>"
        for name, activity, time, linked, values in EVENTS
    )
    objects = "".join(
        f'<object id="{name}" type="{kind}"><attributes>'
        + "".join(
            f'<attribute name="{n}" time="{t}">{v}</attribute>'
            for o, n, t, v in HISTORY
            if o == name
        )
        + "</attributes></object>"
        for name, kind in OBJECTS.items()
    )
    return f"<log><!-- a note --><events>{events}</events><objects>{objects}</objects></log>"


def xml_1():
    def listed(key, pairs):
        return f'<list key="{key}">{"".join(element(*pair) for pair in pairs)}</list>'

    events = "".join(
        f"<event>{element('id', name)}{element('activity', activity)}"
        + element("timestamp", time, "date")
        + listed("omap", [("object-id", item) for item in linked])
        + listed("vmap", values.items())
        + "</event>"
        for name, activity, time, linked, values in EVENTS
    )
    objects = "".join(
        f"<object>{element('id', name)}{element('type', kind)}"
        + listed("ovmap", [("price", 1.234, "float")] * (name == "007"))
        + "</object>"
        for name, kind in OBJECTS.items()
    )
    return f"<log><events>{events}</events><objects>{objects}</objects></log>"


def database(tables, *statements):
    with closing(sqlite3.connect(":memory:")) as connection:
        for heading, rows in tables.items():
            connection.execute(f"CREATE TABLE {heading}")
            for row in rows:
                marks = ",".join("?" * len(row))
                connection.execute(f"INSERT INTO {heading} VALUES ({marks})", row)
        for statement in statements:
            connection.execute(statement)
        connection.commit()
        return connection.serialize()


def sqlite_2():
    activities = {item[1] for item in EVENTS}
    tables = {
        "event (ocel_id, ocel_type)": [item[:2] for item in EVENTS],
        "object (ocel_id, ocel_type)": OBJECTS.items(),
        "event_map_type (ocel_type, ocel_type_map)": [(item, item) for item in activities],
        "object_map_type (ocel_type, ocel_type_map)": [("order", "Order"), ("item", "Item")],
        "event_object (ocel_event_id, ocel_object_id, ocel_qualifier)": [
            (item[0], name, "") for item in EVENTS for name in item[3]
        ],
        "object_Item (ocel_id)": [("i1",)],
        "object_Order (ocel_id, ocel_time, ocel_changed_field, price, paid_by)": [
            ("007", HISTORY[1][2], None, 1.234, None),
            ("007", HISTORY[0][2], "price", 2.5, None),
            ("007", HISTORY[2][2], "paid_by", None, "card"),
            ("o2", HISTORY[3][2], None, None, "cash"),
        ],
    }
    for activity in activities:
        rows = [(item[0], item[2], item[4].get("desk")) for item in EVENTS if item[1] == activity]
        tables[f"event_{activity} (ocel_id, ocel_time, desk)"] = rows
    return database(tables)


def sqlite_1():
    return database(
        {
            'EVENTS ("ocel:eid", "ocel:activity", "ocel:timestamp", desk)': [
                (*item[:3], item[4].get("desk")) for item in EVENTS
            ],
            'OBJECTS ("ocel:oid", "ocel:type", price)': [
                (*item, 1.234 if item[0] == "007" else None) for item in OBJECTS.items()
            ],
            'RELATIONS ("ocel:eid", "ocel:activity", "ocel:timestamp", "ocel:oid", "ocel:type")': [
                (*item[:3], name, OBJECTS[name]) for item in EVENTS for name in item[3]
            ],
        }
    )


def table(heading, listing):
    rows = [
        [name, activity, time]
        + [
            listing([each for each in linked if OBJECTS[each] == kind])
            for kind in ("order", "item")
        ]
        + [values.get("desk", "")]
        for name, activity, time, linked, values in EVENTS
    ]
    return heading + "".join("\n" + ",".join(f'"{item}"' for item in row) for row in rows)


def csv_1():
    return table("ocel:eid,ocel:activity,ocel:timestamp,ocel:type:order,ocel:type:item,desk", str)


def csv_2():
    return table("id,activity,timestamp,ot:order,ot:item,desk", "/".join)


FAULTS = Path(__file__).parents[1] / "inputs/faults"
ALL = [json_1, json_2, xml_1, xml_2, sqlite_1, sqlite_2, csv_1, csv_2]


@pytest.mark.parametrize("form", ALL)
def test_each_object_of_the_type_is_a_case(tmp_path, form):
    log = log_from(tmp_path, form(), object_type="Order")
    assert traces(log) == TRACES
    assert traces(log, "timestamps")["007"] == ["2024-01-15T09:00:00Z", "2024-01-18T09:00:00Z"]
    assert traces(log, "attributes")["o2"] == {"desk": "02"}
    assert content(log_from(tmp_path, form(), like=log.schema)) == content(log)
    assert traces(log_from(tmp_path, form(), object_type="item")) == {"i1": ["Place", "Pick"]}


@pytest.mark.parametrize("form", ALL)
def test_cases_that_share_an_event_form_a_group(tmp_path, form):
    first, second, third = log_from(tmp_path, form(), object_type="order").groups
    assert first == second != third


@pytest.mark.parametrize("form", ALL)
@pytest.mark.parametrize("options", [{}, {"object_type": "invoice"}])
def test_the_refusal_lists_the_types_with_their_counts(tmp_path, form, options):
    with pytest.raises(ProcinvError, match=r"--object-type.*'order' \(3\), 'item' \(1\)"):
        log_from(tmp_path, form(), **options)


@pytest.mark.parametrize("form", [json_2, xml_2, sqlite_2])
def test_an_attribute_counts_from_the_time_at_which_it_was_recorded(tmp_path, form):
    visible = content(log_from(tmp_path, form(), object_type="order"))["visible"]
    assert visible["price"] == ["1.234", "2.5"] + ["nan"] * 4
    assert visible["paid_by"] == ["nan", "card"] + ["nan"] * 4


@pytest.mark.parametrize("form", [json_1, xml_1, sqlite_1])
def test_an_attribute_without_a_time_stands_from_the_start(tmp_path, form):
    visible = content(log_from(tmp_path, form(), object_type="order"))["visible"]
    assert visible["price"] == ["1.234"] * 2 + ["nan"] * 4


@pytest.mark.parametrize("form", [json_1, json_2, xml_1, xml_2, csv_1])
def test_times_without_an_offset_are_in_the_users_zone(tmp_path, form):
    local = form().replace(":00Z", ":00")
    log = log_from(tmp_path, local, object_type="order", timezone="Asia/Tokyo")
    assert traces(log, "timestamps")["o3"] == ["2024-01-19T00:00:00Z"]


def test_local_events_meet_changes_in_utc_at_the_right_moment():
    path = FAULTS / "ocel_local_events_utc_changes.json"
    log = read_event_log(path, ReadOptions(object_type="order", timezone="Asia/Tokyo"))
    assert set(content(log)["visible"]["status"]) == {"new"}


def test_one_time_with_an_offset_leaves_the_others_in_the_users_zone(tmp_path):
    mixed = json_2().replace(":00Z", ":00").replace("01-15T09:00:00", "01-15T09:00:00Z")
    found = traces(
        log_from(tmp_path, mixed, object_type="order", timezone="Asia/Tokyo"), "timestamps"
    )
    assert found["o3"] == ["2024-01-19T00:00:00Z"]
    assert "2024-01-15T09:00:00Z" in [time for times in found.values() for time in times]


def test_rows_that_are_still_in_the_write_ahead_log_count():
    log = read_event_log(FAULTS / "ocel_wal.sqlite", ReadOptions(object_type="order"))
    assert log.event_count == 12


def test_an_event_without_any_object_is_counted():
    log = read_event_log(
        FAULTS / "ocel_event_without_object.json", ReadOptions(object_type="order")
    )
    assert any("1 event of 12" in note for note in log.notes)


@pytest.mark.parametrize("form", [csv_1, csv_2])
def test_headings_may_be_in_capitals(tmp_path, form):
    heading, rows = form().split("\n", 1)
    log = log_from(tmp_path, f"{heading.upper()}\n{rows}", object_type="order")
    assert (traces(log), [item.name for item in log.attributes]) == (TRACES, ["DESK"])


def test_an_object_of_pm4py_equals_the_file(tmp_path):
    from pm4py.objects.ocel.importer.sqlite.variants import pandas_importer

    expected = content(log_from(tmp_path, sqlite_1(), "log.db", object_type="order"))
    ocel = pandas_importer.apply(str(tmp_path / "log.db"))
    assert content(read_event_log(ocel, ReadOptions(object_type="order"))) == expected


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
REFUSED = {
    "duplicate event ids: 'e1'": json_2().replace('"e2"', '"e1"'),
    "'time' is missing": json_2().replace('"time": "2024-01-16', '"when": "2024-01-16'),
    "event 'e1'.*'soon'": json_1().replace("2024-01-15T09:00:00Z", "soon"),
    "'paid_by' of the object 'o2'.*'later'": xml_2().replace("2024-02-01T00:00:00Z", "later"),
    "no events that refer": json_2().replace('"objectId": "', '"objectId": "other '),
    "declares an XML entity": '<!DOCTYPE log [<!ENTITY a "b">]>' + xml_2(),
    "truncated": xml_1()[:-30],
    "malformed": sqlite_2()[:5000],
    "is a database.*--table": database(
        {"objects (a)": [], "relations (a)": []}, f"CREATE VIEW events AS {ENDLESS}"
    ),
    "--object-type is for object-centric logs": xes(trace("1", event("A"))),
    "lists no objects": "case,activity\n1,A\n",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal_names_the_cause(tmp_path, message):
    with pytest.raises(ProcinvError, match=message):
        log_from(tmp_path, REFUSED[message], object_type="order")


@pytest.mark.parametrize("form", [json_2, xml_2, sqlite_2])
def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    with pytest.raises(ProcinvError, match="more than the limit"):
        log_from(tmp_path, form(), object_type="order")
