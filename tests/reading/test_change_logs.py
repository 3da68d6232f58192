"""Change logs: each field has at each event the value that it had then."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import procinv
from change_logs import aea_history, as_change_log, compared, read_history
from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.options.preparing import PrepareOptions
from procinv.core.point_in_time import log_as_of
from procinv.preparation.model_view import model_view
from written_files import content, log_from, traces, written

OPTIONS = {"field": "field", "value": "new", "old_value": "old", "activity": "Status"}
CHANGES = """case,time,by,field,old,new
A,2024-03-02 09:00,ana,Status,New,Working
A,2024-03-02 09:00,ana,Owner,,ana
A,2024-03-03 09:00,bo,Priority,Low,High
A,2024-03-04 09:00,bo,Owner,ana,
A,2024-03-04 09:00,bo,Status,Working,Closed
A,2024-03-05 09:00,cy,Priority,High,Top
B,2024-03-03 09:00,cy,Status,New,Working
"""
TODAY = """case,opened,Status,Priority,Owner,site
A,2024-03-01 08:00,Closed,Top,,N
B,2024-03-02 08:00,Working,Low,bo,S
C,2024-03-03 08:00,New,High,,S
"""
STATES = {"A": ["New", "Working", "Closed"], "B": ["New", "Working"], "C": ["New"]}
PRIORITIES = ["Low", "Low", "High", "Low", "Low", "High"]


def with_table(folder, changes=CHANGES, today=TODAY, **options):
    table = str(written(folder, today, "today.csv"))
    return log_from(folder, changes, case_table=table, **OPTIONS | {"created": "opened"} | options)


def values(log, name):
    return [None if pd.isna(value) else value for value in log.event_values[name]]


def kinds(notices):
    return [getattr(found, "kind", found) for found in notices]


def test_each_field_has_the_value_of_its_time(tmp_path):
    log = with_table(tmp_path)
    assert (traces(log), log.warnings) == (STATES, ())
    assert traces(log, "timestamps")["B"] == ["2024-03-02T08:00:00Z", "2024-03-03T09:00:00Z"]
    assert values(log, "Priority") == PRIORITIES
    assert values(log, "Owner") == [None, "ana", None, "bo", "bo", None]
    assert values(log, "by") == [None, "ana", "bo", None, "cy", None]
    assert list(log.case_values) == ["site"]
    assert {item.name for item in log.attributes if item.dated} == {"Priority", "Owner"}


def test_the_order_of_rows_and_an_overlap_make_no_difference(tmp_path):
    heading, *rows = CHANGES.splitlines(keepends=True)
    expected = content(with_table(tmp_path))
    for other in (sorted(rows, key=lambda row: row.split(",")[3]), rows + rows):
        assert content(with_table(tmp_path, heading + "".join(other))) == expected
    newest_first = with_table(tmp_path, heading + "".join(rows[-2::-1] + rows[-1:]))
    assert content(newest_first) == expected


@pytest.mark.parametrize("heading", ["PRIORITY", "PriorityId", "fields.priority.name"])
def test_todays_column_is_known_by_its_heading(tmp_path, heading):
    log = with_table(tmp_path, today=TODAY.replace("Priority", heading))
    assert (values(log, "Priority"), list(log.case_values)) == (PRIORITIES, ["site"])


@pytest.mark.parametrize(
    ("heading", "spelled"),
    [("Dringlichkeit", str), ("Dringlichkeit", str.upper), ("priority_id", len)],
)
def test_todays_column_may_have_another_name_or_other_words(tmp_path, heading, spelled):
    last = ["High", "Low", "Medium"] * 2
    changes = "".join(
        f"{n},2024-03-02,a,Status,New,Done\n{n},2024-03-03,a,Priority,Low,{last[n]}\n"
        for n in range(3)
    )
    today = "".join(f"{n},2024-03-01,{spelled(last[n])}\n" for n in range(6))
    log = with_table(
        tmp_path, f"case,time,by,field,old,new\n{changes}", f"case,opened,{heading}\n{today}"
    )
    assert values(log, "Priority") == ["Low"] * 6 + last[3:]
    assert heading not in log.case_values


def test_a_table_may_have_labels_where_the_changes_have_codes(tmp_path):
    coded = CHANGES.replace("New", "1").replace("Working", "2").replace("Closed", "7")
    log = with_table(tmp_path, coded)
    assert (traces(log), log.warnings) == ({"A": ["1", "2", "7"], "B": ["1", "2"], "C": ["1"]}, ())


def test_without_old_values_todays_would_mark_the_cases_that_never_change(tmp_path):
    changes = pd.read_csv(written(tmp_path, CHANGES)).drop(columns="old").to_csv(index=False)
    log = with_table(tmp_path, changes, old_value=None)
    assert traces(log) == {"A": ["Working", "Closed"], "B": ["Working"], "C": ["New"]}
    assert values(log, "Priority") == [None, "High", None, None]


def test_without_a_table_models_see_a_field_once_it_has_changed(tmp_path):
    log = log_from(tmp_path, CHANGES + "C,2024-03-03 08:00,cy,created,,\n", **OPTIONS)
    assert traces(log) == STATES
    assert values(log, "Priority") == ["Low", "Low", "High", None, None, None]
    seen = model_view(Examples.from_log(log), PrepareOptions()).log
    assert values(seen, "Priority") == [None, None, "High", None, None, None]
    assert log.warnings[0].figures == {"fields": ["Priority"]}
    assert values(log, "by") == [None, "ana", "bo", None, "cy", "cy"]


def test_cases_that_cannot_be_placed_or_lack_their_changes_are_named(tmp_path):
    log = with_table(tmp_path, created=None)
    assert (traces(log), log.warnings[0].fix.options) == (STATES, {"created": "opened"})
    assert traces(log, "timestamps")["B"] == ["2024-03-03T09:00:00Z"] * 2
    log = with_table(tmp_path, today=TODAY.replace("2024-03-01 08:00", "x"), created=None)
    assert (list(log.case_ids), kinds(log.warnings)) == (["A", "B"], ["cases-without-changes"])
    log = with_table(tmp_path, today=TODAY + "D,2020-01-01 08:00,Closed,Low,,S\n")
    assert kinds(log.warnings) == ["changes-missing"]
    log = with_table(tmp_path, today=TODAY.replace("08:00,Working", "08:00,Closed"))
    assert (traces(log), kinds(log.warnings)) == (STATES, ["changes-behind"])


def test_as_of_a_day_the_fields_are_those_of_that_day(tmp_path):
    log = with_table(tmp_path, as_of="2024-03-02 12:00")
    assert traces(log) == {"A": ["New", "Working"], "B": ["New"]}
    assert values(log, "Priority") == ["Low"] * 3


def test_the_latest_value_may_be_newer_than_the_last_event(tmp_path):
    log, moment = with_table(tmp_path), "2024-03-03 12:00"
    assert list(log.latest("Priority")) == ["Top", "Low", "High"]
    for then in (with_table(tmp_path, as_of=moment), log_as_of(log, np.datetime64(moment))):
        assert list(then.latest("Priority")) == ["High", "Low", "High"]
    assert list(log.take(np.array([0]), np.array([2])).latest("Priority")) == ["Low"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("1.5", "20", 20),
        ("true", "false", False),
        ("2024-04-01", "2024-05-01 10:00:00.5", pd.Timestamp("2024-05-01 10:00:00.5Z")),
        ("x", "y", "y"),
    ],
)
def test_a_late_change_has_the_kind_of_its_field(tmp_path, old, new, expected):
    rows = "".join(
        f"{case},2024-03-01,Status,,New\n{case},2024-03-01,F,,{old}\n{case},2024-03-02,F,{old},{last}\n"
        for case, last in (("A", new), ("B", ""))
    )
    rows += f"C,2024-03-01,Status,,New\nC,2024-03-01,F,,{new}\nD,2024-03-01,Status,,New\n"
    latest = log_from(tmp_path, f"case,time,field,old,new\n{rows}", **OPTIONS).latest("F")
    assert latest.dropna().to_dict() == {0: expected, 2: expected}


def test_a_later_file_is_read_by_the_plan(tmp_path):
    first = with_table(tmp_path)
    assert content(log_from(tmp_path, CHANGES, like=first.schema)) == content(first)
    recent = "case,time,by,field,old,new\nB,2024-03-09 09:00,bo,Status,Working,Closed\n"
    later = log_from(tmp_path, recent, like=first.schema)
    assert traces(later) == {"B": ["Closed"], "C": ["New"]}
    assert values(later, "Priority") == ["Low", "High"]


def test_a_field_in_capitals_is_the_same_field(tmp_path):
    first = with_table(tmp_path)
    mixed = CHANGES.replace("bo,Status", "bo,STATUS")
    assert content(with_table(tmp_path, mixed)) == content(first)
    later = log_from(tmp_path, CHANGES.replace("Priority", "priority"), like=first.schema)
    assert content(later) == content(first)


def test_a_table_of_events_may_follow_a_change_log(tmp_path):
    events = "case,Status,time,Priority\nZ,New,2024-04-01 09:00,Low\n"
    later = log_from(tmp_path, events, like=with_table(tmp_path).schema)
    assert (traces(later), values(later, "Priority")) == ({"Z": ["New"]}, ["Low"])


@given(
    st.lists(
        st.tuples(
            st.sampled_from("AB"),
            st.integers(2, 6),
            st.sampled_from(["Status", "P", "Q"]),
            st.sampled_from("uvw"),
        ),
        unique_by=lambda change: change[:3],
    ).filter(lambda changes: any("Status" in change for change in changes))
)
def test_the_values_are_those_of_a_replay_by_hand(tmp_path, changes):
    rows, today, expected = [], [], {}
    for case in "AB":
        state = {"Status": "s", "P": "p", "Q": "q"}
        expected[case] = [tuple(state.values())]
        for day in range(2, 7):
            saved = [change[2:] for change in changes if change[:2] == (case, day)]
            rows += [f"{case},2024-03-0{day},{name},{state[name]},{new}\n" for name, new in saved]
            state.update(saved)
            if "Status" in dict(saved):
                expected[case].append(tuple(state.values()))
        today.append(f"{case},2024-03-01,{','.join(state.values())}\n")
    log = with_table(
        tmp_path,
        "case,time,field,old,new\n" + "".join(rows),
        "case,opened,Status,P,Q\n" + "".join(today),
    )
    visible = content(log)["visible"]
    found = list(zip(log.activities, visible["P"], visible["Q"], strict=True))
    assert found == [event for case in log.case_ids for event in expected[case]]
    assert set(log.case_ids) == {"A", "B"}


@pytest.mark.parametrize("fields", [["Status", "P"], ["P", "Status"]])
def test_several_saves_on_one_day_keep_their_own_values(tmp_path, fields):
    rows = "".join(f"A,2024-03-02,{name},{name}{n}\n" for n in range(3) for name in fields)
    log = log_from(tmp_path, f"case,time,field,new\n{rows}", **OPTIONS | {"old_value": None})
    assert values(log, "P") == ["P0", "P1", "P2"]


def test_the_id_of_a_save_parts_changes_of_one_day(tmp_path):
    rows = (
        "A,2024-03-02,1,Status,a\nA,2024-03-02,1,P,x\nA,2024-03-02,2,P,y\nA,2024-03-03,3,Status,b"
    )
    options = OPTIONS | {"old_value": None, "order": "save"}
    assert values(log_from(tmp_path, f"case,time,save,field,new\n{rows}", **options), "P") == [
        "x",
        "y",
    ]


def test_jira_nests_its_changes_in_each_issue(tmp_path):
    def issue(key, status, priority, *saves):
        names = ("field", "fromString", "toString")
        histories = [
            {"created": time, "items": [dict(zip(names, item, strict=True)) for item in items]}
            for time, *items in saves
        ]
        status = {"name": status, "statusCategory": {"name": status.lower()}}
        fields = {"created": "2024-03-01T08:00Z", "status": status, "priority": {"name": priority}}
        return {
            "key": key,
            "fields": fields,
            "changelog": {"total": len(saves), "histories": histories},
        }

    newest_first = [
        ("2024-03-03T09:00Z", ("status", "Doing", "Done"), ("priority", "Low", "High")),
        ("2024-03-02T09:00Z", ("status", "To Do", "Doing")),
    ]
    issues = [issue("K-1", "Done", "High", *newest_first), issue("K-2", "To Do", "Top")]
    log = log_from(
        tmp_path,
        json.dumps({"issues": issues}),
        case="key",
        field="changelog.histories.items.field",
        value="changelog.histories.items.toString",
        old_value="changelog.histories.items.fromString",
        timestamp="changelog.histories.created",
        created="fields.created",
        activity="status",
    )
    assert (traces(log), log.warnings) == (
        {"K-1": ["To Do", "Doing", "Done"], "K-2": ["To Do"]},
        (),
    )
    assert content(log)["visible"] == {"priority": ["Low", "Low", "High", "Top"]}


@pytest.mark.parametrize("options", [{}, {"field": "events.field_name", "value": "events.value"}])
def test_zendesk_sets_the_first_values_in_an_audit_of_its_own(tmp_path, options):
    created = [
        {"type": "Comment", "body": "Help"},
        {"type": "Create", "field_name": "status", "value": "new"},
        {"type": "Create", "field_name": "priority", "value": "low"},
    ]
    changed = [
        {"type": "Change", "field_name": "priority", "value": "high", "previous_value": "low"},
        {"type": "Change", "field_name": "status", "value": "open", "previous_value": "new"},
    ]
    audits = [
        {"ticket_id": ticket, "created_at": f"2024-03-0{day}T09:00:00Z", "events": events}
        for day, events in ((1, created), (2, changed))
        for ticket in (7, 8)
    ]
    log = log_from(tmp_path, json.dumps({"audits": audits}), **options)
    assert (traces(log)["8"], values(log, "priority")) == (["new", "open"], ["low", "high"] * 2)


def in_other_words(heading, status="Status"):
    rows = [
        (f"T{case}", f"2024-03-{case + day:02} 09:{day:02}", field, old, new)
        for case in range(1, 9)
        for day, (field, old, new) in enumerate(
            [(status, "a", "b"), ("Team", "x", "y"), (status, "b", "c"), ("Team", "y", "z")]
        )
    ]
    return pd.DataFrame(rows, columns=heading.split(",")).to_csv(index=False)


@pytest.mark.parametrize(
    ("heading", "status"),
    [
        ("Vorgang,Geändert am,Feld,Alter Wert,Neuer Wert", "Zustand"),
        ("Dossier,Date,Champ,Ancienne valeur,Nouvelle valeur", "État"),
        ("documentkey,sys_created_on,fieldname,oldvalue,newvalue", "state"),
        ("jegy,idő,mező,régi,új", "Status"),
    ],
)
def test_a_change_log_with_a_status_needs_no_options(tmp_path, heading, status):
    assert traces(log_from(tmp_path, in_other_words(heading, status)))["T1"] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("heading", "options"),
    [
        ("case,time,Feld,Wert alt,Wert neu", {}),
        ("case,time,kenttä,vanha,uusi", {"activity": "kenttä"}),
    ],
)
def test_any_other_gets_a_pointer_that_works(tmp_path, heading, options):
    changes = in_other_words(heading, "Vaihe")
    pointer = log_from(tmp_path, changes, **options).warnings[0]
    assert traces(log_from(tmp_path, changes, **pointer.fix.options))["T1"] == ["a", "b", "c"]


def test_headings_are_enough_in_a_small_file(tmp_path):
    assert traces(log_from(tmp_path, CHANGES)) == {"A": STATES["A"], "B": STATES["B"]}


def test_a_log_with_activities_of_its_own_keeps_them(tmp_path):
    rows = "1,Order,,,\n1,Change,Status,a,b\n1,Ship,,,\n1,Pay,,,\n"
    log = log_from(tmp_path, f"case,activity,field,old value,new value\n{rows}")
    assert (traces(log), log.warnings) == ({"1": ["Order", "Change", "Ship", "Pay"]}, ())


def test_handovers_between_people_are_no_change_log(tmp_path):
    rng = np.random.default_rng(0)
    rows = "".join(
        f"{n // 3},{'ABC'[n % 3]},{','.join(rng.choice(list('uvwxyz'), 2, replace=False))}\n"
        for n in range(90)
    )
    assert log_from(tmp_path, f"case,activity,from,to\n{rows}").warnings == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"activity": "Statsu"}, "Status"),
        ({"value": "neww"}, "--value"),
        ({"created": "born"}, "--created"),
        ({"created": "site"}, "'site'.*not a date"),
    ],
)
def test_refusal_names_the_cause(tmp_path, options, message):
    with pytest.raises(ProcinvError, match=message):
        with_table(tmp_path, **options)


def test_the_options_are_refused_for_a_table_of_events(tmp_path):
    with pytest.raises(ProcinvError, match=r"needs --field.*--value"):
        log_from(tmp_path, "case,activity\n1,A\n", field="activity")


def test_a_model_gains_nothing_from_a_value_that_a_later_step_writes(tmp_path):
    """The verdict is set by the last step, which is a coin toss."""
    rng, rows = np.random.default_rng(0), []
    for case in range(300):
        verdict = rng.choice(["Granted", "Refused"])
        for day, step in enumerate(["New", verdict]):
            time = pd.Timestamp("2024-01-01") + pd.Timedelta(days=case + day / 2)
            rows.append((str(case), time, step, verdict.lower() if day else "none yet"))
    history = pd.DataFrame(rows, columns=["case", "time", "Status", "verdict"])
    flat = history.assign(verdict=history.groupby("case")["verdict"].transform("last"))
    accuracies = []
    for log in (procinv.read_log(**as_change_log(history, tmp_path)), read_history(flat)):
        procinv.prepare(log, dir=tmp_path / "out")
        run = procinv.train(
            method="erm",
            learner="boosting",
            report=False,
            dir=tmp_path / "out",
            name=f"run{len(accuracies)}",
        )
        accuracies.append(run.evaluate().by_prefix_length[0].accuracy)
    assert accuracies == [pytest.approx(0.5, abs=0.15), 1]


@pytest.mark.real_data
@pytest.mark.parametrize("file", ["logs/receipt.csv.gz", "exports/sap_vbfa.zip"])
def test_real_logs_of_events_are_not_taken_for_change_logs(real_data, file):
    assert "like-a-change-log" not in kinds(procinv.read_log(real_data / file).warnings)


@pytest.mark.real_data
def test_a_real_history_comes_back_from_its_change_log(real_data, tmp_path):
    history = aea_history(real_data)
    log = procinv.read_log(**as_change_log(history, tmp_path))
    assert compared(log, history) == {"events": len(history), "different values": 0}
