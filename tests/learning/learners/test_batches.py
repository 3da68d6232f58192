import math
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from procinv.core.examples import Examples
from procinv.learning.evaluation.baselines import Ngram
from procinv.learning.features.coding import NO_ROW, RAMPS, CategoryCoding, NumberCoding
from procinv.learning.learners.lstm.batches import Batch, shuffled_batches
from procinv.learning.learners.lstm.segments import pieces_for, segments_for, shares_of_cases
from toy_data import toy_log

LENGTHS = st.lists(st.integers(1, 60), min_size=1, max_size=30)


def segments_of(lengths, prefix=None, windows="all"):
    log = toy_log(["A" * length for length in lengths])
    return log, segments_for(
        log, np.flatnonzero(Examples.from_log(log).in_windows(prefix, windows)), prefix
    )


@pytest.mark.parametrize(
    ("windows", "seen"), [("all", [1, 2, 1, 2, 3, 4, 5]), ("full", [3, 4, 5]), ("first", [3])]
)
def test_windows_choose_the_positions(windows, seen):
    log, segments = segments_of([2, 5], 3, windows)
    assert (log.positions[np.sort(Batch.of(segments).answered_events)] + 1).tolist() == seen


@given(LENGTHS, st.none() | st.integers(1, 8))
def test_each_position_is_answered_once_from_its_own_last_events(lengths, prefix):
    log, segments = segments_of(lengths, prefix)
    batch = Batch.of(segments)
    assert sorted(batch.answered_events) == list(range(log.event_count))
    read, start = [], 0
    for shape in batch.blocks:
        block = batch.events[start : start + math.prod(shape)].reshape(shape)
        read += [block[: step + 1, column] for step, column in np.ndindex(shape)]
        start += block.size
    for event, cell in zip(batch.answered_events, batch.answer_cells, strict=True):
        seen = min(log.positions[event] + 1, prefix or 99)
        assert read[cell].tolist() == list(range(event - seen + 1, event + 1))


@pytest.mark.parametrize("prefix", [None, 5000])
def test_a_long_case_is_trained_on_in_pieces_that_overlap(prefix):
    log = toy_log(["A" * length for length in (3, 256, 257, 1000)])
    pieces = pieces_for(log, np.arange(log.event_count), prefix)
    assert pieces.lengths.tolist() == [3, 256, 256, 65, 256, 256, 256, 256, 232]
    assert (pieces.lengths - pieces.answers).tolist() == [0, 0, 0, 64, 0, 64, 64, 64, 64]
    assert sorted(Batch.of(pieces).answered_events) == list(range(log.event_count))


@pytest.mark.parametrize(
    ("lengths", "shares"),
    [([5, 900, 5], [1, 1, 1]), ([5, 4000, 5], [1, 0.25, 1]), ([3000, 4000, 5000], [1, 1, 1])],
)
def test_only_a_case_far_longer_than_the_others_is_drawn_in_part(lengths, shares):
    assert shares_of_cases(toy_log(["A" * length for length in lengths])).tolist() == shares


def test_one_long_trace_does_not_pad_the_others():
    log, segments = segments_of([3000] + [5] * 200)
    assert len(Batch.of(segments).events) == log.event_count


def test_every_batch_draws_alike_from_each_environment():
    _, segments = segments_of([1] * 1000)
    strata = (np.arange(1000) < 50).astype(int)
    for batch in islice(
        shuffled_batches(segments, 20, np.random.default_rng(0), strata=strata), 30
    ):
        assert np.bincount(strata[batch.cases]).tolist() == [10, 10]


def test_rare_unseen_and_missing_values():
    training = pd.Categorical(["a"] * 5 + ["b", None])
    coding = CategoryCoding.fit(training, np.arange(7))
    assert coding.rows(pd.Categorical(["a", "b", "new", None])).tolist() == [0, 1, 1, 2]
    complete = CategoryCoding.fit(pd.Categorical(["a", "b"] * 5), np.arange(10))
    assert complete.rows(pd.Categorical(["b", "new", None])).tolist() == [1, NO_ROW, NO_ROW]


def test_a_number_is_its_place_among_the_training_values():
    coding = NumberCoding.fit(10.0 ** np.arange(RAMPS + 1))
    places = coding.place(np.array([1e3, -5, 1e300, np.nan]))
    np.testing.assert_allclose(places, [3, 0, RAMPS, np.nan], atol=1e-5)


def test_the_ngram_backs_off_to_the_longest_context_that_it_saw():
    examples = Examples.from_log(toy_log(["ABX", "ABX", "CBY"]))
    labels = tuple(examples.labels.categories)
    ngram = Ngram.fit(examples, labels, examples.labelled)
    answers = ngram.predict(toy_log(["CB", "ZB"]))
    assert [labels[answer] for answer in answers[[1, 3]]] == ["Y", "X"]
