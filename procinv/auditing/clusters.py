"""Which cases the audit looks at, in what order, and which count as one piece of evidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from procinv.auditing import thresholds
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog, Ints
from procinv.core.ties import tied_events_sorted


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each case's cluster. Errors are summed by cluster, and no fold splits one.

    A cluster is a block of groups that started one after the other. Cases entered in one batch are
    alike whether or not the log says so, and with hundreds of blocks this costs next to no power.
    """

    of_case: Ints
    parent: str | None = None
    """The attribute, such as an order, whose cases are kept together."""

    @classmethod
    def shown_by(cls, log: EventLog, attribute: Attribute, parents: dict[str, Ints]) -> "Clusters":
        """By the parent that a case attribute describes, having one value for each of its values;
        else by its runs of one value, which may be batches."""
        codes, names = pd.factorize(log.values(attribute), use_na_sentinel=False)
        some = slice(None, None, len(codes) // thresholds.FEWEST_CASES + 1)  # a quick look first
        for name, first in parents.items():
            may_be = name != attribute.name and (codes[first[some]] == codes[some]).all()
            if may_be and np.array_equal(codes[first], codes):
                renames_it = 2 * len(names) >= len(np.unique(first))
                if not (renames_it and attribute.kind == "category"):
                    return replace(cls.in_blocks(first), parent=name)
        begins = np.append(True, codes[1:] != codes[:-1])
        place = np.arange(len(codes)) - np.flatnonzero(begins)[np.cumsum(begins) - 1]
        return cls.in_blocks(np.cumsum(place % np.ceil(thresholds.LONGEST_BATCH * len(codes)) == 0))

    @classmethod
    def in_blocks(cls, groups: Ints) -> "Clusters":
        """The cases are in order of start, as `sample_cases` gives them."""
        by_first_start = pd.factorize(groups)[0]
        sizes = np.bincount(by_first_start)
        block = (np.cumsum(sizes) - sizes) * thresholds.CLUSTERS // len(groups)
        return cls(np.unique(block, return_inverse=True)[1][by_first_start])

    @cached_property
    def count(self) -> int:
        return int(self.of_case.max()) + 1

    @cached_property
    def folds(self) -> Ints:
        """Neighbours in time mostly share a fold, so that few batches straddle two."""
        return self.of_case // max(self.count // thresholds.FOLD_STRETCHES, 1) % thresholds.FOLDS


def case_order(log: EventLog) -> Ints:
    """By start, then by id. Without times, the file's order is all that there is."""
    if log.start_times is None:
        return np.arange(log.case_count)
    by_id = np.asarray(pd.Index(log.case_ids, dtype="str").argsort())
    starts = pd.Series(log.start_times[by_id]).ffill().bfill()  # an undated case keeps its place
    return by_id[np.argsort(starts.to_numpy(), kind="stable")]


def in_own_order(examples: Examples, cases: Ints) -> Examples:
    """These cases, with tied events sorted and with activities and groups numbered afresh, so that
    the order of a file's rows sways no verdict."""
    examples = examples.take(cases)
    if examples.kind != "log":
        return examples
    log = tied_events_sorted(examples.log)
    activities = log.activities.reorder_categories(log.activities.categories.sort_values())
    log = replace(log, activities=activities)
    labels = Examples.from_log(log, examples.open_cases).labels
    groups = None if examples.groups is None else pd.factorize(examples.groups)[0]
    return replace(examples, log=log, labels=labels, groups=groups)


def sample_cases(examples: Examples) -> Ints:
    """In order of start: all cases, or of a large log a fixed random sample of whole groups."""
    log, order = examples.log, case_order(examples.log)
    share = min(thresholds.MOST_CASES / log.case_count, thresholds.MOST_EVENTS / log.event_count)
    if share >= 1:
        return order
    groups = pd.factorize(examples.clusters[order])[0]
    if (groups.max() + 1) * share < thresholds.CLUSTERS:  # too few groups to spare any
        groups = np.arange(log.case_count)
    count = int(groups.max()) + 1
    return order[np.random.default_rng(0).permutation(count)[groups] < share * count]


def parent_columns(log: EventLog) -> dict[str, Ints]:
    """The case attributes that name something shared by cases, such as an order, coarsest first.

    Each gives, per case, the first case with the same value.
    """
    found = {}
    for attribute in log.attributes:
        if attribute.level != "case" or attribute.kind not in ("category", "number"):
            continue
        column = log.values(attribute)
        if attribute.kind == "number" and (column.dropna() % 1).any():
            continue
        codes, names = pd.factorize(column)
        codes = np.where(codes < 0, len(names) + np.cumsum(codes < 0) - 1, codes)
        sizes = np.bincount(codes)
        even_count = log.case_count**2 / np.sum(sizes**2)
        is_own = len(sizes) > thresholds.IDENTIFIER_SHARE * log.case_count
        shared = len(sizes) >= thresholds.FEWEST_PARENTS and not is_own
        if shared and even_count >= thresholds.FEWEST_EVEN_PARENTS:
            found[attribute.name] = (even_count, np.unique(codes, return_index=True)[1][codes])
    return {name: found[name][1] for name in sorted(found, key=lambda name: found[name][0])}
