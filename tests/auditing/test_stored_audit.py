from dataclasses import replace

import pytest

from branching_logs import branching_log, prepared_of
from procinv.auditing.stored import audit_prepared, stored_audit
from procinv_datasets.planting import plant


@pytest.fixture
def prepared(tmp_path):
    log = plant(branching_log(500), "channel", behaviour="late-turn", activity="X")
    return replace(prepared_of(log), workspace=tmp_path)


def test_an_audit_is_worked_out_once_for_each_scope(prepared):
    steps = []
    audit = audit_prepared(prepared, progress=lambda *step: steps.append(step))
    assert steps[-1] == ("Auditing attributes", 1, 1)
    assert audit_prepared(prepared, progress=lambda *step: pytest.fail("audited again")) == audit
    assert stored_audit(prepared, "training") is None


def test_the_audit_of_other_data_is_not_reused(prepared):
    audit_prepared(prepared)
    assert stored_audit(replace(prepared, fingerprint="other"), "all") is None


def test_a_damaged_audit_is_made_again(prepared):
    audit = audit_prepared(prepared)
    (prepared.workspace / "audit" / "all.json").write_text('{"format_version": 1, "aud')
    assert stored_audit(prepared, "all") is None
    assert audit_prepared(prepared) == audit == stored_audit(prepared, "all")


def test_an_audit_that_cannot_be_stored_is_still_given(prepared):
    (prepared.workspace / "audit").write_text("in the way")
    assert audit_prepared(prepared).spurious == ["channel"]
