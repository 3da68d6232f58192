import json
import math
import shlex
from dataclasses import replace

import pytest

from made_up_runs import (
    DATA,
    EVALUATION,
    VERDICTS,
    audit_of,
    audited_record,
    easp_record,
    finding,
    record_of,
    report_of,
)
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Audit, Effect
from procinv.learning.evaluation.scores import Baselines, Reliance
from procinv.reporting import charts
from procinv.runs.record import RecentFit
from procinv.runs.summary import standing_sentence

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
    assert ("in spite of the verdict" in step.advice, step.command) == (True, None)


def test_a_method_without_masks_has_nulls_and_the_gravest_verdict_first():
    report = report_of(record_of(), audit_of())
    rows = rows_of(report)
    assert list(rows)[:3] == ["channel", "closed_on", "number"]
    assert {row[k] for row in rows.values() for k in ("rank", "mask", "gate", "suppressed")} == {
        None
    }
    assert report.attributes["rank"].isna().all()
    assert report.answer.headline == (
        "1 of 6 attributes is spurious (channel), and 1 leaks the outcome (closed_on)."
    )


def test_masks_set_by_the_audit_are_not_passed_off_as_learned():
    report = report_of(audited_record(VERDICTS), audit_of())
    assert report.to_dict()["masks_learned"] is False
    assert report.rows[0].name == "channel"
    page = report.to_html()
    assert "not learned" in page
    assert "Masks over training" not in page
    assert "without 'channel', 'closed_on' and 'number'" in report.answer.steps[0].advice


def test_an_attribute_that_turned_after_training_is_shown_as_still_read():
    report = report_of(audited_record(VERDICTS | {"channel": "stable"}), audit_of())
    row = rows_of(report)["channel"]
    assert (row["verdict"], row["training_verdict"], row["used"]) == ("spurious", "stable", True)
    assert "training cases alone" in row["remarks"][0]
    assert "still reads 'channel'" in report.answer.steps[0].advice
    assert "in training: stable" in report.to_html()
    assert report.answer.steps[0].command == (
        "procinv train --method easp-audit --refit --drop channel"
    )


def test_a_spurious_attribute_that_still_helps_is_not_dropped_in_silence():
    def advice(worth):
        record = audited_record(VERDICTS, reliance={"channel": Reliance(worth, (worth, worth))})
        return " ".join(s.advice for s in report_of(record, audit_of()).answer.steps)

    assert "would still have raised" in advice(0.05)
    assert "would still have raised" not in advice(-0.05)


def test_the_advised_command_survives_the_shell():
    verdicts = {"it's $(odd); really": "spurious"}
    record = record_of(verdicts, options=TrainOptions(method="erm", prefix=3))
    words = shlex.split(report_of(record, audit_of(verdicts)).answer.steps[0].command)
    assert words[-4:] == ["--prefix", "3", "--drop", "it's $(odd); really"]


def test_the_advised_command_keeps_every_option_that_the_default_method_takes():
    options = TrainOptions(
        method="easp",
        prefix=7,
        windows="full",
        drop=("floor",),
        keep=("Task_*",),
        seed=3,
        device="cpu",
        settings={"steps": 50, "trust_events": True},
        target=("suffix",),
    )
    record = record_of({"channel": "spurious"}, options=options)
    command = report_of(record, audit_of({"channel": "spurious"})).answer.steps[0].command
    assert command == (
        "procinv train --method easp-audit --refit --prefix 7 --windows full --drop floor "
        "--drop channel --keep 'Task_*' --seed 3 --device cpu --set steps=50 --target suffix"
    )


def test_training_from_a_change_is_advised_where_validation_showed_a_gain():
    change = RecentFit("2024-01-04", "'Pre-approve' fell from 31% of cases to 0%.", 0.012)
    record = audited_record({"amount": "stable"}, since_change=change, options=TrainOptions(seed=2))
    step = report_of(record, audit_of({"amount": "stable"})).answer.steps[0]
    assert "from 31% of cases to 0%. Learning only from the cases since then was 1.2" in step.advice
    assert step.command == "procinv train --method easp-audit --refit --seed 2 --since 2024-01-04"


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
    assert "Held-out accuracy" in plain
    assert "first fit" not in plain
    refit = record_of(options=TrainOptions(refit=True))
    assert "scores are those of the first fit" in report_of(refit, audit_of()).to_html()
    validated = record_of(
        data=replace(DATA, test_cases=0), evaluation=replace(EVALUATION, scored_on="validation")
    )
    page = report_of(validated, audit_of()).to_html()
    assert "Validation accuracy" in page
    assert "Held-out accuracy" not in page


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


@pytest.mark.parametrize(
    ("ngram", "sentence"),
    [
        (0.8, "The model is 5.0 points above the n-gram baseline."),
        (0.85, "The model is level with the n-gram baseline."),
        (0.86, "The model is 1.0 points below the n-gram baseline, which lies within"),
        (None, "The model is 65.0 points above the majority baseline."),
    ],
)
def test_the_model_is_held_against_the_better_baseline(ngram, sentence):
    scores = replace(EVALUATION, baselines=Baselines(0.2, ngram))
    assert standing_sentence(scores).startswith(sentence)


def test_effect_bars_start_at_zero_and_skip_what_is_unknown():
    effects = [
        Effect("early", 9, 0.29, 0.09, 0.49),
        Effect("late", 9, -0.29, -0.49, -0.09),
        Effect("empty", 0, None, None, None),
    ]
    chart = charts.effect_chart(effects, charts.effect_scale(effects))
    assert chart.zero == 50
    assert [mark.bar for mark in chart.bars] == [(50, 29), (21, 29), None]
    assert chart.bars[0].interval == (59, 99)


def test_a_line_chart_places_points_against_its_ticks():
    chart = charts.calibration_chart(EVALUATION)
    assert chart.lines[0].points == [(55, 50), (97, 4)]
    assert (chart.y_ticks[0], chart.y_ticks[100], chart.x_ticks[100]) == ("100%", "0%", "100%")
