import numpy as np
import pytest

from procinv.auditing.change import _strength
from procinv.auditing.clusters import Clusters
from procinv.auditing.decisions import Decisions
from procinv.auditing.effects import shrunk_ratios
from procinv.auditing.sequence import in_doubt
from procinv.learning.targets.next_activity import NextActivity
from procinv.learning.targets.questions import OTHER
from small_logs import examples_of


def decisions_of(examples):
    return Decisions.of(examples, NextActivity().questions(examples, {}))


def test_decisions_are_the_events_with_a_choice_and_rare_outcomes_are_pooled():
    decisions = decisions_of(examples_of(["AB"] * 12 + ["AC"] * 6 + ["AD", "AE"]))
    assert decisions.events.tolist() == list(range(0, 40, 2))
    assert decisions.branch_answer.tolist() == [OTHER, 1, 2]
    assert decisions.chances[:3] == pytest.approx([0.1, 0.6, 0.3])
    assert decisions.branch[decisions.chosen].tolist() == [1] * 12 + [2] * 6 + [0, 0]


def test_what_the_history_settles_is_left_out():
    examples = examples_of(["AMB", "CMD", "AMB", "CME"] * 500)
    clusters = Clusters.in_blocks(examples.clusters)
    decisions = in_doubt(examples, decisions_of(examples), clusters, None)
    assert decisions.cases.tolist() == list(range(1, 2000, 2))
    assert decisions.chances == pytest.approx(0.5, abs=0.01)


def test_clusters_keep_groups_whole():
    groups = np.random.default_rng(0).integers(900, size=3000)
    clusters = Clusters.in_blocks(groups)
    assert len(set(zip(groups, clusters.of_case, strict=True))) == len(set(groups))
    assert 400 < clusters.count <= 500


def test_ratios_are_shrunk_by_as_much_as_chance_explains():
    expected = np.array([[100.0, 100.0]] * 2)
    ratios = shrunk_ratios(np.array([[105.0, 95.0], [150.0, 50.0]]), expected)
    prior = 100**2 / (50**2 - 100)
    assert ratios[0] == pytest.approx(1)
    assert ratios[1] == pytest.approx((np.array([150, 50]) + prior) / (100 + prior))


def test_the_strength_test_is_calibrated_and_measures_the_spread():
    random = np.random.default_rng(0)
    in_period = np.repeat(np.eye(4), 100, axis=0)

    def tested(shifts):
        return _strength(in_period * random.normal(shifts, 1, (400, 4)), np.full(4, 100.0))

    assert np.mean([tested(0).p < 0.05 for _ in range(1000)]) == pytest.approx(0.05, abs=0.02)
    changed = [tested([0.2, 0.2, -0.2, -0.2]) for _ in range(400)]
    assert np.mean([item.spread for item in changed]) == pytest.approx(0.2, abs=0.02)
    assert 0 < np.mean([item.rules_out(0.2) for item in changed]) < 0.05
