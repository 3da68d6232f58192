from dataclasses import replace

from made_up_runs import EVALUATION, IN_USE, forecasting_report, record_of
from procinv.learning.evaluation.scores import Baselines
from procinv.reporting import forecast_quality


def test_each_forecast_in_use_is_held_against_its_best_plain_rule():
    record = forecasting_report().record
    activity, timing, outcome = forecast_quality.in_use(record, record.evaluation)
    assert [line.tone for line in (activity, timing, outcome)] == ["good", "", "bad"]
    assert "74.0%" in activity.figures and "85.0%" not in activity.figures
    assert timing.figures == IN_USE.targets["remaining-time"].reason
    assert outcome.sentence.startswith("Worse") and "0.68 for a rule by age" in outcome.figures
    (unscored,) = forecast_quality.unscored_in_use(record, record.evaluation)
    assert (unscored.name, "4.2 days" in unscored.figures) == ("remaining-time", True)


def test_without_a_backtest_accuracy_is_held_against_the_better_baseline():
    scores = replace(EVALUATION, baselines=Baselines(majority=0.9, ngram=0.8))
    assert forecast_quality.in_use(record_of(), scores) == []
    (line,) = forecast_quality.unscored_in_use(record_of(), scores)
    assert "85.0%, against 90.0%" in line.figures
