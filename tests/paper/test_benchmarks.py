from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import paper_tuning as tuning
from procinv.comparison.grid import JobResult
from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from procinv.preparation.prepared import Part
from procinv_datasets.assembly import assemble_log
from procinv_datasets.paper.experiments import BENCHMARKS, EXPERIMENTS
from procinv_datasets.paper.families import at_decision
from procinv_datasets.paper.recipes import tuned_changes
from procinv_datasets.paper.sources import Benchmark, load_benchmark
from procinv_datasets.paper.spurious import USUAL, Augmentation
from procinv_datasets.simulator import simulate_purchasing
from procinv_datasets.subsidies import simulate_subsidies
from procinv_datasets.xes import write_xes

CASES = 12_000


def log_of(traces):
    ids = [str(number) for number in range(len(traces))]
    lengths = np.array([len(trace) for trace in traces])
    return assemble_log("log", ids, lengths, [*"".join(traces)], None, {}, {})


def bare(classes):
    """Cases of one event with labels in turn, of which the last quarter is held out."""
    labels = pd.Categorical((np.arange(CASES) % classes).astype(str))
    examples = Examples(log_of("x" * CASES), labels, held_out=np.arange(CASES) >= 0.75 * CASES)
    return prepare_examples(examples, PrepareOptions(split="random", open_cases="none"))


def augmented(name, classes, **options):
    return Augmentation(name, USUAL[name], seed=0, **options)(bare(classes)).examples


def by_environment(examples, agrees):
    return pd.Series(np.asarray(agrees)).groupby(examples.environments.codes).mean().tolist()


def near(*shares):
    return pytest.approx(shares, abs=0.025)


def test_punctuation_follows_the_noisy_label():
    examples = augmented("sst2", 2)
    labels = examples.labels.codes
    marked = examples.log.case_values["punctuation"] == "!"
    assert by_environment(examples, labels != np.arange(CASES) % 2) == near(0.25, 0.25, 0.25)
    assert by_environment(examples, marked == labels) == near(0.8, 0.9, 0.1)
    assert np.bincount(examples.environments.codes).tolist() == [4500, 4500, 3000]


def test_a_wrong_mark_is_any_other_but_a_wrong_colour_is_the_next():
    news, har = augmented("agnews", 4), augmented("har", 6)
    marks = pd.Index([*".!@^"]).get_indexer(news.log.case_values["punctuation"])
    shifts = (marks - news.labels.codes)[-3000:] % 4
    assert np.bincount(shifts) / 3000 == near(0.1, 0.3, 0.3, 0.3)
    for name in ("colour", "sensor type"):
        shifts = ((5 * har.log.case_values[name]).round() - har.labels.codes) % 6
        assert set(shifts) == {0, 1}
        assert by_environment(har, shifts == 0) == near(0.8, 0.9, 0.1)


def test_process_attributes_follow_the_family():
    farms, orders = augmented("bpic2018", 3), augmented("bpic2019", 3)
    first = farms.labels.codes == 0
    area, valuation = farms.log.case_values["area"], orders.log.case_values["valuation"]
    assert area.between(500, 10_000).all()
    assert by_environment(farms, (area > 5250) == first) == near(0.85, 0.9, 0.95, 0.1)
    assert (valuation.between(500, 5000) | valuation.between(50_000, 100_000)).all()
    assert by_environment(orders, (valuation > 5000) == first) == near(0.8, 0.9, 0.1)


def test_tuning_sees_no_test_case_and_scores_with_the_attribute_at_chance():
    data = bare(2)
    for_tuning = tuning._job(Benchmark("sst2", data, "original"), "erm", {}).alteration(data)
    examples = for_tuning.examples
    assert set(examples.log.case_ids).isdisjoint(data.select(Part.TEST).log.case_ids)
    assert np.array_equal(for_tuning.cases(Part.TEST), data.cases(Part.VALIDATION))
    agrees = (examples.log.case_values["punctuation"] == "!") == examples.labels.codes
    assert by_environment(examples, agrees) == near(0.8, 0.9, 0.5)


def test_every_method_gets_as_many_candidates_and_uses_one_of_them():
    offered = {method: tuning.candidates(method) for method in ("erm", "inv-erm", "irm", "easp")}
    assert len({len(candidates) for candidates in offered.values()}) == 1
    for name in BENCHMARKS:
        assert all(tuned_changes()[name][method] in offered[method] for method in offered)


def test_the_most_accurate_trial_wins_and_a_tie_goes_to_the_one_that_leans_least():
    scores = [("erm", 0.5, 0.5), ("erm", 0.7, 0.9), ("irm", 0.6, 0.8), ("irm", 0.595, 0.6)]
    trials = [
        tuning.Trial("har", method, {"steps": number}, accuracy, train_accuracy)
        for number, (method, accuracy, train_accuracy) in enumerate(scores)
    ]
    assert tuning.best_changes(trials) == {"har": {"erm": {"steps": 1}, "irm": {"steps": 3}}}


@pytest.mark.parametrize(("name", "error"), [("sst2", 0.5), ("bpic2018", 0.6667)])
def test_the_control_reruns_the_best_irm_with_every_environment_equally_likely(name, error):
    class Recording:
        def run(self, rows, progress):
            self.settings = [job.options.settings for (job,) in rows]
            return [[JobResult(0.9, 0.5, None, "held-out", 0.0)] for _ in rows]

    grid = Recording()
    trials = [tuning.Trial(name, "irm", {"steps": n}, n / 10, 0.9) for n in (1, 2)]
    tuning.with_shuffled_environments([Benchmark(name, bare(2), "original")], trials, grid)
    assert [(s["steps"], s["segmentation_error"]) for s in grid.settings] == [(2, error)]


def test_the_position_is_the_one_that_training_prefixes_give_away_least():
    training = ["abcdA", "abcdA", "abcdA", "abcdB", "abcdC", "abcdC", "ab"]
    test = ["abcxC", "abcyC", "abczC", "abcwD"] * 3
    held_out = np.arange(len(training + test)) >= len(training)
    examples = at_decision(log_of(training + test), range(2, 4), held_out)
    assert list(examples.labels.categories) == ["A", "C", "B", "D"]
    assert "".join(examples.log.activities[:6]) == "bcdbcd"
    assert "".join(examples.labels[examples.labelled][:7]) == "AAABCCC"
    assert set(examples.log.positions[examples.labelled]) == {2}
    assert examples.log.case_count == 18


def test_tables_share_the_runs_that_they_have_in_common():
    data = bare(2)

    def keys(experiment, method):
        cells = [cell for cell in EXPERIMENTS[experiment] if cell.method == method]
        return {cell.job(Benchmark(cell.benchmark, data, "original"), 0, {}).key for cell in cells}

    assert keys("segmentation", "erm") == keys("sst2", "erm") != keys("weak", "erm")
    assert keys("sst2", "irm") | keys("sst2", "irm5") < keys("segmentation", "irm")
    assert keys("environments", "inv-erm") == keys("sst2", "inv-erm")
    assert len(keys("ablation", "easp") | keys("absolute", "easp")) == 6 * len(BENCHMARKS)


def test_bpic_2018_is_read_from_a_file_with_its_schema(tmp_path, monkeypatch):
    monkeypatch.setenv("PROCINV_DATA", str(tmp_path))
    path, log = tmp_path / "BPI Challenge 2018.xes.gz", simulate_subsidies(40)
    codes = log.case_values["department"].cat.rename_categories(["4e", "6b", "d4", "e7"])
    write_xes(replace(log, case_values=log.case_values.assign(department=codes)), path)
    benchmark = load_benchmark("bpic2018")
    assert benchmark.origin == "original"
    assert benchmark.data.examples.log.attributes == ()
    assert set(benchmark.data.select(Part.TEST).log.case_ids) == set(log.case_ids[codes == "e7"])
    examples = Augmentation("bpic2018", USUAL["bpic2018"], 0)(benchmark.data).examples
    assert np.array_equal(examples.environments.codes, codes.cat.codes)

    write_xes(simulate_purchasing(5), path)
    with pytest.raises(ProcinvError, match="is not BPIC 2018"):
        load_benchmark("bpic2018")
