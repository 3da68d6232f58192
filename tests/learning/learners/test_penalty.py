import math

import numpy as np
import pytest
import torch

from procinv.learning.learners.lstm.objective import ClassAnswers
from procinv.learning.methods.irm import with_segmentation_error
from procinv.learning.methods.penalty import PenaltySettings, irm_penalty


def scale_gradients(logits, labels):
    return ClassAnswers(logits, labels, 1.0, events=None, segments=None).scale_gradients()


def test_penalty_of_two_examples_worked_by_hand():
    # Logits (ln 3, 0) give chances (3/4, 1/4). The derivative by the scale is the expected logit
    # less the true one: -ln(3)/4 when the first label is right, 3 ln(3)/4 when the second is.
    logits = torch.tensor([[math.log(3), 0.0]] * 2)
    gradients = scale_gradients(logits, torch.tensor([0, 1]))
    assert gradients.tolist() == pytest.approx([-math.log(3) / 4, 3 * math.log(3) / 4])
    assert irm_penalty(gradients).item() == pytest.approx(math.log(3) ** 2 / 16)
    halves = torch.tensor([True, False])
    assert irm_penalty(gradients, halves).item() == pytest.approx(-3 * math.log(3) ** 2 / 16)


def test_penalty_and_its_gradient_match_the_dummy_classifier_definition():
    generator = torch.Generator().manual_seed(0)
    logits = torch.randn(40, 5, generator=generator, dtype=torch.float64, requires_grad=True)
    labels = torch.randint(5, (40,), generator=generator)
    scale = torch.ones((), dtype=torch.float64, requires_grad=True)
    risk = torch.nn.functional.cross_entropy(logits * scale, labels)
    expected = torch.autograd.grad(risk, scale, create_graph=True)[0] ** 2

    penalty = irm_penalty(scale_gradients(logits, labels))

    torch.testing.assert_close(penalty, expected)
    torch.testing.assert_close(*(torch.autograd.grad(it, logits) for it in (penalty, expected)))


def test_the_weight_is_one_until_the_penalty_starts():
    settings = PenaltySettings(penalty=500, penalty_start=3)
    assert [settings.penalty_at(step) for step in (1, 3, 4)] == [1, 1, 500]
    assert PenaltySettings(penalty=0).penalty_at(1) == 0


def test_segmentation_error_moves_that_share_to_other_environments():
    true = np.arange(30_000) % 3
    moved = with_segmentation_error(true, 0.05, np.random.default_rng(0))
    assert (moved != true).mean() == pytest.approx(0.05, abs=0.005)
    assert set(moved[true == 0]) == {0, 1, 2}
