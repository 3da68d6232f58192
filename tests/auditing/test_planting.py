import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import procinv
from branching_logs import branching_log, with_columns
from procinv.core.errors import ProcinvError
from procinv_cli.main import main
from procinv_datasets import planting
from procinv_datasets.xes import write_xes
from small_logs import log_of


def agreement_by_tenth(log, name):
    column = log.case_values[name]
    says_yes = column == "high" if column.dtype == "category" else column > 115
    agrees = says_yes == planting.contains(log, "X")
    return agrees.groupby((planting.start_order(log) * 10).astype(int)).mean().tolist()


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ({"behaviour": "paper"}, [0.9] * 4 + [0.8] * 4 + [0.1] * 2),
        ({"behaviour": "noise"}, [0.5] * 10),
        ({"behaviour": "fade"}, np.linspace(0.94, 0.71, 10)),
        ({"agreement": [1, 0.3]}, [1] * 5 + [0.3] * 5),
        ({"agreement": [1, 0], "kind": "number"}, [0.93] * 5 + [0.07] * 5),
    ],
)
def test_agreement_follows_start_order_not_file_order(how, expected):
    log = planting.shuffle_start_times(branching_log(10_000))
    log = planting.plant(log, "p", activity="X", **how)
    assert agreement_by_tenth(log, "p") == pytest.approx(expected, abs=0.05)


def test_shuffling_keeps_each_case_whole_and_the_set_of_start_times():
    log = planting.plant(branching_log(50), "end", behaviour="end-time")
    shuffled = planting.shuffle_start_times(log, seed=1)
    assert (shuffled.start_times != log.start_times).mean() > 0.9
    assert (np.sort(shuffled.start_times) == log.start_times).all()
    assert (shuffled.end_times - shuffled.start_times == log.end_times - log.start_times).all()
    assert (shuffled.case_values["end"].dt.tz_localize(None) == shuffled.end_times).all()


def test_the_default_activity_splits_the_cases_most_evenly_and_is_not_the_first():
    assert planting.telling_activity(log_of(["AXR", "AR", "BXR", "BR", "BR", "A"])) == "X"
    with pytest.raises(ProcinvError, match="nothing to foretell"):
        planting.telling_activity(log_of(["AB", "AB"]))


@pytest.fixture
def source(tmp_path):
    log = with_columns(branching_log(60), note=np.array(["=1+1", "plain"] * 30))
    write_xes(log, tmp_path / "in.xes")
    return tmp_path / "in.xes"


def run(source, out, *more):
    arguments = ["plant", str(source), "--reader", "stream", "--out", str(out), *more]
    return CliRunner().invoke(main, arguments)


@pytest.mark.parametrize("name", ["out.xes", "out.xes.gz", "out.csv", "out.csv.gz"])
def test_the_command_writes_a_log_that_reads_back(source, name):
    out = source.with_name(name)
    result = run(source, out, "--agreement", "1", "--target", "X", "--shuffle-starts", "--json")
    assert json.loads(result.stdout)["target"] == "X"
    log = procinv.read_log(out, reader="stream")
    assert (log.case_count, log.event_count) == (60, branching_log(60).event_count)
    assert agreement_by_tenth(log, "planted") == [1] * 10
    if ".csv" in name:
        assert set(pd.read_csv(out)["case:note"]) == {"'=1+1", "plain"}


@pytest.mark.parametrize(
    ("out", "more", "message"),
    [
        ("in.xes", [], "read by this command"),
        ("out.txt", [], "End --out in"),
        ("out.xes", ["--behaviour", "fades"], "Did you mean 'fade'"),
        ("out.xes", ["--behaviour", "groups"], "--environment"),
        ("out.xes", ["--behaviour", "end-time", "--agreement", "0.5"], "is exact"),
        ("out.xes", ["--target", "Z"], "Unknown activity 'Z'"),
        ("out.xes", ["--name", "note"], "already has"),
    ],
)
def test_a_wrong_call_is_refused_and_writes_nothing(source, out, more, message):
    before = source.read_bytes()
    result = run(source, source.with_name(out), *more)
    assert result.exit_code == 2
    assert message in result.stderr
    assert [path.read_bytes() for path in source.parent.iterdir()] == [before]
