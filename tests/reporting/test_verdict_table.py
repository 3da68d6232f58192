from dataclasses import replace

from made_up_runs import audit_of, costing, doubtful, finding, leak, report_on
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Audit
from procinv.runs.record import TargetRecord


def cells(report):
    return {
        topic.label: [(cell.lead.standing, cell.reading) for cell in topic.cells]
        for topic in report.table.topics()
    }


def test_findings_come_in_order_of_cost_and_slight_ones_stay_out_of_the_headline():
    report = report_on(
        costing("small", "spurious", 0.002),
        costing("team", "spurious", 0.02),
        doubtful("flag", 0.04),
        leak("paid", "Pay", 0.13),
        finding("number", "identifier"),
        finding("amount", "stable"),
    )
    assert list(cells(report)) == ["paid", "flag", "team", "amount", "small", "number"]
    assert report.answer.headline == (
        "1 attribute is spurious (team), 1 is a leak (paid) and 1 may have been written after the "
        "fact (flag)."
    )
    assert "small" not in report_on(costing("small", "spurious", 0.002)).answer.headline
    assert "small" in report_on(costing("small", "leak", 0.002)).answer.headline


def test_a_family_and_near_copies_count_once_but_keep_their_rows_in_json():
    report = report_on(
        *(leak(f"Task_{n}", "Work", 0.1 - n / 100, family="Task_*") for n in range(4)),
        replace(finding("Task_4", "uninformative"), family="Task_*"),
        costing("net", "spurious", 0.02, near_copies=("gross",)),
        costing("gross", "spurious", 0.03, near_copies=("net",)),
    )
    assert list(cells(report)) == ["Task_* (4 columns)", "gross (+1 alike)", "Task_4"]
    assert report.answer.headline == "1 attribute is spurious (gross) and 1 is a leak (Task_*)."
    assert len(report.to_dict()["attributes"]) == len(report.attributes) == 7


def test_an_attribute_is_safe_only_if_it_is_safe_for_every_forecast():
    verdicts = {"team": "stable", "amount": "stable", "size": "uninformative"}
    timing = Audit(
        "all",
        (
            costing("team", "spurious", 0.1),
            finding("amount", "uninformative"),
            finding("size", "stable"),
        ),
    )
    report = report_on(
        *audit_of(verdicts).attributes,
        options=TrainOptions(target=("remaining-time",)),
        targets={"remaining-time": TargetRecord(("size",), timing, timing)},
    )
    assert cells(report) == {
        "team": [("stable", "read"), ("spurious", "not read")],
        "amount": [("stable", "read"), ("uninformative", "not read")],
        "size": [("uninformative", "not read"), ("stable", "read")],
    }
    assert (report.safe, report.spurious) == (["amount", "size"], [])
    assert report.answer.headline == "1 attribute is spurious (team)."
    groups = {group.key: set(group.names) for group in report.answer.groups}
    assert groups == {"spurious": {"team"}, "stable": {"amount", "size"}}
    team = next(row for row in report.to_dict()["attributes"] if row["name"] == "team")
    assert [own["verdict"] for own in team["forecasts"].values()] == ["stable", "spurious"]
    assert len(report.to_frame().query("verdict == 'stable' and used and run == 'run'")) == 3


def test_a_spurious_attribute_that_passed_its_trial_is_not_counted_as_misleading():
    report = report_on(costing("staff", "spurious", 0.05), relies_on=("staff",))
    assert cells(report) == {"staff": [("spurious", "read, still helps")]}
    assert "staff" not in report.answer.headline
    assert report.answer.steps == ()


def test_an_attribute_in_doubt_is_never_safe():
    report = report_on(doubtful("flag", 0.04, "stable"), finding("amount", "stable"))
    assert report.safe == ["amount"]


def test_an_unread_attribute_is_not_said_to_have_helped():
    report = report_on(finding("constant", "uninformative"))
    opened = replace(report.record.masks, attributes={"constant": 20.0})
    (row,) = report_on(finding("constant", "uninformative"), masks=opened).rows
    assert (row.used, row.remarks) == (False, ())
