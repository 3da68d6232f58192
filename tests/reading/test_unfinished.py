"""What a file itself says about open cases, and rows that overlapping exports repeat."""

import json
from pathlib import Path

import pandas as pd
import pytest

import procinv
from procinv.core.names import performs
from written_files import content, log_from, traces

INPUTS = Path(__file__).parents[1] / "inputs"
STATES = pd.read_csv(INPUTS / "histories/csv_status_intervals.csv", parse_dates=[2, 3])
EXPECTED_OPEN = json.loads((INPUTS / "histories/expected_open.json").read_text(encoding="utf-8"))


def stated_open(log):
    return list(log.case_ids[log.stated_open])


@pytest.mark.parametrize("entry", EXPECTED_OPEN, ids=lambda entry: entry["file"])
def test_the_file_says_which_cases_are_open(entry, tmp_path):
    flags, values = entry["args"][::2], entry["args"][1::2]
    options = {flag[2:]: value for flag, value in zip(flags, values, strict=True)}
    log = procinv.read_log(INPUTS / "histories" / entry["file"], **options)
    assert stated_open(log) == entry["open"]
    examples = procinv.prepare(log, dir=tmp_path).examples
    assert set(examples.log.case_ids[examples.open_cases]) == set(entry["open"])


@pytest.mark.parametrize(
    "heading",
    [
        "Vorgang,Zustand,Gültig ab,Gültig bis",
        "case,state,start_time,end_time",
        "dossier,statut,entrée,sortie",
    ],
)
@pytest.mark.parametrize(
    "ends",
    [
        lambda ends: ends,
        lambda ends: ends.fillna(pd.Timestamp("9999-12-31")),
        lambda ends: ends - pd.Timedelta(seconds=1),
    ],
)
def test_a_state_is_an_event_when_it_is_entered(tmp_path, heading, ends):
    states = STATES.assign(valid_ending_at=ends(STATES["valid_ending_at"]))
    log = log_from(tmp_path, states.to_csv(index=False, header=heading.split(",")))
    assert list(log.times) == list(STATES["valid_starting_at"])
    assert (stated_open(log), log.attributes) == (["705", "706"], ())


def test_states_as_of_a_day_and_in_a_file_of_open_cases_only(tmp_path):
    then = log_from(tmp_path, STATES.to_csv(index=False), as_of="2024-06-17 12:00")
    assert stated_open(then) == ["702", "703", "704", "705", "706"]
    later = log_from(tmp_path, STATES[-1:].to_csv(index=False), like=then.schema)
    assert (stated_open(later), later.attributes) == (["706"], ())


STEPS = """case,activity,start,end
1,Mail,2024-03-01 08:00,
1,Check,2024-03-01 09:00,2024-03-01 10:00
1,Pay,2024-03-02 09:00,2024-03-02 09:00
2,Check,2024-03-01 09:00,
2,Pay,2024-03-02 09:00,2024-03-02 10:00
3,Check,2024-03-01 09:00,2024-03-01 10:00
3,Pay,2024-03-02 09:00,{}
4,Pay,2024-03-01 08:00,
4,Check,2024-03-01 09:00,2024-03-01 10:00
5,Check,2024-03-01 09:00,2024-03-01 10:00
5,Pay,2024-03-02 09:00,2024-03-02 10:00
5,Mail,2024-03-02 11:00,
"""


@pytest.mark.parametrize("no_end", ["", "9999-12-31 00:00"])
def test_a_step_without_an_end_is_under_way_unless_it_never_has_one(tmp_path, no_end):
    more = "".join(f"{n},Pay,2024-03-01 09:00,2024-03-01 10:00\n" for n in (6, 7))
    log = log_from(tmp_path, STEPS.format(no_end) + more)
    assert stated_open(log) == ["3", "4"]


def test_any_closing_date_closes_a_row_of_milestones(tmp_path):
    rows = "1,2024-03-01,2024-03-02,\n2,2024-03-01,,2024-03-03\n3,2024-03-01,,\n"
    log = log_from(tmp_path, f"case,Filed,Granted,Refused\n{rows}")
    assert stated_open(log) == ["3"]


@pytest.mark.real_data
def test_unresolved_tickets_of_a_real_export_are_open(real_data):
    assert procinv.read_log(real_data / "exports/hadoop_bugs.csv.gz").stated_open.sum() == 770


JOINED = pd.read_csv(INPUTS / "faults/overlap.csv")
ONCE = JOINED.drop_duplicates().sort_values(["case", "time"], kind="stable")


@pytest.mark.parametrize(
    "rows",
    [
        JOINED,
        JOINED.sort_values("time", kind="stable"),
        pd.concat([ONCE[:900], ONCE[800:]]),
        pd.concat([ONCE] * 3),
    ],
)
def test_overlapping_exports_count_once(rows):
    log = procinv.read_log(rows)
    assert traces(log) == traces(procinv.read_log(ONCE))
    assert log.warnings[0].figures == {"count": len(rows) - len(ONCE)}


@pytest.mark.parametrize(
    "twice", [ONCE.sample(frac=0.3, random_state=0), ONCE[ONCE["activity"] == "Check"]]
)
def test_a_step_that_is_logged_twice_stays(twice):
    log = procinv.read_log(pd.concat([ONCE, twice]))
    assert (log.event_count, log.warnings) == (len(ONCE) + len(twice), ())


def test_a_step_that_is_logged_twice_within_the_overlap_stays():
    real = pd.concat([ONCE, ONCE[850:851]]).sort_values(["case", "time"], kind="stable")
    joined = procinv.read_log(pd.concat([real[:900], real[800:]]))
    assert content(joined) == content(procinv.read_log(real))


def test_a_step_that_was_withdrawn_is_not_performed(tmp_path):
    log = procinv.read_log(INPUTS / "faults/pay_withdrawn.xes", reader="stream")
    assert len(set(log.case_of_event[performs(log, ["Pay"])])) == log.case_count / 2
    never = log_from(tmp_path, "case,activity,lifecycle\n1,Order,complete\n1,Pay,withdraw\n")
    assert not performs(never, ["Pay"]).any()
