"""One desk's history gives the same events, whichever system wrote it and in whichever language."""

import json

import numpy as np
import pandas as pd
import pytest

import procinv
from desk_histories import (
    ENGLISH,
    as_serials,
    changes_of,
    desk,
    events_of,
    headed,
    jira,
    salesforce,
    saved,
    states_of,
    today_of,
    zendesk,
)
from procinv.core.point_in_time import log_as_of
from procinv.reading.source import read_event_log

SAVES = desk(24)
EVENTS, TODAY, STATES = events_of(SAVES), today_of(SAVES), states_of(SAVES)
OPEN = list(TODAY["case"][TODAY["state"] != "Closed"])
SYSTEMS = {
    "Statut,Priorité": "case=N° dossier,time=Date de modification,field=Champ modifié,"
    "old=Ancienne valeur,new=Nouvelle valeur",
    "Estado,Prioridad": "case=Incidencia,time=Fecha,field=Campo,old=Valor anterior,new=Valor nuevo",
    "Status,Prioriteit": "case=Melding,time=Gewijzigd op,field=Veld,new=Nieuwe waarde,"
    "old=Oude waarde",
    "Status,Priorytet": "case=Zgłoszenie,time=Data zmiany,field=Pole,old=Stara wartość,"
    "new=Nowa wartość",
    "Durum,Öncelik": "case=Talep No,time=Tarih,field=Alan,new=Yeni Değer,old=Eski Değer",
    "ステータス,優先度": "case=チケット番号,time=更新日時,field=項目,old=変更前,new=変更後",
    "Статус,Приоритет": "case=Заявка,time=Дата,field=Поле,old=Было,new=Стало",
    "bug_status,priority": "case=bug_id,by=who,time=bug_when,field=fieldid,new=added,old=removed",
    "status_id,priority_id": "case=journalized_id,time=created_on,field=prop_key,old=old_value,"
    "new=value",
    "Status,Priority": "case=Case Number,field=Field / Event,old=Old Value,new=New Value,"
    "time=Edit Date",
    "STATUS,PRIOK": "case=OBJECTID,time=UDATE,field=FNAME,new=VALUE_NEW,old=VALUE_OLD",
    "statuscode,prioritycode": "case=objectid,time=createdon,field=attributename,new=newvalue",
}


def assert_events(log, priority=None, events=EVENTS):
    found = {"case": log.case_ids[log.case_of_event], "state": log.activities, "time": log.times}
    if priority:
        found["priority"] = log.event_values[priority]
    in_order = pd.DataFrame(found).sort_values("case", kind="stable")
    assert in_order.to_numpy().tolist() == events[list(found)].to_numpy().tolist()


@pytest.mark.parametrize("fields", SYSTEMS)
def test_a_change_log_needs_no_options(tmp_path, fields):
    names = dict(zip(ENGLISH, fields.split(","), strict=False))
    changes = headed(changes_of(SAVES, names, opening=True), SYSTEMS[fields])
    assert_events(procinv.read_log(saved(tmp_path / "log.csv", changes)), names["priority"])


@pytest.mark.parametrize("form", ["csv", "xlsx", "parquet", "db"])
def test_the_case_table_says_when_cases_began(tmp_path, form):
    changes = headed(changes_of(SAVES), "case=Vorgang,time=Am,field=Feld,old=Alt,new=Neu")
    today = headed(TODAY, "case=Nr,opened=Erstellt am,state=Status,priority=Priority")
    if form == "db":
        source = saved(tmp_path / "desk.db", {"changes": changes, "today": today})
        log = procinv.read_log(source, table="changes", case_table="today")
    else:
        german = {"sep": ";", "date_format": "%d.%m.%Y %H:%M"}
        table = saved(tmp_path / f"today.{form}", today, **german)
        source = saved(tmp_path / f"changes.{form}", changes[::-1], **german)
        log = procinv.read_log(source, case_table=table)
    assert_events(log, "Priority")


@pytest.mark.parametrize("paged", [False, True])
def test_jira(tmp_path, paged):
    answer, path = jira(SAVES), tmp_path / "issues.json"
    issues = answer["issues"]
    pages = [answer | {"issues": part} for part in (issues[:9], issues[9:])] if paged else [answer]
    path.write_text("\n".join(map(json.dumps, pages)))
    assert_events(procinv.read_log(path, case="key"), "priority")


@pytest.mark.parametrize("nested", [False, True])
def test_salesforce(tmp_path, nested):
    today = headed(TODAY, "case=Id,opened=CreatedDate,state=Status,priority=Priority")
    table = None if nested else saved(tmp_path / "cases.csv", today)
    source = saved(tmp_path / "history.json", salesforce(SAVES, nested))
    assert_events(procinv.read_log(source, case_table=table), "Priority")


def test_zendesk(tmp_path):
    assert_events(procinv.read_log(saved(tmp_path / "audits.json", zendesk(SAVES))), "priority")


@pytest.mark.parametrize(
    "states",
    [
        as_serials(STATES),
        as_serials(STATES).fillna(2_958_465),
        STATES.assign(left=STATES["left"].mask(STATES["state"] == "Closed", STATES["time"])),
    ],
    ids=["serial numbers", "a serial number for never", "closing takes no time"],
)
def test_a_history_of_states(tmp_path, states):
    states = headed(states, "case=Tiketti,state=Tila,time=Alkoi,left=Päättyi")
    log = procinv.read_log(saved(tmp_path / "states.csv", states))
    assert_events(log)
    assert list(log.case_ids[log.stated_open]) == OPEN


def test_states_on_whole_days_as_serial_numbers(tmp_path):
    day = pd.to_timedelta(STATES.groupby("case").cumcount(), "D")
    entered = STATES.groupby("case")["time"].transform("first").dt.normalize() + day
    states = states_of(STATES.assign(time=entered))
    rows = headed(as_serials(states), "case=Vorgang,state=Status,time=von,left=bis")
    assert_events(procinv.read_log(saved(tmp_path / "states.csv", rows)), events=states)


@pytest.mark.parametrize("headings", ["old=from_status,new=to_status", "old=Alt,new=Neu"])
def test_of_an_old_and_a_new_state_the_new_is_the_event(tmp_path, headings):
    moves = headed(changes_of(SAVES, {"state": "Status"}), f"case=case,time=time,{headings}")
    log = procinv.read_log(saved(tmp_path / "moves.csv", moves))
    assert_events(log, events=EVENTS[EVENTS["case"].duplicated()])
    assert log.warnings == ()


def test_what_is_written_when_a_state_ends_is_no_attribute(tmp_path):
    states = STATES.assign(
        current=STATES["left"].isna(),
        hours=((STATES["left"] - STATES["time"]).dt.total_seconds() // 3_600).fillna(0),
        moved_to=STATES.groupby("case")["state"].shift(-1),
    )
    first = procinv.read_log(saved(tmp_path / "states.csv", states))
    later = read_event_log(saved(tmp_path / "later.csv", states[-3:]), like=first.schema)
    for log in (first, later):
        assert {item.name for item in log.attributes} == {"priority", "team", "by"}


def test_a_step_under_way_has_no_result_yet(tmp_path):
    lasted = (STATES["left"] - STATES["time"]).mask(STATES["state"] == "Closed", pd.Timedelta("1h"))
    steps = headed(STATES, "case=case,state=activity,time=start,by=by").assign(
        end=STATES["time"] + lasted / 2,
        minutes=(lasted / pd.Timedelta("2min")).fillna(0),
        result=STATES["by"].where(lasted.notna()),
    )
    path, moment = saved(tmp_path / "steps.csv", steps), "2024-03-10"
    begun = steps[steps["start"] <= moment]
    whole = procinv.read_log(path)
    for log in (procinv.read_log(path, as_of=moment), log_as_of(whole, np.datetime64(moment))):
        missing = log.event_values.isna().sum()
        assert missing["minutes"] == missing["result"] == (begun["end"] > moment).sum() > 0
        assert missing["by"] == 0


def test_the_worklist_has_the_values_of_today(tmp_path):
    saves = desk(80)
    raised = saves.groupby("case").tail(1).query("state == 'Working'")[:1]
    saves = pd.concat([saves, raised.assign(priority="Top", time=saves["time"].max())])
    saves = saves.reset_index(drop=True)
    today = today_of(saves)
    procinv.prepare(
        saved(tmp_path / "changes.csv", changes_of(saves)),
        case_table=saved(tmp_path / "today.csv", today),
        open_when={"Status": ["New", "Working", "Waiting"]},
        deadline=["Priority=Top:1h", "30d"],
        by=["Priority"],
        dir=tmp_path / "out",
    )
    options = {"method": "erm", "learner": "boosting", "target": "remaining-time", "report": False}
    listed = procinv.train(**options, dir=tmp_path / "out").worklist().to_frame().set_index("case")
    running = today[today["state"] != "Closed"].set_index("case")
    assert listed["Priority"].to_dict() == running["priority"].to_dict()
    assert list(listed.index[listed["due"] < listed["as_of"]]) == list(raised["case"])
