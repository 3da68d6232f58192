from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

import procinv
from branching_logs import findings_of, verdicts_of
from procinv.auditing.copies import activity_copies, display_names
from procinv.auditing.leakage.search import find_leakage
from procinv_datasets.planting import LEAKS, plant, shuffle_start_times

pytestmark = [pytest.mark.real_data, pytest.mark.filterwarnings("error::RuntimeWarning")]

STATES = ("last_phase", "termName", "caseStatus")
AMOUNTS = ("RequestedAmount", "OriginalAmount", "AdjustedAmount")


@pytest.fixture(scope="module")
def read(real_data):
    return cache(lambda name: procinv.read_log(real_data / f"logs/{name}.xes.gz", reader="stream"))


def unnamed_findings(log):
    """The findings for case attributes whose names the audit cannot see."""
    masks = {name: f"a{index}" for index, name in enumerate(log.case_values)}
    attributes = [replace(a, name=masks[a.name]) for a in log.attributes if a.level == "case"]
    masked = replace(
        log.without(list(log.event_values)),
        case_values=log.case_values.rename(columns=masks),
        known_from={masks[name]: first for name, first in log.known_from.items()},
        schema=replace(log.schema, attributes=tuple(attributes)),
    )
    findings = findings_of(masked)
    return {name: findings[mask] for name, mask in masks.items()}


@pytest.mark.parametrize(
    ("name", "leaks", "queried"),
    [
        ("bpic2019_3way_after_gr", {"variant", "variant-index"}, set()),
        ("bpic2015_1", {"endDate", "caseProcedure", *STATES}, {"requestComplete"}),
        ("receipt", {"enddate"}, set()),
        ("bpic2012", set(), set()),
        ("bpic2020_international", {"DeclarationNumber", "Amount", *AMOUNTS}, set()),
        ("bpic2020_prepaid", {"Project", "RfpNumber"}, set()),
        ("bpic2020_request_for_payment", {"Project", "RfpNumber"}, set()),
        ("sepsis", {"Diagnose"}, set()),
    ],
)
def test_the_known_leaks_and_no_others_are_found_without_names(read, name, leaks, queried):
    findings = unnamed_findings(read(name))
    assert {name for name, found in findings.items() if found.verdict == "leak"} == leaks
    assert queried <= {name for name, found in findings.items() if found.warnings}


@pytest.mark.parametrize("scope", ["all", "training"])
@pytest.mark.parametrize("name", ["helpdesk", "receipt", "sepsis", "bpic2020_request_for_payment"])
def test_planted_leaks_are_found(read, name, scope):
    log = read(name).without([attribute.name for attribute in read(name).attributes])
    for leak in LEAKS:
        log = plant(log, leak, behaviour=leak)
    assert verdicts_of(log, scope) == dict.fromkeys(LEAKS, "leak")


@pytest.mark.parametrize("kind", ["category", "number"])
def test_planted_signals_get_their_verdicts(read, kind):
    log = shuffle_start_times(read("helpdesk"))
    expected = {"step": "spurious", "reversal": "spurious", "steady": "stable"}
    for behaviour in expected:
        log = plant(log, behaviour, behaviour=behaviour, kind=kind)
    assert verdicts_of(log).items() >= expected.items()


def test_the_names_of_coded_activities_are_found(read):
    log = read("bpic2015_1")
    copies = activity_copies(log)
    assert set(copies) == {"action_code", "activityNameEN", "activityNameNL"}
    assert display_names(log, copies)["01_BB_540"] == "objection lodged against decision"


def test_a_status_of_the_day_of_export_is_not_read(real_data, tmp_path):
    source = real_data / "exports/hadoop_bugs.csv.gz"
    run = procinv.train(procinv.prepare(source, dir=tmp_path), learner="boosting", report=False)
    assert "Status" not in run.record.reads
    assert run.record.known_after == {"Resolution": ("Resolved",)}


def test_a_flattened_history_gives_up_its_later_fields_and_keeps_the_others(real_data):
    rows = pd.read_csv(real_data / "exports/aea_jira.csv.gz", dtype=str, index_col=0).iloc[::-1]
    roles = {"case": "ticket", "activity": "Status", "timestamp": "date_updated"}
    events = rows[rows["Status"] != rows.groupby("ticket")["Status"].shift()][[*roles.values()]]
    last = rows.drop_duplicates("ticket", keep="last").drop(columns=["Status", "date_updated"])
    found = find_leakage(procinv.prepare(events.merge(last), **roles).examples)
    assert found.keys() >= {"Resolution", "Software.used", "MCRecommendation"}
    assert not found.keys() & {"subtask", "external", "date_created"}


def test_the_incident_logs_codes_are_no_amounts(real_data):
    log = procinv.read_log(real_data / "exports/uci_incidents.zip")
    kinds = {attribute.name: attribute.kind for attribute in log.attributes}
    assert {kinds[name] for name in ("u_symptom", "location", "category")} == {"category"}
