"""What an attribute's effect wins or loses, counted in decisions that are guessed right."""

import numpy as np

from procinv.auditing.decisions import totals
from procinv.auditing.effects import Crosstab, all_but_own
from procinv.auditing.environments import Partition
from procinv.auditing.thresholds import FOLDS
from procinv.core.log import Flags, Floats


def hits_added(table: Crosstab) -> int:
    """How many more decisions are right with the effect that the other folds teach."""
    decisions, chances = table.decisions, table.decisions.chances
    with_it = decisions.hits(chances * table.pooled_effect())
    return int(with_it.sum() - decisions.hits(chances).sum())


def held_out_hits(table: Crosstab, held_out: Flags) -> int:
    """How many more held-out decisions are right with the effect that the other cases teach."""
    decisions, chances = table.decisions, table.decisions.chances
    scored = held_out[decisions.cases]
    observed, expected = table.counts(chances, table.slots(scored.astype(np.int64)), 2)
    ratios = table.ratios(observed[0], expected[0]).ravel()[table.cell]
    before, after = decisions.hits(chances), decisions.hits(chances * ratios)
    return int(after[scored].sum() - before[scored].sum())


def hits_lost(table: Crosstab, partition: Partition) -> Floats:
    """Per environment: how many fewer are right by the others' effect than by its own."""
    decisions, chances = table.decisions, table.decisions.chances
    environment = partition.of_case[decisions.cases]
    slots = table.slots(table.fold * len(partition) + environment)
    counts = table.counts(chances, slots, FOLDS, len(partition))
    own = table.ratios(*map(all_but_own, counts)).ravel()[slots]
    others = table.ratios(*(all_but_own(by_fold.sum(axis=0)) for by_fold in counts))
    trusting = decisions.hits(chances * others.ravel()[table.slots(environment)])
    lost = decisions.hits(chances * own).astype(np.float64) - trusting
    return totals(environment, lost, len(partition))
