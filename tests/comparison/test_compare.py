import json
import os
import socket
import sys
from dataclasses import asdict, replace
from importlib import import_module

import pandas as pd
import pytest
from click.testing import CliRunner

import procinv
from procinv.comparison import grid
from procinv.comparison.grid import JobResult, Scores
from procinv.comparison.methods import Comparison, ComparisonRow
from procinv.core.errors import ProcinvError
from procinv.runs import executors
from procinv_cli.main import main
from procinv_datasets.simulator import simulate_purchasing

SETTINGS = {"steps": 6, "width": 8, "hidden": 8, "last_fit": 0}
GRID = {"methods": ["erm", "easp"], "prefixes": [2], "seeds": 2, "settings": SETTINGS}


@pytest.fixture
def prepared(tmp_path, monkeypatch):
    """Under a relative path, which means nothing in another folder."""
    monkeypatch.chdir(tmp_path)
    return procinv.prepare(simulate_purchasing(60), dir="out")


@pytest.fixture
def trained(monkeypatch):
    """The options of each job that really runs."""
    started, run_job = [], grid.run_job

    def counting(options, alteration, data):
        started.append(options)
        return run_job(options, alteration, data)

    monkeypatch.setattr(grid, "run_job", counting)
    return started


def in_this_process(prepared):
    return procinv.compare(replace(prepared, workspace=None), workers=1, **GRID)


def test_scores_are_the_mean_and_the_sample_deviation():
    results = [JobResult(0.9, test, None, "held-out", 1.0) for test in (0.5, 0.6, 0.7)]
    scores = Scores.of(results)
    assert (scores.test_accuracy, scores.test_std, scores.train_std) == pytest.approx((0.6, 0.1, 0))
    assert Scores.of(results[:1]).test_std is None


def test_a_row_is_what_train_gives(prepared):
    comparison = procinv.compare(dir="out", methods="erm", seeds=1, settings=SETTINGS)
    run = procinv.train(dir="out", method="erm", settings=SETTINGS, report=False)
    assert comparison.table["test_accuracy"].tolist() == [run.record.evaluation.accuracy]


def test_an_interrupted_grid_resumes_and_a_damaged_result_is_made_again(prepared, trained):
    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        procinv.compare(prepared, workers=1, progress=interrupt, **GRID)
    assert [options.seed for options in trained] == [0, 0]
    resumed = procinv.compare(prepared, workers=1, **GRID)
    assert [options.seed for options in trained] == [0, 0, 1, 1]
    next((prepared.workspace / "compare" / "finished").glob("*.json")).write_text("{")
    assert procinv.compare(prepared, workers=1, **GRID) == resumed
    assert len(trained) == 5


def test_other_data_or_settings_reuse_nothing(prepared, trained):
    grid = {"dir": "out", "methods": ["erm"], "seeds": 1}
    procinv.compare(**grid, settings=SETTINGS)
    procinv.compare(**grid, settings=SETTINGS | {"steps": 7})
    procinv.prepare(simulate_purchasing(60, seed=1), dir="out")
    procinv.compare(**grid, settings=SETTINGS)
    assert len(trained) == 3


def test_local_processes_give_the_same_results(prepared):
    assert procinv.compare(prepared, workers=2, **GRID) == in_this_process(prepared)


def test_a_cluster_that_shares_no_folder_gives_the_same_results(prepared, tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        homes = {worker: tmp_path_factory.mktemp("worker") for worker in client.nthreads()}
        for worker, home in homes.items():
            client.run(os.chdir, home, workers=[worker])
        on_cluster = procinv.compare(prepared, scheduler=cluster.scheduler_address, **GRID)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
        client.run(lambda: setattr(import_module("procinv"), "__version__", "0.0.1"))
        with pytest.raises(ProcinvError, match=r"has procinv 0\.0\.1"):
            procinv.compare(prepared, scheduler=cluster.scheduler_address, **GRID | {"seeds": 3})
        client.run(lambda: sys.modules.update(procinv=None))
        with pytest.raises(ProcinvError, match="has no procinv"):
            procinv.compare(prepared, scheduler=cluster.scheduler_address, **GRID | {"seeds": 3})
    assert on_cluster == in_this_process(prepared)
    assert sum(tasks.values()) == 4 + 1  # the runs, and their data
    assert not [path for home in homes.values() for path in home.iterdir()]
    assert len(list((prepared.workspace / "compare" / "finished").glob("*.json"))) == 4


def test_a_grid_outlives_the_workers_that_it_began_with(prepared):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **local
    ) as cluster:

        def replace_the_worker(stage, done, total):
            if done == 1:
                cluster.sync(cluster.workers.pop(0).close)
                cluster.scale(0)
                cluster.scale(1)

        address = cluster.scheduler_address
        found = procinv.compare(prepared, scheduler=address, progress=replace_the_worker, **GRID)
    assert found == in_this_process(prepared)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("source", ["a$_$b.csv", "订单.csv", "заказы.csv", "\U0010fffd.csv"])
def test_a_files_name_is_drawn_as_text_or_left_out(source, tmp_path):
    scores = asdict(Scores.of([JobResult(0.9, 0.8, None, "held-out", 1.0)]))
    row = ComparisonRow(method="erm", prefix=None, ngram_accuracy=0.7, **scores)
    comparison = Comparison(source, "held-out", (row,), ())
    comparison.save(tmp_path)
    title = comparison.plot().get_suptitle()
    if source != "订单.csv":  # that depends on the machine's fonts
        assert title.startswith(source if source.isprintable() else "Methods compared")


def test_an_absent_scheduler_or_extra_is_named(prepared, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ProcinvError, match="No Dask scheduler answers"):
            procinv.compare(prepared, scheduler=address, **GRID)
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(ProcinvError, match=r"procinv\[cluster\]"):
            procinv.compare(prepared, scheduler=address, **GRID)


def test_irm_is_left_out_of_the_default_where_it_has_no_environments(tmp_path):
    timeless = procinv.prepare(replace(simulate_purchasing(30), times=None), dir=tmp_path)
    comparison = procinv.compare(timeless, seeds=1, workers=1, settings=SETTINGS)
    assert [row.method for row in comparison.rows] == ["erm", "inv-erm", "easp", "easp-audit"]
    assert "irm is left out" in comparison.notes[0]
    assert len(comparison.plot().axes[0].get_xticklabels()) == 5


def test_irm_without_environments_is_refused_before_any_training(tmp_path, trained):
    timeless = procinv.prepare(replace(simulate_purchasing(30), times=None), dir=tmp_path)
    with pytest.raises(ProcinvError, match="irm needs start times"):
        procinv.compare(timeless, methods=["erm", "irm"], workers=1, settings=SETTINGS)
    assert not trained


def test_a_learner_goes_to_the_methods_that_can_use_it(prepared):
    found = procinv.compare(prepared, learner="boosting", seeds=1, workers=1, settings=SETTINGS)
    assert {row.learner for row in found.rows} == {"boosting"}
    assert [row.method for row in found.rows] == ["erm", "inv-erm", "easp-audit"]
    assert [note.split()[0] for note in found.notes] == ["irm", "easp"]


@pytest.mark.parametrize(("prefixes", "lengths"), [(2, [2]), ([2, "all", None], [2, None])])
def test_prefixes_are_given_as_on_the_command_line(prepared, prefixes, lengths):
    grid = GRID | {"methods": "erm", "prefixes": prefixes, "seeds": 1}
    assert [row.prefix for row in procinv.compare(prepared, workers=1, **grid).rows] == lengths


@pytest.mark.parametrize(
    ("wrong", "fix"),
    [
        ({"data": pd.DataFrame({"case": [1]})}, "procinv.prepare"),
        ({"seeds": [0, 1]}, "number of runs"),
        ({"workers": "2"}, "`workers`"),
        ({"prefixes": ["three"]}, "'prefix' cannot be"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(prepared, wrong, fix):
    with pytest.raises(ProcinvError, match=fix):
        procinv.compare(dir="out", **wrong)


def test_the_command_gives_a_table_json_and_files(prepared, trained):
    call = "compare --dir out --methods erm,easp --prefix 2 --prefix all --seeds 1 --workers 1"
    call += " --set steps=4 --set scaling=5"
    shown = CliRunner().invoke(main, call)
    document = json.loads(CliRunner().invoke(main, f"{call} --json").stdout)
    cells = [(row["method"], row["prefix"]) for row in document["rows"]]
    assert cells == [("erm", 2), ("easp", 2), ("erm", None), ("easp", None)]
    assert ["scaling" in options.settings for options in trained] == [False, True, False, True]
    assert f"{100 * document['rows'][0]['test_accuracy']:.1f}" in shown.stdout
    folder = prepared.workspace / "compare"
    assert (folder / "comparison.csv").read_text().startswith("method,prefix,")
    assert (folder / "comparison.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("--methods esap", "easp"),
        ("--methods easp --learner blend", "easp needs --learner lstm"),
        ("--prefixes 0", "x>=1"),
        ("--method erm --set scaling=1", "Unknown setting 'scaling'"),
        ("--windows full", "--prefix"),
        ("--drop colour", "Unknown attribute"),
        ("--workers 2 --scheduler here", "Leave it or --scheduler out"),
        ("--dir nowhere", "procinv prepare"),
    ],
)
def test_a_wrong_call_is_refused_before_any_training(prepared, trained, arguments, fix):
    result = CliRunner().invoke(main, f"compare --dir out {arguments}")
    assert (result.exit_code, trained) == (2, [])
    assert fix in result.stderr
