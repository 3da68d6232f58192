from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from branching_logs import branching_log, is_worked_out, prepared_of
from procinv.auditing.stored import audit_prepared
from procinv.core.errors import ProcinvError
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.workspace.data import load_prepared
from procinv_datasets.planting import plant


@pytest.fixture
def prepared(tmp_path):
    log = plant(branching_log(500), "channel", behaviour="late-turn", activity="X")
    return replace(prepared_of(log), workspace=tmp_path)


def test_an_audit_is_worked_out_once_for_each_scope(prepared):
    steps = []
    audit = audit_prepared(prepared, progress=lambda *step: steps.append(step))
    assert steps[-1][1:] == (1, 1)
    assert audit_prepared(prepared, progress=lambda *step: pytest.fail("audited again")) == audit
    assert is_worked_out(prepared, "training")


def test_the_audit_of_other_data_is_not_reused(prepared):
    audit_prepared(prepared)
    assert is_worked_out(replace(prepared, fingerprint="other"))


def test_a_damaged_audit_is_made_again(prepared):
    audit = audit_prepared(prepared)
    next(prepared.workspace.glob("audit/all-*.json")).write_text('{"format_version": 1, "aud')
    assert [is_worked_out(prepared), is_worked_out(prepared)] == [True, False]
    assert audit_prepared(prepared) == audit


def test_an_audit_that_cannot_be_stored_is_still_given(prepared):
    (prepared.workspace / "audit").write_text("in the way")
    assert audit_prepared(prepared).spurious == ["channel"]


def export_on(day):
    """A case starts each day. Its 'Review', 60 days on, overwrites its `grade`."""
    rows, grades = [], np.random.default_rng(0).choice(list("abcdefgh"), (400, 2))
    for case, (first, second) in enumerate(grades):
        grade = second if case + 60 <= day else first
        for step, days in (("Open", 0), ("Review", 60), ("Close", 61)):
            if case + days <= day:
                rows.append(
                    (case, step, pd.Timestamp(2023, 1, 1) + pd.Timedelta(days=case + days), grade)
                )
    return pd.DataFrame(rows, columns=["case", "activity", "time", "grade"])


def test_what_an_earlier_export_shows_holds_for_later_audits_of_the_same_cases(tmp_path):
    procinv.prepare(export_on(500), dir=tmp_path)
    assert procinv.audit(dir=tmp_path).attributes["verdict"].tolist() == ["uninformative"]
    assert procinv.audit(dir=tmp_path, earlier=export_on(300)).rows[0].verdict == "leak"
    for target in (None, RemainingTime()):
        (found,) = audit_prepared(load_prepared(tmp_path), "training", target=target).attributes
        assert (found.verdict, found.known_after) == ("leak", "Review")
    other = procinv.audit(procinv.prepare(export_on(500), end_activity="Close", dir=tmp_path))
    assert other.rows[0].verdict == "leak"


def test_an_earlier_export_that_cannot_be_read_costs_nothing(prepared):
    audit = audit_prepared(prepared)
    with pytest.raises(ProcinvError, match="absent"):
        audit_prepared(prepared, earlier=prepared.workspace / "absent.csv")
    assert not is_worked_out(prepared)
    assert audit_prepared(prepared) == audit
