from dataclasses import replace

from made_up_runs import EVALUATION, IN_USE, forecasting_report, record_of
from procinv.learning.evaluation.scores import Baselines
from procinv.learning.targets.in_use import ScoreInUse
from procinv.reporting.forecast_quality import ForecastQuality


def test_each_forecast_in_use_is_held_against_its_best_plain_rule():
    record = forecasting_report().record
    quality = ForecastQuality(record, record.evaluation)
    activity, timing, outcome = quality.in_use
    assert [line.verdict.tone for line in (activity, timing, outcome)] == ["good", "", "bad"]
    assert "74.0%" in activity.figures and "85.0%" not in activity.figures
    assert timing.figures == IN_USE.targets["remaining-time"].reason
    assert outcome.verdict.startswith("Worse") and "0.68 for a rule by age" in outcome.figures
    (unscored,) = quality.unscored_in_use
    assert (unscored.name, "4.2 days" in unscored.figures) == ("remaining-time", True)


def test_where_the_rule_answers_its_lead_shows_and_the_models_coverage_does_not():
    score = ScoreInUse(822, "worse", None, 1.17, "age", True, mae_days=1.23, coverage=0.8)
    scores = replace(EVALUATION, in_use=replace(IN_USE, targets={"remaining-time": score}))
    (line,) = ForecastQuality(record_of(), scores).in_use
    assert "1.2 days, against 5% less" in line.figures and "80%" not in line.figures


def test_without_a_backtest_accuracy_is_held_against_the_better_baseline():
    scores = replace(EVALUATION, baselines=Baselines(majority=0.9, ngram=0.8))
    quality = ForecastQuality(record_of(), scores)
    assert quality.in_use == []
    (line,) = quality.unscored_in_use
    assert "85.0%, against 90.0%" in line.figures
