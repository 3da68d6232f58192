import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from procinv.core.options.training import TrainOptions
from procinv.learning.features.encoder import fit_encoder
from procinv.learning.learners.lstm.network import Network
from procinv.learning.learners.lstm.objective import ClassAnswers
from procinv.learning.learners.lstm.optimiser import Optimiser
from procinv.learning.learners.settings import Settings
from procinv.learning.methods.easp import EaspObjective, EaspSettings
from procinv.runs.training import train_run
from toy_data import prepared, quick_run, toy_examples


def easp(**settings):
    """A network whose features are the sequence, `hint` and `noise`."""
    examples = toy_examples("log", cases=40)
    encoder, _ = fit_encoder(examples, examples.log.attributes, times=False)
    network = Network(encoder, width=2, hidden=2, outputs=2)
    task = SimpleNamespace(settings=EaspSettings(**settings), options=TrainOptions())
    return EaspObjective(task, network, np.random.default_rng(0))


def move(method, step, by):
    with torch.no_grad():
        method.network.first_layer += torch.tensor(by)[method.network.feature_of_row, None]
    method.after_step(step)
    return method.network.masks.tolist()


def test_two_mask_updates_worked_by_hand():
    method = easp(mean_rate=0.5, variance_memory=0.75, scaling=2, warm_up=1)
    # Step 1: v = 0.25 * (2², 4², 0) = (1, 4, 0), and the means move halfway. It is warm-up.
    assert move(method, 1, [2.0, 4.0, 0.0]) == [-1, -1, -1]
    # Step 2: the weights lie (1, 4, 2) from their means, so v = (1, 7, 1), whose mean is 3.
    # Masks: -1 + 3 - 2v = (0, -12, 0).
    assert move(method, 2, [0.0, 2.0, 2.0]) == pytest.approx([0, -12, 0], abs=1e-5)
    # Step 3: they lie (4.5, 2, 1) away, so v = (5.8125, 6.25, 1), whose mean is 4.354167.
    # The sequence's mask would be -7.270833, and is turned positive.
    assert move(method, 3, [4.0, 0.0, 0.0]) == pytest.approx(
        [7.270833, -20.145833, 2.354167], abs=1e-4
    )


@pytest.mark.parametrize(
    ("absolute", "expected"),
    [
        ("sequence", [10, -10, -10]),
        ("attributes", [-10, 10, 10]),
        ("all", [10, 10, 10]),
        ("none", [-10, -10, -10]),
    ],
)
def test_the_absolute_value_goes_where_it_is_set(absolute, expected):
    method = easp(variance_memory=0, warm_up=0, absolute=absolute)
    assert move(method, 1, [1.0, 1.0, 1.0]) == pytest.approx(expected, abs=1e-4)


def test_large_initial_weights_are_no_variance():
    assert move(easp(warm_up=0, absolute="none"), 1, [0.0, 0.0, 0.0]) == [-1, -1, -1]


def test_the_loss_is_the_risk_plus_the_pooled_penalty():
    method = easp(penalty=10, penalty_start=0, split_penalty=False)
    logits, both = torch.tensor([[math.log(3), 0.0]] * 2), np.arange(2)
    loss = method.loss(ClassAnswers(logits, torch.tensor([0, 1]), 1.0, both, both), step=1)
    risk = -(math.log(3 / 4) + math.log(1 / 4)) / 2
    assert loss.item() == pytest.approx(risk + 10 * math.log(3) ** 2 / 16)


def test_the_optimiser_is_adam_on_the_regularised_loss():
    ours, theirs = easp().network, easp().network
    theirs.load_state_dict(ours.state_dict())
    settings = Settings(l1=0.03, l2=0.02, weight_decay=0.1, attribute_prior=0)
    optimiser = Optimiser(ours, settings, examples=10)
    reference = torch.optim.AdamW(theirs.parameters(), settings.learning_rate, weight_decay=0.1)

    def loss_of(network):
        return sum((weight - 0.3).square().sum() for weight in network.parameters()) / 20

    for _ in range(5):
        optimiser.step(loss_of(ours), scale=4.0)
        size = sum((0.03 * w.abs() + 0.02 * w.square()).sum() for w in theirs.parameters())
        reference.zero_grad()
        ((loss_of(theirs) + size) / 4).backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_a_kept_attribute_stays_open():
    run = quick_run(prepared(toy_examples("log")), "easp", {"warm_up": 0}, keep=("hint",))
    assert run.record.masks.attributes["hint"] > 20
    assert run.record.masks.attributes["noise"] < 0


@pytest.mark.parametrize(("hint", "prefix"), [("category", None), ("number", 3)])
def test_easp_ignores_an_attribute_that_turns_where_erm_follows_it(hint, prefix):
    data = prepared(toy_examples("log", cases=1500, hint=hint))
    erm, inv_erm, easp = (
        train_run(data, TrainOptions(method, prefix, settings={"width": 16, "hidden": 16})).record
        for method in ("erm", "inv-erm", "easp")
    )
    assert erm.evaluation.accuracy < inv_erm.evaluation.accuracy - 0.05
    assert easp.evaluation.accuracy > inv_erm.evaluation.accuracy - 0.02
    assert "hint" not in easp.relies_on
    assert easp.masks.attributes["hint"] < easp.masks.attributes["noise"]
