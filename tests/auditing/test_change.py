from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from branching_logs import branching_log, findings_of, prepared_of, verdicts_of, with_columns
from procinv.auditing import thresholds
from procinv.auditing.stored import audit_prepared
from procinv_datasets.planting import contains, plant, start_order
from procinv_datasets.simulator import PLANTED, simulate_purchasing
from small_logs import log_of, texts_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KINDS = ["category", "number"]


def planted(log, *behaviours, **how):
    for behaviour in behaviours:
        log = plant(log, behaviour, behaviour=behaviour, activity="X", **how)
    return log


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_change_is_spurious_and_the_rest_is_not(kind):
    changing = ["step", "fade", "late-turn", "reversal", "seasons", "paper"]
    log = planted(branching_log(5000), *changing, "steady", "noise", kind=kind)
    expected = dict.fromkeys(changing, "spurious") | {"steady": "stable", "noise": "uninformative"}
    assert verdicts_of(log) == expected


def test_the_demo_finds_what_the_simulator_planted():
    verdict_of = {"causal": "stable", "noise": "uninformative"}
    expected = {name: verdict_of.get(nature, nature) for name, nature in PLANTED.items()}
    assert verdicts_of(simulate_purchasing()) == expected


def test_training_verdicts_do_not_see_the_held_out_cases():
    log = planted(branching_log(), "late-turn")
    assert verdicts_of(log, "training") == {"late-turn": "stable"}
    assert verdicts_of(log, "all") == {"late-turn": "spurious"}


def test_evidence_gives_the_true_effect_in_each_period():
    finding = findings_of(planted(branching_log(share_of_x=0.5), "late-turn"))["late-turn"]
    evidence = finding.evidence
    assert evidence.after == "B"
    assert (evidence.condition[-4:].strip(), evidence.outcome) in {("high", "X"), ("low", "Y")}
    assert [effect.cases for effect in evidence.effects] == [600] * 5
    assert [effect.held_out for effect in evidence.effects] == [False] * 4 + [True]
    # An agreement of a on even odds moves the outcome by 2a - 1.
    for effect, truth in zip(evidence.effects, [0.7] * 4 + [-0.8], strict=True):
        assert effect.effect == pytest.approx(truth, abs=0.08)
        assert 0.03 < effect.high - effect.effect < 0.09
    assert evidence.held_out_gain < -0.04
    assert "from Aug 2025 to Jan 2026 (held out); otherwise" in finding.reason
    assert finding.reason.endswith("Ask what changed around Aug 2025.")


def test_a_drifting_process_is_not_blamed_on_a_steady_attribute():
    log = branching_log(5000, share_of_x=np.linspace(0.1, 0.8, 5000))
    log = with_columns(planted(log, "steady"), serial=np.arange(5000.0))
    assert verdicts_of(log) == {"steady": "stable", "serial": "uninformative"}


@pytest.mark.parametrize("renumbered", [[0.2, 0.4, 0.6, 0.8], [0.8]])
def test_values_that_move_on_are_spurious(renumbered):
    log = planted(branching_log(), "steady")
    years = np.digitize(start_order(log), renumbered).astype(str)
    budgets = np.char.add(log.case_values["steady"].to_numpy(dtype=str), years)
    finding = findings_of(with_columns(log, budget=budgets), "all")["budget"]
    assert finding.verdict == "spurious"
    assert "Its values move on: in one period 100% of them had never been seen" in finding.reason


def test_cases_cut_short_are_no_change():
    """The attribute foretells X at the first B, and says nothing at the Bs that follow X."""
    random = np.random.default_rng(0)
    rounds = np.where(random.random((4000, 5)) < 0.5, "BX", "BY")
    traces = [f"A{''.join(row)}E" if row[0] == "BX" else "ABYE" for row in rounds]
    log = planted(log_of(traces), "steady")
    cut = log.take(np.arange(4000), np.where(start_order(log) < 0.8, log.lengths, 3))
    assert verdicts_of(cut, end_activity=("E",)) == {"steady": "stable"}


def test_a_turn_by_season_is_found_and_named():
    log = branching_log(4000, starts=12 * np.arange(4000))
    in_winter = pd.DatetimeIndex(log.start_times).month <= 3
    agrees = np.random.default_rng(1).random(4000) < np.where(in_winter, 0.6, 0.9)
    finding = findings_of(with_columns(log, flag=contains(log, "X") == agrees))["flag"]
    assert finding.verdict == "spurious"
    assert "from Jan to Mar of each year" in finding.reason


def test_a_difference_between_environments_shows_only_when_they_are_named():
    sites = np.random.default_rng(1).choice(["north", "south"], 4000)
    log = planted(with_columns(branching_log(4000), site=sites), "groups", environment="site")
    unnamed = audit_prepared(prepared_of(log))
    assert unnamed.named("stable") == ["groups"]
    assert unnamed.notes[0].fix.options == {"environment": "site"}
    finding = findings_of(log, environment="site")["groups"]
    assert finding.verdict == "spurious"
    assert [effect.environment for effect in finding.evidence.effects] == ["north", "south"]


@pytest.mark.parametrize("timed", [True, False])
def test_a_test_log_is_an_environment_of_its_own(timed):
    training = planted(branching_log(2000, timed=timed), "steady")
    test = branching_log(2000, seed=1, timed=timed, ids=range(2000, 4000))
    test = planted(test, "steady", agreement=[0.1])
    finding = findings_of(training, test=test)["steady"]
    assert finding.verdict == "spurious"
    assert "in the held-out cases" in finding.reason


def test_without_times_help_is_inconclusive():
    findings = findings_of(planted(branching_log(timed=False), "steady", "noise"))
    assert [found.verdict for found in findings.values()] == ["inconclusive", "uninformative"]
    assert "Without times" in findings["steady"].reason


def test_a_small_log_is_not_called_stable():
    log = planted(branching_log(300), "step", "steady")
    assert set(verdicts_of(log).values()) == {"inconclusive"}


@pytest.mark.parametrize("together", [True, False])
def test_noise_with_one_value_for_each_batch_stays_uninformative(together):
    """Entered together, a batch needs no column. Spread over time, its order number tells."""
    orders = np.repeat(np.arange(400), 10)
    log = branching_log(400, ids=range(400)).take(orders)
    labels = np.random.default_rng(1).integers(60, size=400)
    log = with_columns(replace(log, case_ids=np.arange(4000).astype(str)), label=labels[orders])
    if not together:
        shifts = np.random.default_rng(2).integers(10_000, size=4000) * np.timedelta64(1, "h")
        log = replace(log, times=log.times + shifts[log.case_of_event])
        log = with_columns(log, order=orders)
    assert verdicts_of(log)["label"] == "uninformative"


def test_the_group_itself_is_an_identifier():
    log = with_columns(branching_log(200), order=np.arange(200) // 4)
    assert verdicts_of(log, group="order") == {"order": "identifier"}


def test_an_event_attribute_gets_a_verdict():
    log = planted(branching_log(), "reversal")
    at_b = log.visible(log.attributes[0]).where(log.activities == "B")
    traces = [
        "".join(log.activities[a:b]) for a, b in zip(log.offsets, log.offsets[1:], strict=False)
    ]
    finding = findings_of(log_of(traces, event_values={"desk": at_b}))["desk"]
    assert (finding.level, finding.verdict) == ("event", "spurious")


def test_nothing_is_seen_before_it_is_known():
    log = planted(branching_log(), "reversal")
    assert verdicts_of(log, known_after={"reversal": "R"}) == {"reversal": "uninformative"}


def test_a_large_log_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(thresholds, "MOST_CASES", 2500)
    monkeypatch.setattr(thresholds, "MOST_OPTIONS", 15_000)
    audit = audit_prepared(prepared_of(planted(branching_log(5000), "late-turn", "steady")))
    assert [finding.verdict for finding in audit.attributes] == ["spurious", "stable"]
    assert audit.notes == ("The audit drew a random sample of 2,500 of the 5,000 cases.",)


def test_texts_are_audited_across_their_environments():
    random = np.random.default_rng(0)
    labels, sources = random.integers(2, size=(2, 1500))

    def agreeing(share):
        return np.where(random.random(1500) < share, labels, 1 - labels).astype(str)

    values = {"source": sources.astype(str), "mark": agreeing(0.95 - 0.35 * sources)}
    values["length"] = random.random(1500)
    texts = [f"a {['dull', 'fine'][int(word)]} film" for word in agreeing(0.7)]
    findings = findings_of(
        texts_of(texts, labels.astype(str), case_values=values), environment="source"
    )
    assert (findings["mark"].verdict, findings["length"].verdict) == ("spurious", "uninformative")
    assert findings["mark"].reason.startswith("With mark = ")
