from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from procinv.core.errors import ProcinvError
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from procinv.preparation.prepared import Part
from procinv.preparation.splitting import start_ranks
from small_logs import examples_of, log_of, texts_of, windows_of


def prepare(examples, test=None, **options):
    return prepare_examples(examples, PrepareOptions(open_cases="none", **options), test=test)


def sizes(prepared):
    summary = prepared.summary
    return summary.train_cases, summary.validation_cases, summary.test_cases


cases = st.lists(
    st.tuples(st.text("ABC", min_size=1, max_size=5), st.integers(0, 50), st.integers(0, 9)),
    min_size=3,
    max_size=40,
).filter(lambda drawn: len({order for _, _, order in drawn}) >= 2)


@given(cases, st.sampled_from(["time", "random"]), st.floats(0, 0.99), st.booleans())
def test_no_case_or_group_is_on_two_sides(drawn, split, share, grouped):
    traces, starts, orders = zip(*drawn, strict=True)
    examples = examples_of(traces, starts=starts, case_values={"order": list(map(str, orders))})
    prepared = prepare(examples, split=split, test_share=share, group="order" if grouped else None)
    logs = [prepared.select(part).log for part in Part]
    assert sorted(id for log in logs for id in log.case_ids) == sorted(examples.log.case_ids)
    assert sum(log.event_count for log in logs) == examples.log.event_count
    assert logs[Part.TRAIN].case_count and logs[Part.VALIDATION].case_count
    if grouped:
        assert sum(log.case_values["order"].nunique() for log in logs) == len(set(orders))
    elif split == "time" and len(set(starts)) > 1:
        by_part = [np.sort(log.start_times) for log in logs]
        assert (np.diff(np.concatenate(by_part)) >= np.timedelta64(0)).all()


@pytest.mark.parametrize("split", ["time", "strict", "random"])
def test_the_shares_are_64_16_20(split):
    assert sizes(prepare(examples_of(["AB"] * 100), split=split)) == (64, 16, 20)


def test_cases_without_times_come_first_and_ties_are_equal():
    log = log_of(["A"] * 5, starts=[7, 3, 0, 3, 9])
    log.times[2] = np.datetime64("NaT")
    assert start_ranks(log).tolist() == [3, 1, 0, 1, 4]
    assert start_ranks(log, groups=np.array([0, 1, 0, 2, 1])).tolist() == [3, 0, 3, 0, 0]
    assert start_ranks(log_of(["A"] * 2, timed=False)).tolist() == [0, 0]


def test_a_share_of_zero_holds_nothing_out():
    assert sizes(prepare(examples_of(["AB"] * 100), test_share=0)) == (80, 20, 0)


def test_a_random_split_follows_its_seed():
    examples = examples_of(["AB"] * 50)
    first, again, other = (prepare(examples, split="random", seed=seed) for seed in (1, 1, 2))
    assert first.fingerprint == again.fingerprint != other.fingerprint


def test_a_strict_split_hides_the_held_out_period_from_training():
    prepared = prepare(examples_of(["ABCDEF"] * 5, starts=[0, 1, 7, 8, 11]), split="strict")
    training = prepared.select(Part.TRAIN, Part.VALIDATION)
    assert training.log.lengths.tolist() == [6, 6, 4, 3]
    assert training.open_cases.tolist() == [False, False, True, True]
    assert prepared.select(Part.TEST).log.lengths.tolist() == [6]


def test_groups_that_span_the_whole_log_get_a_warning():
    examples = examples_of(["AB"] * 200, case_values={"vendor": list("abcde") * 40})
    assert "groups last so long" in prepare(examples, group="vendor").summary.warnings[0]


def test_a_log_without_times_is_split_at_random_and_told_so():
    summary = prepare(examples_of(["AB"] * 20, timed=False)).summary
    assert "random" in summary.split
    assert any("no start times" in warning for warning in summary.warnings)


def test_a_test_log_gives_the_held_out_cases():
    training = examples_of(["AB"] * 10, case_values={"a": ["x"] * 10, "n": np.arange(10.0)})
    test = examples_of(["AZ", "A"], starts=[1, 2], case_values={"a": ["y", "x"]})
    prepared = prepare(training, test)
    held_out = prepared.select(Part.TEST)
    assert sizes(prepared) == (8, 2, 2)
    assert list(held_out.labels) == ["Z", "[end]", "[end]"]
    assert held_out.log.case_values["a"].tolist() == ["y", "x"]
    assert held_out.log.case_values["n"].isna().all()
    assert any("lacks 'n'" in warning for warning in prepared.summary.warnings)


def test_cases_and_groups_of_the_test_log_leave_training():
    training = examples_of(["AB"] * 6, case_values={"order": list("uvwxyz")})
    test = examples_of(["AB"] * 2, ids=[0, 9], starts=[0, 500], case_values={"order": ["u", "z"]})
    prepared = prepare(training, test, group="order")
    assert prepared.select(Part.TRAIN, Part.VALIDATION).log.case_ids.tolist() == list("1234")
    with pytest.raises(ProcinvError, match="none is left to train on"):
        prepare(training, training)


def test_a_source_keeps_its_own_test_cases_and_groups():
    examples = replace(
        windows_of(np.zeros((12, 4, 2), np.float32), list("ab") * 6),
        groups=np.repeat(np.arange(6), 2),
        held_out=np.arange(12) < 2,
    )
    parts = prepare(examples).parts
    assert (parts == Part.TEST).tolist() == examples.held_out.tolist()
    assert (parts[::2] == parts[1::2]).all()
    assert prepare(examples, test_share=0).summary.test_cases == 0


def test_a_named_group_joins_the_groups_of_the_source():
    examples = texts_of(["a"] * 6, list("ab") * 3, case_values={"author": list("pqqrss")})
    groups = prepare(replace(examples, groups=np.array([0, 0, 1, 1, 2, 3])), group="author")
    assert groups.examples.groups.tolist() == [0, 0, 0, 0, 1, 1]


def test_windows_of_another_shape_are_refused_as_a_test_file():
    training, test = (windows_of(np.zeros((4, n, 2), np.float32), list("abab")) for n in (4, 5))
    with pytest.raises(ProcinvError, match="5 steps"):
        prepare(training, test)


def test_two_cases_train_and_validate():
    prepared = prepare(examples_of(["AB", "AC"]))
    assert sizes(prepared) == (1, 1, 0)
    assert any("validation figures" in warning for warning in prepared.summary.warnings)


def test_held_out_cases_that_have_only_just_begun_get_a_warning():
    prepared = prepare(examples_of(["AB", "AB", "A"]), end_activity=("B",))
    assert "No held-out case has a known outcome" in prepared.summary.warnings[0]


@pytest.mark.parametrize(
    ("traces", "options", "message"),
    [
        (["ABC"], {}, "only one case"),
        (["AB"] * 5, {"group": "a"}, "one group"),
        (["AB"] * 5, {"test_share": 20}, "from 0 to under 1"),
        (["AB"] * 5, {"test_share": float("nan")}, "from 0 to under 1"),
        (["AB"] * 5, {"seed": -1}, "from 0 up"),
        (["AB"] * 5, {"vectors": "glove.txt"}, "--kind text"),
        (["AB"] * 5, {"ignore": ("b",)}, "Unknown attribute 'b'"),
        (["AB"] * 5, {"end_activity": ("Z",)}, "Unknown activity 'Z'"),
        (["A", "AB", "AB"], {"end_activity": ("B",)}, "No training case has a known outcome"),
    ],
)
def test_refusals_name_their_cause(traces, options, message):
    with pytest.raises(ProcinvError, match=message):
        prepare(examples_of(traces, case_values={"a": ["x"] * len(traces)}), **options)


def test_only_the_windows_that_overlap_a_test_file_leave_training():
    recording = np.random.default_rng(0).normal(size=(240, 2)).astype(np.float32)
    cut = np.stack([recording[start : start + 16] for start in range(0, 224, 4)])
    training, test = (windows_of(part, list("ab") * 14) for part in (cut[:28], cut[28:]))
    prepared = prepare(training, test)
    assert np.array_equal(prepared.select(Part.TRAIN, Part.VALIDATION).windows, cut[:25])
    assert np.array_equal(prepared.select(Part.TEST).windows, cut[28:])
    with pytest.raises(ProcinvError, match="none is left to train on"):
        prepare(training, training)


def test_texts_in_both_files_are_kept_with_a_warning():
    training = texts_of([f"text {number}" for number in range(10)], list("ab") * 5)
    repeating = prepare(training, texts_of(["text 1", "new", "newer", "newest"], list("abab")))
    assert sizes(repeating) == (8, 2, 4)
    assert "has 25% of the test file's texts" in " ".join(repeating.summary.warnings)
    fresh = prepare(training, texts_of(["new", "newer"], list("ab")))
    assert "test file's texts" not in " ".join(fresh.summary.warnings)
