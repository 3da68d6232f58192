"""A blend with every further forecast stays whole, whatever happens while it is stored."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import TrainOptions
from procinv.core.registry import TARGETS
from procinv.preparation.build import prepare_examples
from procinv.runs import training
from procinv.runs.prediction import predict_table
from procinv.workspace import storage
from small_logs import examples_of
from upsets import fill_disk, forks, names_in, was_killed

DATA = prepare_examples(examples_of(["ABC", "ABD", "AC"] * 10), PrepareOptions())
LOG = DATA.examples.log
OPTIONS = {
    "method": "erm",
    "learner": "blend",
    "target": tuple(TARGETS),
    "outcome": {"d": "D"},
    "settings": {"steps": 2, "width": 4, "hidden": 4},
}


@pytest.fixture(scope="module")
def trained():
    """By seed. Each is trained once, and then only stored."""
    runs = [training.train_run(DATA, TrainOptions(seed=seed, **OPTIONS)) for seed in (0, 1)]
    assert not predict_table(runs[0], DATA.examples).equals(predict_table(runs[1], DATA.examples))
    return runs


@pytest.fixture
def train(trained, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "train_run", lambda data, options, **_: trained[options.seed])

    def train(seed, name="run"):
        where = {"dir": tmp_path, "name": name, "overwrite": bool(name), "report": False}
        return procinv.train(DATA, seed=seed, **where, **OPTIONS)

    return train


@pytest.fixture
def whole_seed(trained, tmp_path):
    """The seed of the stored run, once its forecasts are seen to be those of that seed."""
    expected = [predict_table(run, DATA.examples) for run in trained]

    def whole_seed(name="run"):
        run = procinv.load_run(name, dir=tmp_path)
        assert run.predict(LOG).equals(expected[run.record.options.seed])
        return run.record.options.seed

    return whole_seed


@forks
def test_a_kill_at_any_step_leaves_the_old_run_or_the_new(train, whole_seed, tmp_path):
    survivors = set()
    for step in itertools.count(1):
        train(0)
        if not was_killed(lambda: train(1), step):
            break
        survivors.add(whole_seed())
        assert names_in(tmp_path / "runs") == ["run"]
    assert survivors == {0, 1}


def test_a_full_disk_at_any_file_leaves_the_old_run(train, whole_seed, tmp_path, monkeypatch):
    for failing, _ in enumerate(names_in(train(0).path)):
        writes = itertools.count(-failing)
        monkeypatch.setattr(os, "fsync", lambda _, writes=writes: next(writes) or fill_disk())
        with pytest.raises(ProcinvError, match="No space left"):
            train(1)
        assert names_in(tmp_path / "runs") == ["run"]
        assert whole_seed() == 0


def test_commands_at_once_see_one_run_whole(train, whole_seed):
    def replace_and_use(seed):
        train(seed)
        return whole_seed()

    with ThreadPoolExecutor(3) as commands:
        assert set(commands.map(replace_and_use, [0, 1] * 4)) <= {0, 1}
        unnamed = list(commands.map(lambda seed: train(seed, None).name, [0, 1]))
    assert list(map(whole_seed, unnamed)) == [0, 1]


@pytest.mark.parametrize("step", [procinv.train, procinv.analyze])
def test_a_workspace_that_cannot_be_written_fails_before_training(step, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "TemporaryFile", lambda **_: fill_disk())
    monkeypatch.setattr(training, "train_run", lambda *_, **__: pytest.fail("it trained"))
    with pytest.raises(ProcinvError, match="Cannot write"):
        step(DATA if step is procinv.train else LOG, dir=tmp_path)
