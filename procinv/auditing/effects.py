"""An attribute's effect on the decisions, as ratios of observed to expected counts.

Counts add up over folds and environments, so every fit that the audit needs is a sum over one
table, and none takes an optimiser.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.auditing.bins import Bins
from procinv.auditing.clusters import Clusters
from procinv.auditing.decisions import Decisions, totals
from procinv.auditing.environments import Partition
from procinv.auditing.thresholds import FOLDS, HELP_NATS, HELP_NATS_PER_CASE, HELP_Z
from procinv.core.log import Floats, Ints

TINY = 1e-9


@dataclass(frozen=True)
class Gain:
    """Log-likelihood won on decisions that the fit did not see, in nats."""

    total: float = 0.0
    error: float = 0.0

    @property
    def z(self) -> float:
        return self.total / self.error if self.error > TINY else 0.0

    def is_real(self, cases: int) -> bool:
        """Beyond chance, and not negligible."""
        return self.z >= HELP_Z and self.total >= max(HELP_NATS, HELP_NATS_PER_CASE * cases)

    def scaled(self, data: float) -> "Gain":
        """What `data` times as many cases would be expected to win."""
        return Gain(self.total * data, self.error * data**0.5)


@dataclass(frozen=True, eq=False)
class Crosstab:
    """One attribute set against the decisions."""

    decisions: Decisions
    clusters: Clusters
    bins: Bins
    binned: Ints
    """Per decision."""

    @cached_property
    def cell(self) -> Ints:
        """Per option, its place in a table of branches by bins."""
        return self.decisions.branch * len(self.bins) + self.binned[self.decisions.owner]

    @cached_property
    def cluster(self) -> Ints:
        return self.clusters.of_case[self.decisions.cases]

    @cached_property
    def fold(self) -> Ints:
        return self.clusters.folds[self.decisions.cases]

    def slots(self, sheet: Ints) -> Ints:
        """Per option, its place in a stack of tables, given each decision's sheet."""
        size = self.decisions.branch_count * len(self.bins)
        return (sheet * size)[self.decisions.owner] + self.cell

    def counts(self, chances: Floats, slots: Ints, *sheets: int) -> tuple[Floats, Floats]:
        """Observed and expected counts, each of shape `sheets` by branches by bins."""
        shape = (*sheets, self.decisions.branch_count, len(self.bins))
        size = int(np.prod(shape))
        observed = np.bincount(slots[self.decisions.chosen], minlength=size)
        expected = totals(slots, chances, size)
        return (
            observed.astype(np.float32).reshape(shape),
            expected.astype(np.float32).reshape(shape),
        )

    def ratios(self, observed: Floats, expected: Floats, *, pool: int | None = None) -> Floats:
        """The effect in these counts. What all bins of a branch share is not the attribute's."""
        bin_free = observed.sum(-1, keepdims=True) / (expected.sum(-1, keepdims=True) + TINY)
        return shrunk_ratios(observed, expected * bin_free, self.bins.kernel, pool)

    def gain(self, gains: Floats) -> Gain:
        by_cluster = np.bincount(self.cluster, gains, self.clusters.count)
        return Gain(float(by_cluster.sum()), float(by_cluster.std() * np.sqrt(len(by_cluster))))

    def pooled_effect(self) -> Floats:
        """Per option, the ratio that the other folds give it, over all environments."""
        slots = self.slots(self.fold)
        counts = self.counts(self.decisions.chances, slots, FOLDS)
        return self.ratios(*map(all_but_own, counts)).ravel()[slots]

    def local_effect(self, chances: Floats, partition: Partition) -> Floats:
        """Per option, its environment's ratio in the other folds, over the one common to all."""
        slots = self.slots(self.fold * len(partition) + partition.of_case[self.decisions.cases])
        observed, expected = map(all_but_own, self.counts(chances, slots, FOLDS, len(partition)))
        expected *= (observed.sum(1, keepdims=True) + 1) / (expected.sum(1, keepdims=True) + 1)
        return self.ratios(observed, expected, pool=1).ravel()[slots]

    def local_gain(self, chances: Floats, partition: Partition) -> Gain:
        """What an effect for each environment wins over the best effect common to them all."""
        return self.gain(self.decisions.gains(chances, self.local_effect(chances, partition)))


def shrunk_ratios(
    observed: Floats, expected: Floats, kernel: Floats | None = None, pool: int | None = None
) -> Floats:
    """Observed over expected, drawn towards 1 by as much as chance explains along the last axis.

    This is the posterior mean under a gamma prior whose spread is estimated from the counts, over
    the axis `pool` as well if one is given.
    """
    noise = expected
    if kernel is not None:
        kernel = kernel.astype(observed.dtype)
        observed, expected, noise = observed @ kernel, expected @ kernel, expected @ kernel**2
    axes = (-1,) if pool is None else (pool, -1)
    excess = (((observed - expected) ** 2 - noise) / (expected + 1)).sum(axes, keepdims=True)
    scale = (expected**2 / (expected + 1)).sum(axes, keepdims=True)
    prior = np.maximum((scale + TINY) / np.maximum(excess, TINY * (scale + TINY)), 1)
    return np.asarray((observed + prior) / (expected + prior))


def without_drift(decisions: Decisions, chances: Floats, partition: Partition) -> Floats:
    """`chances` matched to each environment, so that no attribute is blamed for the process."""
    slots = decisions.branch * len(partition) + partition.of_case[decisions.cases][decisions.owner]
    size = decisions.branch_count * len(partition)
    observed = totals(slots, decisions.taken, size).reshape(-1, len(partition))
    for _ in range(2):
        expected = totals(slots, chances, size).reshape(observed.shape)
        chances = decisions.tilt(chances, shrunk_ratios(observed, expected).ravel()[slots])
    return chances


def all_but_own(counts: Floats) -> Floats:
    """For each sheet of a stack, the counts of all the others."""
    return np.asarray(np.maximum(counts.sum(axis=0) - counts, 0))
