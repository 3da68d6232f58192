import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from procinv_cli.main import main
from procinv_datasets.paper import sources
from procinv_datasets.paper.experiments import EXPERIMENTS
from procinv_datasets.paper.figures import figures_of
from procinv_datasets.paper.reproduction import reproduce
from procinv_datasets.paper.tables import tables_of
from procinv_datasets.simulator import simulate_purchasing
from procinv_datasets.xes import write_xes

QUICK = {"steps": 1, "width": 4, "hidden": 4}


@pytest.fixture(scope="module")
def published_files(tmp_path_factory):
    """Tiny files with the names and layouts of the published ones."""
    folder = tmp_path_factory.mktemp("data")
    for name in ("SST-2", "ag_news_csv"):
        (folder / name).mkdir()
    for part in ("train", "dev"):
        rows = 'a "good film\t1\nbad , bad\t0\n' * 20
        (folder / "SST-2" / f"{part}.tsv").write_text(f"sentence\tlabel\n{rows}")
    for part in ("train", "test"):
        rows = "".join(f'"{topic}","Good","A ""bad"", film"\n' for topic in (1, 2, 3, 4))
        (folder / "ag_news_csv" / f"{part}.csv").write_text(rows * 5)
    (folder / "glove.6B.50d.txt").write_text("good 1 0\nbad -1 0\nfilm 0 1\n")
    windows = np.random.default_rng(0).normal(size=(12, 16, 9))
    labels = np.arange(12) % 6
    np.savez(folder / "har.npz", x_train=windows, y_train=labels, x_test=windows + 1, y_test=labels)
    write_xes(simulate_purchasing(40), folder / "BPI_Challenge_2019.xes")
    return folder


@pytest.fixture
def small_data(published_files, tmp_path, monkeypatch):
    monkeypatch.setenv("PROCINV_DATA", str(published_files))
    monkeypatch.setenv("PROCINV_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(sources, "_STAND_IN_CASES", 40)


def test_every_experiment_runs_and_has_its_table_and_figure(small_data, tmp_path):
    result = reproduce(seeds=1, settings=QUICK, dir=tmp_path, workers=1)
    assert result.experiments == list(EXPERIMENTS)
    assert {size.benchmark: (size.data, size.spurious_attributes) for size in result.datasets} == {
        "sst2": ("original", 1),
        "agnews": ("original", 1),
        "har": ("rebuilt", 2),
        "bpic2018": ("simulated", 1),
        "bpic2019": ("original", 2),
    }
    assert [size.train_sequences for size in result.datasets[:3]] == [40, 20, 12]
    assert {row.prefix for row in result.only("bpic2018").rows} == set(range(5, 11))
    assert {row.prefix for row in result.only("bpic2019").rows} == set(range(3, 9))

    tables = {table.title.split(":")[0]: table for table in tables_of(result)}
    assert {f"Table {number}" for number in (1, *range(3, 10))} < set(tables)
    assert all(len(row) == len(table.columns) for table in tables.values() for row in table.rows)
    assert "(simulated)" in tables["Figure 2a"].title
    assert tables["Table 5"].rows[3][0] == "BPIC 2018 (simulated)"
    assert tables["Table 5"].rows[3][1].endswith("(88.4)")
    assert tables["Table 6"].rows[3][3].endswith("(86.5)")
    assert tables["Table 9"].rows[1][3].endswith("(56.1)")
    assert {row.paper_test_accuracy for row in result.only("segmentation").rows} == {None}

    drawn = figures_of(result.only("segmentation").rows)
    lines = {name: len(figure.axes[1].containers) for name, figure in drawn.items()}
    assert lines == {"segmentation-irm": 2, "segmentation": 3}
    (ablation,) = figures_of(result.only("ablation").rows).values()
    assert "simulated" in ablation.axes[3].get_title()


def test_the_command_gives_json_tables_and_files(small_data, tmp_path):
    call = [
        "reproduce",
        "sst2",
        "--dir",
        tmp_path,
        "--seeds",
        2,
        "--workers",
        1,
        "--set",
        "steps=2",
    ]
    rows = json.loads(CliRunner().invoke(main, [*call, "--json"]).stdout)["rows"]
    assert [(row["method"], row["paper_test_accuracy"]) for row in rows] == [
        ("erm", 0.096),
        ("irm", 0.602),
        ("irm5", 0.575),
        ("easp", 0.612),
        ("inv-erm", 0.627),
    ]
    assert {(row["experiment"], row["benchmark"], row["prefix"], row["data"]) for row in rows} == {
        ("sst2", "sst2", None, "original")
    }
    shown = CliRunner().invoke(main, call).stdout
    assert f"{100 * rows[0]['test_accuracy']:.1f} ± {100 * rows[0]['test_std']:.1f}" in shown
    assert "61.2 ± 1.1" in shown
    folder = tmp_path / "reproduce"
    saved = pd.read_csv(folder / "sst2.csv")
    assert saved["train_accuracy"].tolist() == pytest.approx(
        [row["train_accuracy"] for row in rows]
    )
    assert json.loads((folder / "sst2.json").read_text())["rows"] == rows
    assert (folder / "sst2.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("sst3", "Did you mean 'sst2'"),
        ("bpic2018 har", "'UCI HAR Dataset'"),
        ("ablation", "procinv datasets fetch sst2"),
        ("bpic2018 --set step=1", "Did you mean 'steps'"),
    ],
)
def test_a_wrong_call_or_a_missing_file_is_named(tmp_path, arguments, fix):
    empty = dict.fromkeys(("PROCINV_DATA", "PROCINV_CACHE", "PROCINV_DIR"), str(tmp_path))
    result = CliRunner().invoke(main, f"reproduce {arguments}", env=empty)
    assert result.exit_code == 2
    assert fix in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.real_data
def test_on_sst2_erm_fails_and_easp_matches_inv_erm(real_data, tmp_path):
    rows = reproduce("sst2", seeds=1, dir=tmp_path, workers=1).rows
    accuracy = {row.method: row.test_accuracy for row in rows}
    assert accuracy["erm"] < 0.15
    assert accuracy["irm"] > 0.5
    assert accuracy["easp"] > accuracy["inv-erm"] - 0.02 > 0.55
