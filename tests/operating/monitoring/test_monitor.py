import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import procinv
from procinv.learning.evaluation.scores import EffectStrength
from procinv.operating.monitoring.effects import judge
from procinv_cli.main import main
from procinv_datasets import planting
from procinv_datasets.xes import write_xes
from small_logs import log_of

HINT = "<b>hint</b>"


def cases(count, *, agreement=0.9, approved=0.5, start=0, seed=0):
    """After A comes B or C, which the hint foretells; then D or E, which the size foretells."""
    random = np.random.default_rng(seed)
    first, second = random.random(count) < approved, random.random(count) < 0.5
    traces = [f"A{'CB'[int(a)]}{'ED'[int(b)]}Z" for a, b in zip(first, second, strict=True)]
    values = {
        HINT: np.where(first == (random.random(count) < agreement), "yes", "no"),
        "size": random.normal(2.0 * second),
        "noise": random.choice(list("pqr"), count),
    }
    return log_of(traces, starts=24 * (start + np.arange(count)), case_values=values)


def newer(count=800, **details):
    return cases(count, start=5000, seed=1, **details)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Only a copy of the run's folder is left."""
    folder = tmp_path_factory.mktemp("monitored")
    run = procinv.train(procinv.prepare(cases(2000), dir=folder / "workspace"), method="erm")
    shutil.move(run.path, folder / "model")
    shutil.rmtree(folder / "workspace")
    return procinv.load_run(folder / "model")


def statuses(found):
    return dict(zip(found.attributes["name"], found.attributes["status"], strict=True))


def test_steady_cases_raise_no_alarm(run):
    found = run.monitor(newer())
    assert statuses(found) == {HINT: "holds", "size": "holds", "noise": "slight"}
    assert found.accuracy == pytest.approx(found.expected_accuracy, abs=0.02)
    assert not (found.alarms or found.checks.warnings)


@pytest.mark.parametrize(
    ("agreement", "word"), [(0.3, "reversed"), (0.5, "gone"), (0.7, "weakened")]
)
def test_an_attribute_that_turned_is_named_and_no_other(run, agreement, word):
    found = run.monitor(newer(agreement=agreement))
    assert found.changed == [HINT]
    assert word in found.checks.attributes[0].reason
    assert found.worse == ["next-activity"]


def test_the_multiplier_is_the_ratio_of_the_log_odds(run):
    then, now = (run.monitor(newer(4000, agreement=share)).attributes for share in (0.9, 0.7))
    then, now = (rows.set_index("name")["multiplier"][HINT] for rows in (then, now))
    assert now / then == pytest.approx(np.log(0.7 / 0.3) / np.log(0.9 / 0.1), abs=0.06)


def test_a_drift_of_the_process_is_blamed_on_no_attribute(run):
    assert run.monitor(newer(approved=0.9)).changed == []


@pytest.mark.parametrize(("agreement", "changed"), [(0.9, []), (0.3, [HINT])])
def test_a_batch_of_like_cases_counts_once(run, agreement, changed):
    log = newer(60, agreement=agreement).take(np.arange(60).repeat(25))
    found = run.monitor(replace(log, case_ids=np.arange(1500).astype(str).astype(object)))
    assert found.changed == changed
    assert bool(found.worse) == bool(changed)


def test_recoded_values_are_a_change(run):
    log = newer()
    recoded = log.case_values.assign(
        **{HINT: log.case_values[HINT].cat.rename_categories(str.upper)}
    )
    found = run.monitor(replace(log, case_values=recoded))
    assert found.changed == [HINT]
    assert set(found.checks.attributes[0].new_values) == {"YES", "NO"}


@pytest.mark.parametrize(
    ("name", "value", "kind"), [("size", np.nan, "field-blank"), (HINT, "no", "field-constant")]
)
def test_a_field_that_has_broken_is_named(run, name, value, kind):
    log = newer(300)
    column = log.case_values[name].copy()
    column[:] = value
    found = run.monitor(replace(log, case_values=log.case_values.assign(**{name: column})))
    assert (found.changed, found.checks.attributes[0].reason.kind) == ([name], kind)


def test_a_reason_gives_the_plain_rates(run):
    log = newer(agreement=0.3)
    rates = run.monitor(log).checks.attributes[0].rates
    said_yes = (log.case_values[HINT] == rates.figures["condition"].split(" = ")[1]).to_numpy()
    came = log.activities[log.offsets[:-1] + 1] == rates.figures["answer"][-2]
    assert rates.figures["came"] == pytest.approx([came[said_yes].mean(), came[~said_yes].mean()])
    assert rates.figures["expected"] == pytest.approx([0.9, 0.1], abs=0.05)


def test_open_cases_are_not_scored_as_ended(run):
    log = newer(100)
    found = run.monitor(log.take(np.arange(100), np.full(100, 3)))
    assert (found.checks.open_cases, found.checks.evaluation.examples) == (100, 200)


def test_a_single_case_is_too_little_to_tell(run):
    found = run.monitor(newer(1, agreement=0))
    assert found.changed == []
    assert [check.status for check in found.checks.forecasts] != ["holds"]


def test_a_whole_export_is_judged_by_the_cases_since_training(run):
    log = cases(2000)
    turned = cases(2000, agreement=0.1).case_values
    values = pd.concat([log.case_values[:1600], turned[1600:]])
    found = run.monitor(replace(log, case_values=values))
    assert (found.checks.cases, found.checks.evaluation.cases) == (2000, 400)
    assert (found.changed, found.worse) == ([HINT], ["next-activity"])
    assert found.checks.attributes[0].multiplier < 0


def test_cases_that_the_run_learned_from_give_no_plain_all_clear(run):
    checks = run.monitor(cases(1620)).checks
    (seen,) = checks.warnings
    assert (checks.mostly_seen, seen.figures["count"]) == (True, 1600)


def test_since_leaves_out_earlier_cases(run):
    log = cases(3000, seed=2)
    since = str(pd.Timestamp(log.start_times[2500]).date())
    assert run.monitor(log, since=since).checks.cases == 500
    for since in ("last week", "2099-01-01"):
        with pytest.raises(procinv.ProcinvError, match="`since`"):
            run.monitor(log, since=since)


@pytest.mark.parametrize(
    ("now", "then", "tests", "status"),
    [
        ((0.6, 0.1, 0.4), (1, 0.05, 0.4), 1, "changed"),
        ((0.6, 0.1, 0.4), (1, 0.05, 0.4), 100, "inconclusive"),
        ((0.6, 0.05, 0.4), (0.6, 0.05, 0.4), 1, "holds"),
        ((0.9, 0.001, 5), (1, 0.001, 5), 1, "holds"),
        ((0, 0.01, 0.001), (1, 0.01, 0.001), 1, "slight"),
        ((-1, 0.1, 0.4), (-1, 0.1, 0.4), 1, "changed"),
        ((2, 0.1, 0.1), (1, 0.1, 0.1), 1, "changed"),
        ((0.6, 0.02, 0.4), None, 1, "holds"),
        ((0.1, 0.05, 0.4), None, 1, "changed"),
    ],
)
def test_a_change_is_beyond_chance_and_large_enough_to_matter(now, then, tests, status):
    assert judge(EffectStrength(*now), then and EffectStrength(*then), 0, tests)[0] == status


def test_texts_are_monitored_too(tmp_path):
    def reviews(agreement):
        liked = np.arange(600) % 2 == 0
        says = liked == (np.random.default_rng(0).random(600) < agreement)
        labels, shops = np.where(liked, "up", "down"), np.where(says, "north", "south")
        return pd.DataFrame({"text": "a film", "label": labels, "shop": shops})

    prepared = procinv.prepare(reviews(0.9), dir=tmp_path, kind="text")
    run = procinv.train(prepared, method="erm", report=False, settings={"steps": 200})
    assert [run.monitor(reviews(it)).changed for it in (0.9, 0.2)] == [[], ["shop"]]


@pytest.mark.real_data
def test_a_planted_attribute_that_turns_in_a_real_log(real_data, tmp_path):
    log = procinv.read_log(real_data / "logs" / "helpdesk.xes.gz", reader="stream")
    log = planting.shuffle_start_times(log)
    activity, later = planting.telling_activity(log), planting.start_order(log) > 0.78

    def planted(side, agreement):
        part = log.take(np.flatnonzero(side))
        return planting.plant(part, "planted", activity=activity, agreement=[agreement])

    prepared = procinv.prepare(planted(~later, 0.9), dir=tmp_path)
    run = procinv.train(prepared, method="erm", settings={"steps": 300})
    assert [run.monitor(planted(later, it)).changed for it in (0.9, 0.3)] == [[], ["planted"]]


@pytest.fixture
def monitor(run, tmp_path):
    def invoke(log, *arguments):
        write_xes(log, tmp_path / "new.xes")
        common = [str(tmp_path / "new.xes"), "--reader", "stream", "--run", str(run.path)]
        return CliRunner().invoke(main, ["monitor", *common, *arguments])

    return invoke


def test_the_command_prints_json_and_fails_on_a_change(monitor):
    result = monitor(newer(agreement=0.3), "--json", "--fail-on", "changed")
    document = json.loads(result.stdout)
    assert result.exit_code == 3
    assert (document["changed"], document["new_activities"]) == ([HINT], [])
    assert document["accuracy"] < document["expected_accuracy"]
    assert document["attributes"][0]["multiplier"] < 0


def test_the_command_fails_only_on_what_it_is_told_to(monitor, tmp_path):
    log = newer(300)
    log = replace(log, activities=log.activities.rename_categories({"E": "<i>Escalate"}))
    result = monitor(log, "--fail-on", "changed", "--html", str(tmp_path / "page.html"))
    assert result.exit_code == 0
    assert "'<i>Escalate'" in result.stdout
    page = (tmp_path / "page.html").read_text()
    assert "&lt;i&gt;Escalate" in page
    assert "&lt;b&gt;hint" in page
    assert HINT not in page
    assert monitor(log, "--fail-on", "new-activities").exit_code == 3


def test_a_log_without_a_column_that_the_run_relies_on(monitor):
    log = newer(300).without(["size"])
    assert monitor(log).exit_code == 2
    result = monitor(log, "--allow-missing")
    assert result.exit_code == 0
    assert "relies on 'size'" in result.stderr


def test_an_effect_that_looks_larger_on_memorised_cases_has_not_changed():
    then, now = (EffectStrength(multiplier, error=0.05, size=0.2) for multiplier in (1.0, 3.0))
    assert [judge(now, then, 0, 1, memorised)[0] for memorised in (False, True)] == [
        "changed",
        "holds",
    ]


def test_cases_of_one_day_and_the_one_route_are_no_batch(tmp_path):
    def orders(days, first, wait):
        starts = 24 * (first + np.arange(days).repeat(20))
        log = log_of(["AZ"] * len(starts), starts=starts)
        waits = 1 + np.random.default_rng(first).poisson(wait, log.case_count)
        log.times[1::2] = log.times[::2] + waits.astype("timedelta64[D]")
        return log

    data = procinv.prepare(orders(60, 0, 3), end_activity=["Z"], dir=tmp_path)
    run = procinv.train(data, learner="boosting", target=["remaining-time"], report=False)
    found = [run.monitor(orders(7, 100, wait)).worse for wait in (3, 9)]
    assert found == [[], ["remaining-time"]]
