import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import procinv
from command_line import call, document
from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.learning.targets.column_outcome import ColumnOutcome
from small_logs import log_of

AS_OF = "2024-04-01"
QUICK = {"method": "erm", "learner": "boosting", "report": False}


@pytest.fixture(scope="module")
def tickets():
    """Hard tickets overrun more often. `met` turns at the closing, five days after `Resolve`; the
    export stamps `overrun`, and the `fine` and `band` that follow from it, on every row."""
    random, rows = np.random.default_rng(0), []
    for case, start in enumerate(pd.date_range("2024-01-01 01:00", periods=600, freq="4h")):
        hard = random.random() < 0.4
        overrun = round(random.normal(4 if hard else -4, 6), 1)
        days = np.cumsum([0, random.uniform(0.1, 1), random.uniform(1, 9), 5])
        for activity, day in zip(["Open", "Work", "Resolve", "Close"], days, strict=True):
            time, met = (
                (start + pd.Timedelta(days=day)).round("s"),
                activity != "Close" or overrun <= 0,
            )
            stamped = (
                overrun,
                max(overrun, 0) * (case % 3 == 0),
                "abc"[np.digitize(overrun, [0.05, 5])],
            )
            rows.append((f"t{case}", activity, time, ["easy", "hard"][hard], met, *stamped))
    names = ["case", "activity", "time", "kind", "met", "overrun", "fine", "band"]
    return pd.DataFrame(rows, columns=names)


@pytest.fixture(scope="module")
def data(tickets, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tickets")
    return procinv.prepare(tickets, as_of=AS_OF, until="Resolve", dir=folder)


@pytest.mark.parametrize(
    ("condition", "answers"),
    [
        ("cost>=2", [1, 0, 0]),
        ("cost < 2", [0, 1, 0]),
        ("cost==2.0", [1, 0, 0]),
        ("cost!=2", [0, 1, 1]),
        ("cost==", [0, 0, 1]),
        ("sta*=='won*'", [1, 0, 0]),
        ("paid==WAHR", [0, 1, 0]),
        ("paid==0", [1, 0, 0]),
    ],
)
def test_the_answer_is_of_the_last_value_and_unknown_for_an_open_case(condition, answers):
    values = {
        "cost": [1, 2, 2, 1, np.nan, np.nan, 2, 2],
        "paid": pd.array([None, False, False, True, None, None, True, True], "boolean"),
        "state": ["new", "Won't do", "Won't do", "done", None, None, "new", "Won't do"],
    }
    examples = Examples.from_log(log_of(["AB"] * 4, event_values=values), np.arange(4) == 3)
    truth = ColumnOutcome("x", condition).truth(examples).values
    np.testing.assert_array_equal(truth[::2], [*answers, np.nan])
    assert np.isnan(truth[1::2]).all()


def test_under_a_milestone_the_answer_waits_for_the_end_of_the_case(tickets, data):
    log = data.examples.log
    truth = ColumnOutcome("x", "met==false").truth(data.examples).values[log.offsets[:-1]]
    closed = tickets.query("activity == 'Close' and time <= @AS_OF").set_index("case")
    assert (~data.examples.open_cases).sum() > len(closed)
    np.testing.assert_array_equal(truth, (~closed.met).astype(float).reindex(log.case_ids))


@pytest.mark.parametrize("condition", ["met==false", "overrun>0"])
def test_no_model_reads_the_last_value_or_what_is_computed_from_it(tickets, data, condition):
    run = procinv.train(data, outcome_if={"breach": condition}, **QUICK)
    assert (run.record.reads, run.record.options.drop) == (["kind"], ())
    first = tickets.query("activity == 'Open' and time > @AS_OF")
    said = run.predict(first).set_index("case")["outcome:breach"][first.case]
    assert roc_auc_score(first.overrun > 0, said) == pytest.approx(
        roc_auc_score(first.overrun > 0, first.kind == "hard"), abs=0.08
    )
    listed = run.worklist(tickets, as_of=AS_OF, sort="outcome:breach")
    came = tickets.groupby("case").overrun.last()[listed.cases.case] > 0
    assert listed.replay.outcome.hits == came.sum()
    assert listed.cases.reasons[0][0].startswith("'kind' is 'hard'")


def test_values_that_are_dated_earlier_are_read(tickets, tmp_path):
    early = tickets.assign(met=(tickets.activity == "Open") | (tickets.overrun <= 0)).iloc[:, :5]
    run = procinv.train(
        procinv.prepare(early, dir=tmp_path), outcome_if={"x": "met==false"}, **QUICK
    )
    said = run.predict(early.query("activity in ['Open', 'Work']")).set_index("case")["outcome:x"]
    assert roc_auc_score(~early.groupby("case").met.last()[said.index], said) == 1


def test_the_attribute_may_be_the_column_of_activities(tickets):
    rows = tickets.query("case in ['t0', 't1']").iloc[:-1]
    examples = Examples.from_log(procinv.read_log(rows), np.zeros(2, bool))
    assert ColumnOutcome("x", "activity==Close").last_values(examples)[1].tolist() == [1, 0]


def test_a_name_cannot_be_given_to_two_conditions(data):
    words = ("--outcome-if", "x=overrun>0", "--outcome-if", "x=overrun>5", "--dir", data.workspace)
    assert "given twice" in call("train", *words, status=2).stderr


def test_the_audit_judges_for_the_outcome(data):
    found = document("audit", "--outcome-if", "breach=overrun>0", "--dir", data.workspace)
    verdicts = {row["name"]: row["verdict"] for row in found["attributes"]}
    assert [verdicts[name] for name in ("overrun", "fine", "band")] == ["leak"] * 3
    assert verdicts["kind"] in ("stable", "inconclusive")


@pytest.mark.parametrize(
    ("condition", "more", "told"),
    [
        ("met=false", {}, "has no condition"),
        ("mett==false", {}, "Did you mean 'met'"),
        ("overrun=>1", {}, "has no condition"),
        ("met==late", {}, "'false' and 'true'"),
        ("overrun<100", {}, "every case"),
        ("kind>1", {}, "compares numbers"),
        ("overrun>fine", {}, "compares numbers"),
        ("overrun>0", {"keep": "overrun"}, "never an input"),
        ("overrun>0", {"outcome": {"x": "Work"}}, "Two outcomes"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(data, condition, more, told):
    with pytest.raises(ProcinvError, match=told):
        procinv.train(data, outcome_if={"x": condition}, **more, **QUICK)
