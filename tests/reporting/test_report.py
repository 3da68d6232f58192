import json
import math
from dataclasses import replace

import pytest

from made_up_runs import (
    DATA,
    EVALUATION,
    VERDICTS,
    audit_of,
    audited_record,
    doubtful,
    easp_record,
    finding,
    record_of,
    report_of,
    report_on,
)
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Audit
from procinv.learning.evaluation.scores import Baselines, Reliance
from procinv.reporting import charts

MASKS = {
    "amount": -9.6,
    "channel": -12.0,
    "closed_on": -1.0,
    "number": -2.95,
    "floor": -2.94,
    "region": -900.0,
}


def rows_of(report):
    return {row["name"]: row for row in report.to_dict()["attributes"]}


def test_attributes_are_ranked_by_mask_and_suppressed_under_a_gate_of_five_percent():
    report = report_of(easp_record(MASKS), audit_of())
    rows = rows_of(report)
    assert list(rows) == ["region", "channel", "amount", "number", "floor", "closed_on"]
    assert [row["rank"] for row in rows.values()] == [1, 2, 3, 4, 5, 6]
    assert report.suppressed == ["region", "channel", "amount", "number"]
    assert rows["closed_on"]["gate"] == pytest.approx(1 / (1 + math.e))
    assert report.spurious == ["channel"]


def test_easp_opens_with_both_lists_even_when_nothing_changed():
    report = report_of(easp_record(MASKS), audit_of(dict.fromkeys(MASKS, "stable")))
    suppressed, changing, *_ = report.answer.groups
    assert (suppressed.key, len(suppressed.names)) == ("suppressed", 4)
    assert (changing.key, changing.names) == ("spurious", ())
    assert report.answer.headline == "No attribute was shown to be spurious."


def test_a_mask_that_disagrees_with_the_verdict_is_explained():
    rows = rows_of(report_of(easp_record(MASKS), audit_of()))
    assert "leaned on it" in rows["amount"]["remarks"][0]
    assert "left it open" in rows["closed_on"]["remarks"][0]
    assert rows["channel"]["remarks"] == []


def test_easp_says_why_it_left_a_spurious_event_attribute_open():
    record = easp_record({"desk": 0.1}, settings={"trust_events": True})
    audit = Audit("all", (replace(finding("desk", "spurious"), level="event"),))
    assert "part of the sequence" in report_of(record, audit).rows[0].remarks[0]


def test_an_attribute_kept_on_purpose_does_not_call_for_training_again():
    verdicts = {"channel": "spurious"}
    record = record_of(verdicts, options=TrainOptions(keep=("channel",)))
    step = report_of(record, audit_of(verdicts)).answer.steps[0]
    assert (step.kind, step.command) == ("kept-on-purpose", None)


def test_a_method_without_masks_has_nulls_and_the_gravest_verdict_first():
    report = report_of(record_of(), audit_of())
    rows = rows_of(report)
    assert list(rows)[:3] == ["channel", "closed_on", "number"]
    assert {row[k] for row in rows.values() for k in ("rank", "mask", "gate", "suppressed")} == {
        None
    }
    assert report.attributes["rank"].isna().all()


def test_masks_set_by_the_audit_are_not_passed_off_as_learned():
    report = report_of(audited_record(VERDICTS), audit_of())
    assert report.to_dict()["masks_learned"] is False
    assert report.rows[0].name == "channel"
    assert "Masks over training" not in report.to_html()


def test_an_attribute_that_turned_after_training_is_shown_as_still_read():
    report = report_of(audited_record(VERDICTS | {"channel": "stable"}), audit_of())
    row = rows_of(report)["channel"]
    assert (row["verdict"], row["training_verdict"], row["used"]) == ("spurious", "stable", True)
    assert "training cases alone" in row["remarks"][0]
    assert report.answer.steps[0].command == "procinv train --like run --refit"


def test_a_spurious_attribute_that_still_helps_is_not_dropped_in_silence():
    def advice(worth):
        record = audited_record(VERDICTS, reliance={"channel": Reliance(worth, (worth, worth))})
        return [step.kind for step in report_of(record, audit_of()).answer.steps]

    assert "would-have-helped" in advice(0.05)
    assert "would-have-helped" not in advice(-0.05)


def test_nobody_is_advised_to_keep_a_field_that_may_be_a_leak():
    reliance = dict.fromkeys(["channel", "solver"], Reliance(0.05, (0.05, 0.05)))
    findings = finding("channel", "spurious"), doubtful("solver", verdict="spurious")
    steps = report_on(*findings, reliance=reliance).answer.steps
    (step,) = (step for step in steps if step.kind == "would-have-helped")
    assert step.command == "procinv train --like run --keep channel"


def test_worth_comes_from_the_model_where_it_reads_the_attribute():
    record = audited_record(VERDICTS, reliance={"amount": Reliance(0.03, (0.02, 0.04))})
    rows = rows_of(report_of(record, audit_of()))
    assert (rows["amount"]["worth"], rows["amount"]["worth_source"]) == (0.03, "model")
    assert (rows["channel"]["worth"], rows["channel"]["worth_source"]) == (0.004, "audit")


def test_what_a_learned_mask_shut_out_is_not_called_worthless():
    record = easp_record(MASKS, reliance={"amount": Reliance(0.0, (0.0, 0.0))})
    row = rows_of(report_of(record, audit_of()))["amount"]
    assert (row["worth"], row["worth_source"]) == (0.004, "audit")


def test_refit_and_validation_figures_are_labelled():
    plain = report_of(record_of(), audit_of()).to_html()
    assert "held-out cases" in plain
    assert "first fit" not in plain
    refit = record_of(options=TrainOptions(refit=True))
    assert "scores are those of the first fit" in report_of(refit, audit_of()).to_html()
    validated = record_of(
        data=replace(DATA, test_cases=0), evaluation=replace(EVALUATION, scored_on="validation")
    )
    page = report_of(validated, audit_of()).to_html()
    assert "of validation cases" in page
    assert "held-out cases" not in page


def test_a_run_without_its_data_says_what_is_missing():
    bare = report_of(easp_record(MASKS), None)
    assert bare.attributes["verdict"].isna().all()
    assert "no verdicts" in bare.warnings[0]
    assert "not audited" in bare.answer.headline
    assert [group.key for group in bare.answer.groups] == ["suppressed"]
    assert "no verdicts" in bare.to_html()
    partial = report_of(audited_record(VERDICTS), None)
    assert partial.spurious == ["channel"]
    assert "training cases only" in partial.warnings[0]


def test_a_log_without_attributes_has_a_report():
    report = report_of(easp_record({}), audit_of({}))
    assert report.attributes.empty
    assert "no attributes to judge" in report.to_html()


def test_a_report_on_texts_speaks_of_texts():
    scores = replace(EVALUATION, baselines=Baselines(0.5, None), by_prefix_length=())
    record = record_of(data=replace(DATA, kind="text"), evaluation=scores)
    page = report_of(record, audit_of()).to_html()
    assert "1,000 texts" in page
    assert "n-gram" not in page.lower()
    assert "next activity" not in page


def test_the_document_holds_no_nan():
    record = record_of(evaluation=replace(EVALUATION, log_loss=math.nan))
    document = report_of(record, audit_of()).to_dict()
    assert json.loads(json.dumps(document, allow_nan=False))["evaluation"]["log_loss"] is None


def test_a_line_chart_places_points_against_its_ticks():
    chart = charts.calibration_chart(EVALUATION)
    assert chart.lines[0].points == [(55, 50), (97, 4)]
    assert (chart.y_ticks[0], chart.y_ticks[100], chart.x_ticks[100]) == ("100%", "0%", "100%")
