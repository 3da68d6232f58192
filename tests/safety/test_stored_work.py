import itertools
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from procinv.workspace import storage
from procinv.workspace.data import load_prepared, save_prepared, stored_fingerprint
from small_logs import examples_of
from upsets import fill_disk, forks, names_in, press_ctrl_c, was_killed

OLD, NEW = (prepare_examples(examples_of(["AB"] * cases), PrepareOptions()) for cases in (5, 9))
QUICK = {"method": "erm", "report": False, "device": "cpu", "settings": {"steps": 2}}


def write_folder(target, text):
    with storage.writing_folder(target, replace=True) as draft:
        for name in ("first", "second"):
            storage.write_file(draft / name, text)


@forks
def test_a_prepare_killed_at_any_step_leaves_whole_data(tmp_path):
    survivors = set()
    for step in itertools.count(1):
        save_prepared(OLD, tmp_path)
        assert len(names_in(tmp_path / "data")) == 3
        if not was_killed(lambda: save_prepared(NEW, tmp_path), step):
            break
        loaded = load_prepared(tmp_path)
        survivors.add((loaded.fingerprint, loaded.examples.log.case_count))
    assert survivors == {(OLD.fingerprint, 5), (NEW.fingerprint, 9)}


@forks
def test_a_train_killed_at_any_step_leaves_a_whole_run(tmp_path):
    def train(seed):
        return procinv.train(OLD, dir=tmp_path, name="run", overwrite=True, seed=seed, **QUICK)

    log = OLD.examples.log
    answers = {seed: train(seed).predict(log) for seed in (1, 0)}
    survivors = set()
    for step in itertools.count(1):
        if not was_killed(lambda: train(1), step):
            break
        run = procinv.load_run(dir=tmp_path)
        assert run.predict(log).equals(answers[run.record.options.seed])
        assert names_in(tmp_path / "runs") == ["run"]
        survivors.add(run.record.options.seed)
    assert survivors == {0, 1}


@pytest.mark.parametrize("failing", [1, 2, 3])
def test_a_full_disk_leaves_the_earlier_data_and_no_litter(tmp_path, monkeypatch, failing):
    save_prepared(OLD, tmp_path)
    before, writes = names_in(tmp_path / "data"), itertools.count(1)
    monkeypatch.setattr(os, "fsync", lambda _: next(writes) == failing and fill_disk())
    with pytest.raises(ProcinvError, match="No space left"):
        save_prepared(NEW, tmp_path)
    assert names_in(tmp_path / "data") == before
    assert load_prepared(tmp_path).fingerprint == OLD.fingerprint


@pytest.mark.parametrize(
    ("upset", "raised"), [(fill_disk, ProcinvError), (press_ctrl_c, KeyboardInterrupt)]
)
def test_a_failed_or_interrupted_overwrite_leaves_the_earlier_folder(tmp_path, upset, raised):
    write_folder(tmp_path / "run", "old")
    with pytest.raises(raised), storage.writing_folder(tmp_path / "run", replace=True) as draft:
        (draft / "first").write_text("new")
        upset()
    assert names_in(tmp_path) == ["run"]
    assert (tmp_path / "run" / "first").read_text() == "old"


def test_commands_at_once_always_see_whole_data(tmp_path):
    def prepare_and_load(prepared):
        save_prepared(prepared, tmp_path)
        loaded = load_prepared(tmp_path)
        return loaded.summary.cases == loaded.examples.log.case_count

    with ThreadPoolExecutor(4) as commands:
        assert all(commands.map(prepare_and_load, [OLD, NEW] * 6))
    assert len(names_in(tmp_path / "data")) == 3


def test_of_two_writers_of_one_new_folder_one_is_refused(tmp_path):
    def write(text):
        try:
            with storage.writing_folder(tmp_path / "run") as draft:
                storage.write_file(draft / "first", text)
        except ProcinvError:
            return None
        return text

    with ThreadPoolExecutor(4) as commands:
        written = list(filter(None, commands.map(write, "abcd")))
    assert written == [(tmp_path / "run" / "first").read_text()]


def test_files_of_the_user_in_the_data_folder_stay(tmp_path):
    own = [tmp_path / "data" / name for name in ("events.parquet", "raw/log.csv", "procinv-notes")]
    for path in own:
        storage.write_file(path, "mine")
    save_prepared(OLD, tmp_path)
    save_prepared(NEW, tmp_path)
    assert [path.read_text() for path in own] == ["mine"] * 3
    assert load_prepared(tmp_path).fingerprint == NEW.fingerprint


def test_a_folder_of_the_user_is_not_replaced(tmp_path):
    storage.write_file(tmp_path / "run" / "thesis.tex", "mine")
    with pytest.raises(ProcinvError, match="did not write"):
        write_folder(tmp_path / "run", "new")
    assert names_in(tmp_path / "run") == ["thesis.tex"]


def test_a_newer_format_is_neither_read_nor_replaced(tmp_path):
    save_prepared(OLD, tmp_path)
    (tmp_path / "data" / "procinv-data.json").write_text('{"format_version": 99}')
    before = names_in(tmp_path / "data")
    for use in (lambda: load_prepared(tmp_path), lambda: save_prepared(NEW, tmp_path)):
        with pytest.raises(ProcinvError, match=r"data is in format version 99.*Upgrade"):
            use()
    assert stored_fingerprint(tmp_path) is None
    assert names_in(tmp_path / "data") == before


@pytest.mark.parametrize("pattern", ["*.json", "*cases.parquet", "*events.parquet"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-20]),
        lambda path: path.write_bytes(b"\xff" + path.read_bytes()[1:]),
    ],
)
def test_damaged_data_are_refused_and_can_be_prepared_again(tmp_path, pattern, damage):
    save_prepared(OLD, tmp_path)
    damage(next((tmp_path / "data").glob(pattern)))
    with pytest.raises(ProcinvError, match="procinv prepare"):
        load_prepared(tmp_path)
    save_prepared(OLD, tmp_path)
    assert load_prepared(tmp_path).fingerprint == OLD.fingerprint


@dataclass
class Scores:
    accuracy: float
    steps: tuple[int, ...]


def test_a_document_is_json_with_a_format_version(tmp_path):
    path = tmp_path / "scores.json"
    storage.write_document(path, Scores(np.float64(0.5), np.arange(2)))
    assert json.loads(path.read_text()) == {"format_version": 3, "accuracy": 0.5, "steps": [0, 1]}
    assert storage.read_document(path, Scores) == Scores(0.5, (0, 1))


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_rewritten_file_keeps_its_link_and_its_mode(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    storage.write_file(link, "new")
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", 0o600)


def test_the_workspace_is_the_option_then_the_variable_then_the_default(monkeypatch):
    monkeypatch.setenv("PROCINV_DIR", "there")
    assert [storage.workspace_path(dir).name for dir in ("here", None)] == ["here", "there"]
    monkeypatch.delenv("PROCINV_DIR")
    assert storage.workspace_path(None).name == "procinv-out"
    with pytest.raises(ProcinvError, match="is a file"):
        storage.workspace_path(__file__)
