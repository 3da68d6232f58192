"""What the sequence alone says of each decision. Attributes are measured against this."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.auditing.clusters import Clusters
from procinv.auditing.decisions import Decisions
from procinv.auditing.thresholds import FOLDS
from procinv.core.examples import Examples, WordVectors
from procinv.core.log import EventLog, Floats, Ints
from procinv.learning.targets.questions import OTHER


def in_doubt(
    examples: Examples, decisions: Decisions, clusters: Clusters, vectors: WordVectors | None
) -> Decisions:
    """The decisions that the sequence leaves in doubt, with its cross-fitted chances."""
    if not len(decisions):
        return decisions
    if examples.kind == "log":
        chances = _counted_chances(examples.log, decisions, clusters)
    else:
        chances = _network_chances(examples, decisions, vectors)
    # A branch that is rare everywhere stays, if it is taken often enough to be learned.
    taken = np.bincount(decisions.branch, decisions.taken)
    learnable = taken[decisions.branch] >= thresholds.FEWEST_TAKEN
    possible = (chances >= thresholds.POSSIBLE) | (learnable & (chances >= decisions.chances / 2))
    return decisions.with_chances(chances).among(possible)


def thinned(decisions: Decisions, most: int) -> Decisions:
    """At most about `most` options. The busiest topics give theirs up first."""
    if len(decisions.branch) <= most:
        return decisions
    load = np.bincount(decisions.topic, decisions.widths)
    ordered = np.sort(load)
    caps = (most - (np.cumsum(ordered) - ordered)) / np.arange(len(load), 0, -1)
    cap = caps[np.argmax(caps < ordered)]
    draws = np.random.default_rng(0).random(len(decisions))
    return decisions.keep(draws * load[decisions.topic] < cap)


def _counted_chances(log: EventLog, decisions: Decisions, clusters: Clusters) -> Floats:
    """Each view of the history in turn scales the chances by observed over expected counts."""
    chances = decisions.chances
    fold = clusters.folds[decisions.cases][decisions.owner]
    for view in _views(log):
        state = pd.factorize(view[decisions.events])[0]
        cell, cells = pd.factorize(
            state[decisions.owner] * decisions.branch_count + decisions.branch
        )
        slot = cell * FOLDS + fold
        counts = []
        for weights in (decisions.taken, chances):
            table = np.bincount(slot, weights, len(cells) * FOLDS).reshape(-1, FOLDS)
            others = table.sum(axis=1, keepdims=True) - table
            counts.append(others.ravel() + thresholds.PRIOR_COUNT)
        chances = decisions.tilt(chances, (counts[0] / counts[1])[slot])
    return chances


def stages(log: EventLog) -> Ints:
    """Per event, a number for the set of activities that its case has seen so far."""
    marks = _marks(log)
    return pd.factorize(_so_far(log, marks * (repeats(log) == 0)))[0].astype(np.int64)


def _views(log: EventLog) -> Iterator[Ints]:
    """Per event, one number for each distinct state of the case so far, coarsest view first."""
    marks, seen = _marks(log), stages(log)

    def earlier(steps: int) -> Ints:
        return np.where(log.positions >= steps, np.roll(marks, steps), 0)

    yield earlier(1)
    yield seen
    yield earlier(1) + 3 * earlier(2)
    yield np.minimum(repeats(log), 5)
    if log.times is not None:
        waited = (log.times - np.roll(log.times, 1)) / np.timedelta64(1, "s")
        waited = np.where(log.positions > 0, np.nan_to_num(waited).clip(0), 0)
        yield (np.log1p(waited) // 2).astype(np.int64)
    yield earlier(1) + 3 * earlier(2) + 9 * earlier(3) + 27 * earlier(4)
    yield seen + earlier(1)
    yield _so_far(log, marks)


def _marks(log: EventLog) -> Ints:
    """Per event, a large random number for its activity. Sums of marks tell histories apart."""
    marks = np.random.default_rng(0).integers(2**40, size=len(log.activities.categories))
    return np.asarray(marks[log.activities.codes])


def repeats(log: EventLog) -> Ints:
    """Per event, how often its activity has come before in its case."""
    codes = pd.Series(log.activities.codes)
    return np.asarray(codes.groupby([pd.Series(log.case_of_event), codes]).cumcount(), np.int64)


def _so_far(log: EventLog, values: Ints) -> Ints:
    totals = np.cumsum(values)
    return np.asarray(totals - (totals - values)[log.offsets[log.case_of_event]])


def _network_chances(
    examples: Examples, decisions: Decisions, vectors: WordVectors | None
) -> Floats:
    from procinv.auditing.cross_fitting import sequence_probabilities  # late: it imports torch

    by_label = sequence_probabilities(examples, vectors)
    outcome = decisions.branch_answer[decisions.branch]
    named = np.where(outcome == OTHER, 0, by_label[decisions.events[decisions.owner], outcome])
    chances = np.where(outcome == OTHER, 1 - decisions.sums(named)[decisions.owner], named)
    return decisions.tilt(np.maximum(chances, thresholds.LEAST_CHANCE), np.ones(len(chances)))
