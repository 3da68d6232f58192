"""Columns get their roles from their values, under headings that say nothing or in any language."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.source import read_event_log
from written_files import content, described, log_from, traces

EXPORTS = Path(__file__).parents[1] / "inputs" / "exports"
EXPECTED = {
    item["file"]: item for item in json.loads((EXPORTS / "expected.json").read_text("utf-8"))
}
HEADINGS = {
    "activity_id_is_a_key": "Vorgang,Ereignis-Nr,Beschreibung,Zeitpunkt",
    "date_and_hour": "Pratica,Attività,Giorno,Ora",
    "day_beside_full_time": "visite,étape,jour,créé_le",
    "day_with_start_and_stop": "Akte,Schritt,Tag,von,bis",
    "dotted_clock": "tapaus,vaihe,pvm,klo",
    "epoch_timecreated": "userid,action,timemodified",
    "newest_first_ties": "Czas,Sprawa,Czynność",
    "people_as_digits": "Nr,Status,Zeit,erstellt_von,zugewiesen_an,Kosten",
    "same_end_other_start": "zaak,stap,van,tot",
    "sap_date_time_fields": "OBJECTID,TCODE,UDATE,UTIME",
    "sequence_counter": "instancia,nodo,inicio,fin,secuencia",
    "spanish_am_pm": "案件,活动,时间",
    "time_is_a_duration": "Anruf,Tätigkeit,erfasst,Zeit",
    "two_date_formats": "номер,действие,дата",
    "user_event_time": "ziyaretçi,sayfa,zaman",
    "years_shifted": "subject_id,eventtype,intime",
    "zero_end_time": "opname,handeling,begin,einde",
}


def rewritten(name, headings, separator):
    text = (EXPORTS / f"csv_{name}.csv").read_text("utf-8")
    rows = list(csv.reader(io.StringIO(text), delimiter=";" if ";" in text else ","))
    rows[0] = headings.split(",") if headings else [f"c{at}" for at in range(len(rows[0]))]
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows(rows)
    return table.getvalue()


@pytest.mark.parametrize("name", HEADINGS)
def test_an_export_reads_alike_under_other_headings(tmp_path, name):
    expected = EXPECTED[f"csv_{name}.csv"]
    for headings, separator in ((HEADINGS[name], ";"), (None, "|")):
        table = rewritten(name, headings, separator)
        log = log_from(tmp_path, table)
        assert traces(log) == expected["traces"]
        assert expected.get("timestamps", {}).items() <= traces(log, "timestamps").items()
        assert content(log_from(tmp_path, table, like=log.schema)) == content(log)


def events(cases=60, days_apart=2.0):
    """Claims that go through a usual order of steps, by clerks who are picked at random."""
    rng = np.random.default_rng(0)
    rows = []
    for case in range(cases):
        time = pd.Timestamp("2024-01-01") + pd.Timedelta(days=case * days_apart)
        region, amount = rng.choice(["North", "South"]), round(rng.uniform(5, 900), 2)
        for step in ["Open", "Check", rng.choice(["Pay", "Refuse"]), "Close"]:
            time += pd.Timedelta(minutes=int(rng.integers(300, 900)))
            clerk = rng.choice(["ann", "bob", "cy", "di", "ed"])
            rows.append((f"e{len(rows)}", clerk, region, step, amount, time, f"K-{case}"))
    return pd.DataFrame(rows, columns=["key", "clerk", "region", "step", "amount", "time", "id"])


def anonymous(frame):
    return frame.set_axis([f"c{at + 1}" for at in range(frame.shape[1])], axis="columns")


def told(frame):
    return read_event_log(frame, ReadOptions(case="id", activity="step", timestamp="time"))


@pytest.mark.parametrize("by", ["id", "time", "step", "clerk"])
def test_roles_are_found_among_other_columns_in_any_order_of_rows(by):
    frame = events().sort_values(by, kind="stable")
    log = read_event_log(anonymous(frame))
    assert traces(log) == traces(told(frame))
    assert not log.warnings


def test_activities_that_come_in_runs_are_not_taken_for_cases():
    frame = events(days_apart=0).sort_values("time")
    log = read_event_log(anonymous(frame[["step", "id", "time"]]))
    assert traces(log) == traces(told(frame))
    assert traces(read_event_log(anonymous(frame))) == traces(told(frame))


def test_a_column_that_moves_in_step_with_the_activity_is_named():
    frame = events()
    frame["clerk"] = frame["step"].map({"Check": "audit"}).fillna("office")
    log = read_event_log(anonymous(frame))
    assert traces(log) == traces(told(frame))
    assert log.warnings[0].figures == {"role": "activity", "columns": ["c4"], "rivals": ["c2"]}
    assert log.warnings[0].fix.options == {"activity": "c2"}
    frame["clerk"] = frame["step"].str.upper()
    with pytest.raises(ProcinvError, match=r"activity, choose from '(c2|c4)' and '(c2|c4)'.*'c7'"):
        read_event_log(anonymous(frame))


@pytest.mark.parametrize("heading", ["updates", "Step"])
def test_a_number_that_only_rises_within_cases_is_no_activity(heading):
    frame = events().drop(columns="key")
    frame = frame.loc[frame.index.repeat(2)]  # a state lasts, and two rows share each time
    frame[heading] = frame.groupby("id").cumcount()
    log = read_event_log(frame.sample(frac=1, random_state=0).rename(columns={"step": "zustand"}))
    assert log.schema.guesses.options.activity == "zustand"


HISTORIES = Path(__file__).parents[1] / "inputs" / "histories"


@pytest.mark.parametrize(
    ("name", "headings"),
    [
        ("steps_with_own_order_id", "Zeile,Aufenthalt,Beginn,Ende,Auftragsnr,Kategorie"),
        ("steps_with_own_order_id", "c1,c2,c3,c4,c5,c6"),
        ("task_dates", "tâche,EstimateOn,StartedOn,CompletedOn"),
    ],
)
def test_rows_are_told_to_be_cases_or_events_under_other_headings(tmp_path, name, headings):
    answers = json.loads((HISTORIES / "expected.json").read_text("utf-8"))
    expected = next(answer for answer in answers if answer["file"] == f"csv_{name}.csv")
    rows = (HISTORIES / f"csv_{name}.csv").read_text("utf-8").partition("\n")[2]
    assert traces(log_from(tmp_path, f"{headings}\n{rows}")) == expected["traces"]


def test_a_guess_that_had_a_rival_is_not_silent():
    frame = events()
    frame["order"] = "P" + (frame.index // 40).astype(str)
    log = read_event_log(anonymous(frame))
    assert traces(log) == traces(told(frame))
    assert "'c7' is read as the case, though 'c8' could be it too" in log.warnings[0]


def test_a_log_without_a_case_or_an_activity_is_refused():
    for missing, flag in (("id", "--case"), ("step", "--activity")):
        with pytest.raises(ProcinvError, match=flag):
            read_event_log(anonymous(events().drop(columns=missing)))


@pytest.mark.parametrize(
    "headings",
    [
        {"key": "request_id", "id": "ref"},
        {"site": "Process ID", "id": "ref"},
        {"key": "Activity ID"},
        {"region": "Task"},
    ],
)
def test_values_overrule_a_heading_that_they_contradict(headings):
    frame = events().assign(site="P1")
    log = read_event_log(frame.rename(columns={"step": "what"} | headings))
    assert traces(log) == traces(told(frame))


def test_a_first_event_is_not_taken_for_the_heading(tmp_path):
    with pytest.raises(ProcinvError, match="--columns"):
        log_from(tmp_path, events()[["id", "step", "time"]].to_csv(index=False, header=False))


def test_transitions_are_known_by_their_values(tmp_path):
    log = log_from(tmp_path, "case,activity,fase\n1,A,START\n1,A,COMPLETE\n")
    assert traces(log) == {"1": ["A+start", "A+complete"]}
    assert traces(log_from(tmp_path, "case,activity\n1,start\n1,complete\n")) == {
        "1": ["start", "complete"]
    }


@pytest.mark.parametrize("blank", ["", "NULL", "\\N"])
def test_rows_without_a_case_id_are_refused_or_counted(tmp_path, blank):
    table = f"case,activity\n1,A\n{blank},B\n1,C\n"
    with pytest.raises(ProcinvError, match=r"line 3.*--skip-blank-ids"):
        log_from(tmp_path, table)
    log = log_from(tmp_path, table, skip_blank_ids=True)
    assert traces(log) == traces(log_from(tmp_path, table, like=log.schema)) == {"1": ["A", "C"]}
    assert log.warnings == ("Left out 1 row without a case id, the first in line 3.",)


@pytest.mark.parametrize("form", ["['{}']", '["{}"]', "{{{}}}"])
def test_an_event_belongs_to_each_case_that_it_lists(tmp_path, form):
    between = {"'": "', '", '"': '","'}.get(form[1], ",")
    lists = [form.format(between.join(item)) for item in ("a", "b", "ab", "c")] + ["[]"]
    table = "case;activity\n" + "".join(map("{};{}\n".format, lists, "ABCDE"))
    log = log_from(tmp_path, table)
    assert traces(log) == {"a": ["A", "C"], "b": ["B", "C"], "c": ["D"]}
    assert list(log.groups) == [0, 0, 1]


def test_cases_that_are_all_linked_form_no_group(tmp_path):
    rows = "".join(f"[{case},{case + 1}];A\n" for case in range(30))
    log = log_from(tmp_path, "case;activity\n" + rows)
    assert log.groups is None
    assert "link 31 of 31 cases" in log.warnings[0]


def test_an_id_in_braces_is_no_list(tmp_path):
    assert traces(log_from(tmp_path, "case,activity\n{6F-1},A\n")) == {"{6F-1}": ["A"]}


MILESTONES = (
    "Gebiet;Nr;Menge;Bestellt;Verpackt;Bezahlt;Fällig\n"
    "Nord;A1;2;14.03.2024;15.03.2024;14.03.2024;01.05.2024\n"
    "Nord;A2;2;15.03.2024;;31.12.9999;02.05.2024\n"
    "Süd;A3;5;18.03.2024;19.03.2024;22.03.2024;03.05.2024\n"
    "Süd;A4;5;;;;04.05.2024\n"
)


def test_each_date_of_a_row_is_an_event(tmp_path):
    log = log_from(tmp_path, MILESTONES)
    assert traces(log) == {
        "A1": ["Bestellt", "Bezahlt", "Verpackt"],
        "A2": ["Bestellt"],
        "A3": ["Bestellt", "Verpackt", "Bezahlt"],
    }
    assert list(described(log)) == ["Gebiet", "Menge", "Fällig"]
    assert any("1 case with no date" in message for message in log.warnings)
    later = log_from(tmp_path, "Nr;BESTELLT;Menge\nA9;02.04.2024;3\n", like=log.schema)
    assert traces(later) == {"A9": ["Bestellt"]}
    assert traces(later, "timestamps") == {"A9": ["2024-04-02T00:00:00Z"]}
    early = log_from(tmp_path, MILESTONES, as_of="2024-03-14", timestamp="Bestellt,Verpackt")
    assert traces(early) == {"A1": ["Bestellt"]}


@pytest.mark.parametrize("key", ["Issue key", "id", "x"])
def test_the_tickets_of_a_sprint_are_not_its_events(key):
    rng, numbers = np.random.default_rng(0), np.arange(300)
    created = pd.Timestamp("2024-01-01") + pd.to_timedelta(numbers, "D")
    tickets = {key: [f"T-{number}" for number in numbers], "Sprint": numbers // 10}
    tickets |= {"Status": rng.choice(["Done", "Rejected", "Duplicate"], 300), "Created": created}
    log = read_event_log(pd.DataFrame(tickets | {"Resolved": created + pd.Timedelta(hours=5)}))
    assert (log.case_count, log.event_count, log.warnings) == (300, 600, ())


@pytest.mark.parametrize(
    ("heading", "is_step"),
    [
        *((heading, True) for heading in ("Due Diligence", "Target identified", "Export cleared")),
        *((heading, False) for heading in ("Target date", "Zuletzt angesehen", "Mise à jour")),
    ],
)
def test_planned_and_overwritten_dates_are_no_steps(tmp_path, heading, is_step):
    table = f"id,In,{heading},Out\na,2024-03-14,2024-03-15,2024-03-16\nb,2024-03-15,,\n"
    assert traces(log_from(tmp_path, table))["a"] == ["In", *[heading] * is_step, "Out"]


def test_milestones_may_have_their_times_of_day_apart(tmp_path):
    heading = "id,in date,in time,out date,out time\n"
    log = log_from(tmp_path, heading + "7,20240314,083000,20240315,091500\n8,20240316,100000,0,0\n")
    assert traces(log, "timestamps") == {
        "7": ["2024-03-14T08:30:00Z", "2024-03-15T09:15:00Z"],
        "8": ["2024-03-16T10:00:00Z"],
    }


def test_milestones_may_be_a_spreadsheets_day_numbers(tmp_path):
    log = log_from(tmp_path, "id,Paid,Ordered\na,45366,45365\nb,,45367\n")
    assert traces(log) == {"a": ["Ordered", "Paid"], "b": ["Ordered"]}


def test_shuffled_events_with_a_key_and_their_cases_date_are_no_milestones():
    frame = events().sample(frac=1, random_state=0)
    frame.insert(0, "opened", frame.groupby("id")["time"].transform("min"))
    assert traces(read_event_log(anonymous(frame))) == traces(told(frame))


def test_events_with_a_key_a_start_and_an_end_are_no_milestones():
    frame = events()
    frame["begun"] = frame["time"] - pd.Timedelta(minutes=5)
    log = read_event_log(anonymous(frame))
    assert traces(log, "timestamps") == traces(told(frame), "timestamps")
    assert set(log.times - log.step_starts) == {np.timedelta64(5, "m")}


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["logs/receipt.csv.gz", "exports/purchasing_example.csv.gz"])
def test_a_real_log_without_headings_is_read_or_its_candidates_are_named(real_data, name):
    frame = pd.read_csv(real_data / name, dtype=str)
    activity = f"c{list(frame).index('concept:name') + 1}"
    try:
        log = read_event_log(anonymous(frame))
    except ProcinvError as error:
        refusal = str(error)
        assert f"activity, choose from '{activity}'" in refusal
        log = read_event_log(anonymous(frame), ReadOptions(activity=activity))
    assert traces(log, "timestamps") == traces(read_event_log(frame), "timestamps")
    assert traces(log) == traces(read_event_log(frame))


@pytest.mark.parametrize("none", ["", "\\N", "NULL", "<NULL>", "(null)", "None"])
def test_ids_with_many_gaps_are_refused_by_line(tmp_path, none):
    rows = ["31,Order", "31,Pay", f"{none},Pay", "32,Order", f"{none},Refund", "32,Pay"]
    text = "x,y,z\n" + "".join(f"{row},2024-07-1{at}\n" for at, row in enumerate(rows))
    with pytest.raises(ProcinvError, match=r"line 4.*--skip-blank-ids"):
        log_from(tmp_path, text)
    log = log_from(tmp_path, text, skip_blank_ids=True)
    assert traces(log) == {"31": ["Order", "Pay"], "32": ["Order", "Pay"]}


def test_in_a_few_rows_the_activity_opens_every_case_alike(tmp_path):
    rows = ["1,Ann,Book", "1,Bob,Mend", "1,Bob,Bill", "2,Cy,Book", "2,Ann,Mend", "2,Bob,Bill"]
    text = "w,x,y,z\n" + "".join(f"{row},2024-07-1{at}\n" for at, row in enumerate(rows))
    log = log_from(tmp_path, text)
    assert traces(log)["2"] == ["Book", "Mend", "Bill"]
    assert any("though 'x' could be it too" in message for message in log.warnings)


def test_of_ids_that_split_alike_the_case_is_numbered_in_turn(tmp_path):
    rows = ["8,I1,New", "8,I1,Done", "397,I2,New", "397,I2,Done", "62,I3,New", "62,I3,Done"]
    text = "w,x,y,z\n" + "".join(f"{row},2024-07-1{at}\n" for at, row in enumerate(rows))
    assert list(traces(log_from(tmp_path, text))) == ["I1", "I2", "I3"]


def test_the_day_of_an_end_in_digits_is_no_case(tmp_path):
    rows = [("W1,A", 17, 8), ("W1,B", 17, 13), ("W1,C", 18, 9), ("W2,A", 19, 15), ("W2,B", 20, 10)]
    text = "AUFNR,LTXA1,ISDD,ISDZ,IEDD,IEDZ\n" + "".join(
        f"{event},202406{day},{hour:02}0500,202406{day},{hour:02}2500\n"
        for event, day, hour in rows
    )
    assert traces(log_from(tmp_path, text)) == {"W1": ["A", "B", "C"], "W2": ["A", "B"]}


def test_a_date_decades_before_the_milestones_is_an_attribute(tmp_path):
    text = "v,w,x,y\nP1,1961-03-14,2024-03-14,2024-03-15\nP2,1978-11-02,2024-03-15,\n"
    log = log_from(tmp_path, text)
    assert traces(log) == {"P1": ["x", "y"], "P2": ["x"]}
    assert [item.name for item in log.attributes] == ["w"]
    assert any("'w' lies decades before" in message for message in log.warnings)
    assert traces(log_from(tmp_path, text, like=log.schema)) == traces(log)
    assert traces(log_from(tmp_path, text, timestamp="w,x,y"))["P2"] == ["w", "x"]


@pytest.mark.real_data
def test_a_state_is_the_activity_of_real_histories(real_data):
    log = read_event_log(real_data / "exports/uci_incidents.zip")
    assert (log.schema.guesses.options.activity, log.warnings) == ("ident_state", ())
    assert {described(log)[name][1] for name in ("location", "u_symptom")} == {"category"}
    log = read_event_log(real_data / "exports/aea_jira.csv.gz")
    rivals = {"role": "activity", "columns": ["Status"], "rivals": ["Changed.Fields"]}
    assert rivals in [getattr(warning, "figures", None) for warning in log.warnings]


def test_the_stamp_of_a_nightly_load_is_not_the_end_of_a_step():
    frame = events(days_apart=0.2)
    frame.insert(0, "loaded", frame["time"].dt.ceil("D") + pd.Timedelta(hours=2))
    log = read_event_log(anonymous(frame))
    assert traces(log, "timestamps") == traces(told(frame), "timestamps")


def test_ids_that_a_clock_could_show_are_no_time_of_day():
    frame = events(cases=25)[["id", "step", "time"]]
    frame = frame.assign(id=100_000 + frame.index // 4, time=frame["time"].dt.normalize())
    assert traces(read_event_log(anonymous(frame))) == traces(told(frame))


@pytest.mark.parametrize(
    ("stay", "case"), [("encounter_id", "encounter_id"), ("csn", "patient_id")]
)
def test_a_patient_with_several_stays_is_not_the_case_in_silence(stay, case):
    frame = events().drop(columns="key").rename(columns={"id": stay})
    frame["patient_id"] = "P" + (frame.index // 8).astype(str)
    log = read_event_log(frame)
    assert log.schema.guesses.options.case == case
    assert log.warnings[0].fix.options == {"case": ({stay, "patient_id"} - {case}).pop()}
