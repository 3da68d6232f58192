from dataclasses import replace

from made_up_runs import costing, doubtful, finding, leak, report_on
from procinv.learning.evaluation.scores import RunningScore
from procinv.reporting import captions
from procinv.reporting.answer import overview
from procinv.reporting.topics import digest_of


def labels(topics):
    return [topic.label for topic in topics]


def test_findings_come_in_order_of_cost_whatever_their_verdict_and_slight_ones_are_folded():
    report = report_on(
        costing("small", "spurious", 0.001),
        costing("team", "spurious", 0.02),
        doubtful("flag", 0.04),
        leak("closed_on", cost=0.01),
        leak("paid", "Pay", 0.13),
        finding("number", "identifier"),
        doubtful("tiny", 0.0),
    )
    digest = digest_of(report.rows)
    assert labels(digest.findings) == ["paid", "flag", "team", "closed_on", "tiny"]
    assert labels(digest.slight) == ["small", "number"]


def test_the_only_finding_is_shown_even_if_slight():
    digest = digest_of(report_on(costing("team", "spurious", 0.0)).rows)
    assert (labels(digest.findings), digest.slight) == (["team"], ())


def test_a_family_and_near_copies_are_one_topic_but_keep_their_rows_in_json():
    report = report_on(
        *(leak(f"Task_{n}", "Work", 0.1 - n / 100, family="Task_*") for n in range(4)),
        replace(finding("Task_4", "uninformative"), family="Task_*"),
        costing("net", "spurious", 0.02, near_copies=("gross",)),
        costing("gross", "spurious", 0.03, near_copies=("net",)),
    )
    digest = digest_of(report.rows)
    assert labels(digest.topics) == ["Task_* (4 columns)", "gross (+1 alike)", "Task_4"]
    assert captions.company(digest.findings[1]) == "Related, with the same verdict: 'net'."
    assert report.answer.headline == (
        "2 of 7 attributes are spurious (gross and net), and 4 leak the outcome (Task_*)."
    )
    assert len(report.to_dict()["attributes"]) == len(report.attributes) == 7


def test_a_family_gives_the_reason_that_the_others_point_to():
    first = leak("Task_0", cost=0.1, family="Task_*", reason="It goes with 'Task_1'.")
    second = leak("Task_1", cost=0.02, family="Task_*", reason="It is empty without 'Work'.")
    (topic,) = digest_of(report_on(first, second).rows).findings
    assert topic.reason == "Task_1: It is empty without 'Work'."


def test_an_attribute_in_doubt_is_never_shown_as_safe():
    running = RunningScore(0.72, 0.86, {"flag": 0.13})
    report = report_on(
        doubtful("flag", 0.04, "stable"), finding("amount", "stable"), running=running
    )
    digest = digest_of(report.rows)
    shown = {group.key: labels(group.topics) for group in overview(report.answer, digest)}
    assert shown == {"doubtful": ["flag"], "stable": ["amount"]}
    assert captions.about(digest.findings[0], {}) == [
        "13.0 points of accuracy at stake",
        "the model reads it",
    ]
    assert report.answer.headline.endswith("but 1 may have been written after the fact (flag).")


def test_a_leak_names_its_step_as_people_say_it_and_json_keeps_the_label():
    report = report_on(
        leak("fee", "01_HOOFD_490", borderline=True), activity_names={"01_HOOFD_490": "Set fee"}
    )
    (topic,) = digest_of(report.rows).findings
    assert captions.about(topic, report.activity_names)[1] == (
        "the model reads it only from 'Set fee' on"
    )
    assert captions.standing(topic.lead) == "leak, borderline"
    assert [step.command for step in captions.overruling(topic)] == [
        "train --keep fee",
        "prepare --known-after fee=ACTIVITY",
    ]
    (row,) = report.to_dict()["attributes"]
    assert (row["known_after"], row["borderline"], row["used"]) == ("01_HOOFD_490", True, True)
    assert report.answer.steps[0].advice == (
        "No need to train again: this model already reads 'fee' only once filled in."
    )
