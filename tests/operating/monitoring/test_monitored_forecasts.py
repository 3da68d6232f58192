"""Times and outcomes are monitored too, and not only on the cases that have ended."""

from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

import procinv
from browsers import MARKUP
from procinv.core.examples import Examples
from procinv.core.point_in_time import log_as_of
from procinv.learning.evaluation.effect_strengths import effect_tests
from procinv.preparation.build import labelled
from procinv.runs.recent import started_since
from procinv.serving.app import create_app
from request_bodies import request_cases
from small_logs import START, log_of


def orders(count, *, start=0, seed=0, pace=1, rejected=0.3, large="large"):
    """Five a day, cut off at the last start. A `large` one takes 8 days a step, another 2."""
    random = np.random.default_rng(seed)
    size = random.choice(["small", "large"], count)
    traces = np.where(random.random(count) < rejected, "ACR", "ACP")
    log = log_of(list(traces), case_values={MARKUP: size})
    waits = np.where(size == large, 8, 2)[:, None] * random.uniform(0.7, 1.3, (count, 3)) * pace
    days = (start + np.arange(count) / 5)[:, None] + waits.cumsum(axis=1) - waits[:, :1]
    log = replace(log, times=START + (days.ravel() * 86_400).astype("timedelta64[s]"))
    return log_as_of(log, log.start_times[-1])


def later(count=600, **details):
    return orders(count, start=1000, seed=1, **details)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    data = procinv.prepare(
        orders(1500), dir=tmp_path_factory.mktemp("run"), end_activity=["P", "R"]
    )
    options = {"target": ["remaining-time"], "outcome": {"no": "R"}, "learner": "boosting"}
    return procinv.train(data, **options)


def statuses(found):
    return {check.name: check.status for check in found.checks.forecasts}


def test_unchanged_cases_raise_no_alarm(run):
    found = run.monitor(later())
    assert (found.alarms, statuses(found)["remaining-time"]) == ([], "holds")
    assert found.attributes["status"].tolist() == ["holds"]


def test_slower_cases_are_noticed_before_any_has_ended(run):
    found = run.monitor(later(120, pace=10))
    assert found.checks.open_cases == 120
    assert (found.worse, statuses(found)["outcome:no"]) == (["remaining-time"], "inconclusive")
    assert found.to_dict()["accuracy_fell"] and "accuracy" in found.alarms


def test_an_outcome_whose_rate_has_moved_is_worse(run):
    assert run.monitor(later(rejected=0.03)).worse == ["outcome:no"]


def test_an_effect_on_an_outcome_is_not_judged_by_the_quick_answers_alone(tmp_path):
    def claims(count, start, seed):
        """Twenty a day. Large ones are mostly refused, which takes 20 days; payment takes 1."""
        random = np.random.default_rng(seed)
        size = random.choice(["small", "large"], count)
        refused = random.random(count) < np.where(size == "large", 0.7, 0.2)
        log = log_of(list(np.where(refused, "AR", "AP")), case_values={"size": size})
        days = start + np.arange(count)[:, None] / 20 + np.outer(np.where(refused, 20, 1), [0, 1])
        return replace(log, times=START + (days.ravel() * 86_400).astype("timedelta64[s]"))

    data = procinv.prepare(claims(600, 0, 0), dir=tmp_path, end_activity=["P", "R"])
    run = procinv.train(data, outcome={"no": "R"}, method="erm", learner="boosting", report=False)

    def tested(count):
        log = claims(count, 100, 1)
        cut = labelled(Examples.from_log(log_as_of(log, log.start_times[-1])), data.options)
        tests = effect_tests(run._trained.predictor, cut, run.record.options, 10_000)
        events = tests["outcome:no"].choices.events if "outcome:no" in tests else []
        return set(cut.log.case_of_event[events])

    assert len(tested(300)) < 10  # in 15 days, many were paid and none refused
    assert set(range(490)) <= tested(900) <= set(range(800))  # all the old ones, none of 5 days


def test_an_attribute_that_turned_only_for_the_time_is_named(run):
    found = run.monitor(later(large="small"))
    (check,) = found.checks.attributes
    assert (check.status, check.forecast, check.multiplier < 0) == (
        "changed",
        "remaining-time",
        True,
    )
    assert found.to_frame().query("status == 'worse'")["name"].tolist() == ["remaining-time"]


def test_twenty_cases_are_too_few_to_tell(run):
    found = run.monitor(later(20))
    assert set(statuses(found).values()) == {"inconclusive"}
    assert (found.alarms, "too few" in found.headline) == ([], True)


def test_predict_worklist_and_serve_warn_of_a_respelled_field(run):
    log = later(100)
    shouted = log.case_values[MARKUP].cat.rename_categories(str.upper)
    log = replace(log, case_values=log.case_values.assign(**{MARKUP: shouted}))
    (warning,) = run.predict(log).attrs["warnings"]
    assert warning.kind == "field-respelled"
    assert warning in run.worklist(log).warnings
    answer = TestClient(create_app(run)).post("/predict", json={"cases": request_cases(log)})
    assert warning in answer.json()["warnings"]


def test_since_is_in_the_zone_of_the_log():
    log = later(100)
    first_day = str((log.start_times[50]).astype("datetime64[D]"))
    in_tokyo = replace(log.schema, options=replace(log.schema.options, timezone="Asia/Tokyo"))
    counts = [started_since(each, first_day).sum() for each in (log, replace(log, schema=in_tokyo))]
    assert counts == [50, 51]


def test_the_pace_is_watched_even_without_a_time_target(tmp_path):
    data = procinv.prepare(orders(600), dir=tmp_path, end_activity=["P", "R"])
    run = procinv.train(data, method="erm", learner="boosting", report=False)
    steady, slow = (statuses(run.monitor(later(pace=pace)))["remaining-time"] for pace in (1, 4))
    assert (steady, slow) == ("holds", "worse")


def test_a_slowdown_shows_in_an_export_that_still_holds_the_training_cases(run):
    log = orders(1700)
    starts = log.start_times[log.case_of_event]
    slow = np.where(log.case_of_event >= 1500, 4, 1)
    found = run.monitor(
        log_as_of(replace(log, times=starts + (log.times - starts) * slow), starts[-1])
    )
    assert "remaining-time" in found.worse
