import os
from dataclasses import replace

import numpy as np
import pytest
import torch

from procinv import ProcinvError
from procinv.core.examples import Examples
from procinv.learning.features.coding import NO_ROW, RAMPS
from procinv.learning.features.encoder import fit_encoder
from procinv.learning.learners.lstm import devices
from procinv.learning.learners.lstm.devices import choose_device, repeatable
from procinv.learning.learners.lstm.first_layer import FirstLayer, InputMatrix
from procinv.learning.learners.lstm.loop import Trainer
from procinv.learning.learners.lstm.network import Network
from toy_data import prepared, quick_run, toy_examples, toy_log

CPU = torch.device("cpu")


def dense(encoder, slots, lines, gates):
    """The input matrix, one entry at a time."""
    matrix = np.zeros((len(lines), len(encoder.feature_of_row)))
    for at, line in enumerate(lines):
        matrix[at, [row for row in slots.rows[line] if row != NO_ROW]] = 1
        for place, item in zip(slots.places[line], slots.place_inputs, strict=True):
            if not np.isnan(place):
                end, climbed = encoder.first_rows[item + 1], (place - np.arange(RAMPS)).clip(0, 1)
                matrix[at, end - RAMPS : end] = (2 * climbed - 1) / RAMPS**0.5
    return torch.tensor(matrix * gates[:, encoder.feature_of_row], dtype=torch.float32)


@pytest.mark.parametrize("read", [0, 2])
def test_the_first_layer_and_its_gradient_are_those_of_a_dense_product(read):
    rng = np.random.default_rng(0)
    amounts = np.where(np.arange(30) % 4, rng.random(30), np.nan)
    log = toy_log(["ABC", "AC"] * 15, amount=amounts, tier=["x", "y", "y"] * 10)
    examples = Examples.from_log(log)
    encoder, _ = fit_encoder(examples, log.attributes[:read], times=True)
    features, gates = encoder.encode(examples), rng.random((30, read + 1), dtype=np.float32)
    owners = torch.tensor(log.case_of_event)
    cases = encoder, features.cases, np.arange(30), gates
    events = encoder, features.events, np.arange(log.event_count), gates[log.case_of_event]
    table, bias, pull = (
        torch.tensor(rng.normal(size=shape), dtype=torch.float32, requires_grad=True)
        for shape in ((len(encoder.feature_of_row), 3), 3, (log.event_count, 3))
    )

    ours = FirstLayer.apply(
        table, bias, InputMatrix.of(*cases, CPU), InputMatrix.of(*events, CPU), owners
    )

    expected = (dense(*cases)[owners] + dense(*events)) @ table + bias
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, (table, bias), pull) for each in (ours, expected))
    )


def test_early_stopping_takes_the_statistics_back_with_the_weights(monkeypatch):
    states, until_best = [], Trainer.advance_until_best

    def state(trainer):
        moments, objective = trainer.optimiser.moments, trainer.objective
        tensors = moments.means, moments.squares, moments.count, objective.mean, objective.variance
        return [each.clone() for each in (*tensors, *trainer.average.state_dict().values())]

    def with_the_second_state_best(trainer, batches, interval, error):
        def scripted(network):
            states.append(state(trainer))
            return 0.0 if len(states) == 2 else 1.0

        until_best(trainer, batches, 2, scripted)
        assert len(states) > 2
        torch.testing.assert_close(state(trainer), states[1], rtol=0, atol=0)
        torch.testing.assert_close(trainer.network.state_dict(), trainer.average.state_dict())

    monkeypatch.setattr("procinv.learning.learners.lstm.loop._FEWEST_STEPS", 4)
    monkeypatch.setattr(Trainer, "advance_until_best", with_the_second_state_best)
    early = {"warm_up": 0, "penalty_start": 0, "settling": 0, "last_fit": 0}
    assert quick_run(prepared(toy_examples("log")), "easp", early).record.steps == 6


@pytest.mark.parametrize(("gain", "steps"), [(0.005, 28), (0.02, 40)])
def test_the_spare_steps_are_taken_only_while_the_error_falls_steeply(monkeypatch, gain, steps):
    until_best = Trainer.advance_until_best

    def scripted(trainer, batches, interval, error):
        trainer.task = replace(trainer.task, effort=0.1)
        until_best(trainer, batches, 4, lambda _: (1 - gain) ** (trainer.step / 4))

    monkeypatch.setattr(Trainer, "advance_until_best", scripted)
    run = quick_run(prepared(toy_examples("log")), settings={"steps": 40, "last_fit": 0})
    assert run.record.steps == steps


def test_one_very_long_case_adds_little_to_the_work_of_training(monkeypatch):
    """Work is counted as the cells that training reads, and the LSTM's steps in a row."""
    work, forward = np.zeros(2), Network.forward

    def counted(network, features, batch, dropout=None):
        if dropout:
            work[:] += len(batch.events), sum(steps for steps, _ in batch.blocks)
        return forward(network, features, batch, dropout)

    def work_of(traces):
        work[:] = 0
        run = quick_run(prepared(Examples.from_log(toy_log(traces))), settings={"steps": 40})
        return work.copy(), run.record.settings["batch_size"]

    monkeypatch.setattr(Network, "forward", counted)
    usual = ["ABCDE" * 4] * 500
    (before, size), (after, longer_size) = work_of(usual), work_of(["AB" * 20_000, *usual])
    assert (after < 3 * before).all()
    assert longer_size < 1.1 * size


def test_a_prediction_reads_a_long_case_from_its_start():
    predictor = quick_run(prepared(toy_examples("log"))).predictor
    lstm = predictor.targets["next-activity"].model.networks[0].lstm
    lengths = []
    lstm.register_forward_hook(lambda _, given, __: lengths.append(len(given[0])))
    predictor.probabilities(Examples.from_log(toy_log(["AB" * 1000])))
    assert lengths == [2000]


def test_a_copy_has_its_lstm_weights_flattened(monkeypatch):
    examples, flattened = toy_examples("log", cases=10), []
    network = Network(fit_encoder(examples, [], times=False)[0], width=2, hidden=2, outputs=2)
    monkeypatch.setattr(torch.nn.LSTM, "flatten_parameters", lambda lstm: flattened.append(lstm))
    assert [network.copy().lstm] == flattened


def test_cuda_is_asked_to_repeat_and_only_while_training(monkeypatch):
    asked = []
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_run_first_layer_on", lambda gpu: None)
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda on, **_: asked.append(on))
    with repeatable(choose_device("cpu")):
        assert (asked, os.environ) == ([], {})
    with repeatable(choose_device("auto")):
        assert (asked, os.environ) == ([True], {"CUBLAS_WORKSPACE_CONFIG": ":16:8"})
    assert asked == [True, False]


def test_a_card_that_the_build_cannot_run_on_is_passed_over_or_refused(monkeypatch):
    def no_kernel(gpu):
        raise RuntimeError("no kernel image is available\nCUDA kernel errors might be…")

    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_run_first_layer_on", no_kernel)
    assert choose_device("auto") == CPU
    with pytest.raises(ProcinvError, match=r"\(no kernel image is available\).*--device cpu"):
        choose_device("cuda")


def test_a_case_longer_than_cudnn_takes_is_read_in_pieces_to_the_same_result(monkeypatch):
    examples = Examples.from_log(toy_log(["ABCABCABCA", "ACB"] * 10))
    predictor = quick_run(prepared(examples), "erm").predictor
    whole = predictor.probabilities(examples)
    monkeypatch.setattr("procinv.learning.learners.lstm.network._CUDNN_STEPS", 3)
    np.testing.assert_allclose(predictor.probabilities(examples), whole, atol=1e-6)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_reads_a_case_of_70_000_events():
    encoder = fit_encoder(toy_examples("log", cases=10), [], times=False)[0]
    network, steps = Network(encoder, width=2, hidden=2, outputs=2), torch.randn(70_000, 1, 2)
    expected = network._states(steps)
    torch.testing.assert_close(
        network.cuda()._states(steps.cuda()).cpu(), expected, atol=1e-3, rtol=0
    )
