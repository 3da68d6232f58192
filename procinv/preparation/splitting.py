"""Which cases train, which validate and which are held out. Cases and groups stay whole."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Ints
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.prepared import Part

VALIDATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class CaseSplit:
    parts: NDArray[np.int8]
    by_time: bool
    held_out_from: np.datetime64 | None
    """When the first held-out case starts, if the split is by time."""
    usable_lengths: Ints | None


def split_cases(examples: Examples, options: PrepareOptions) -> CaseSplit:
    """Split the cases: the latest-starting are held out, or those that `held_out` marks."""
    log = examples.log
    by_time = options.split != "random" and _has_start_order(log)
    ranks = _unit_ranks(examples, by_time, options.seed)
    if examples.held_out is None:
        test = _last_share(ranks, options.test_share, spare_units=2)
    else:
        test = examples.held_out
    if len(np.unique(ranks[~test])) < 2:
        raise _too_few(examples, int((~test).sum()))
    parts = np.full(log.case_count, Part.TEST, dtype=np.int8)
    validation = _last_share(ranks[~test], VALIDATION_SHARE, spare_units=1)
    parts[~test] = np.where(validation, Part.VALIDATION, Part.TRAIN)

    if not by_time or log.start_times is None or np.isnat(log.start_times[test]).all():
        return CaseSplit(parts, by_time, None, None)
    moment = np.fmin.reduce(log.start_times[test])
    usable_lengths = _lengths_before(log, moment, test) if options.split == "strict" else None
    return CaseSplit(parts, by_time, moment, usable_lengths)


def start_ranks(log: EventLog, groups: Ints | None = None) -> Ints:
    """Per case, how many start before it. Cases without times come first, and ties are equal.

    With `groups`, a case starts when the first of its group does.
    """
    starts = pd.Series(log.start_times, index=range(log.case_count), dtype="datetime64[us]")
    if groups is not None:
        starts = starts.groupby(groups).transform("min")
    return np.asarray(starts.rank(method="min", na_option="top") - 1, dtype=np.int64)


def _has_start_order(log: EventLog) -> bool:
    """Whether some cases are known to start later than others."""
    starts = log.start_times
    return starts is not None and bool(np.fmin.reduce(starts) < np.fmax.reduce(starts))


def _unit_ranks(examples: Examples, by_time: bool, seed: int) -> Ints:
    """Per case, the place of its group, or of itself, in the order in which they are dealt out."""
    units, distinct = pd.factorize(examples.clusters)
    if by_time:
        # Ids break ties, since the order of a file's rows is an accident.
        by_id = pd.Series(examples.log.case_ids, dtype="str").rank(method="first").astype(np.int64)
        ties = by_id.groupby(units).transform("min").to_numpy() - 1
        return np.asarray(start_ranks(examples.log, units) * len(units) + ties)
    return np.random.default_rng(seed).permutation(len(distinct))[units]


def _last_share(ranks: Ints, share: float, spare_units: int) -> Flags:
    """The last units that together come nearest to `share` of the cases: one at least.

    The first `spare_units` are never taken, even if that leaves none.
    """
    distinct, sizes = np.unique(ranks, return_counts=True)
    if share == 0 or len(distinct) <= spare_units:
        return np.zeros(len(ranks), dtype=bool)
    cases_from = np.cumsum(sizes[::-1])[::-1][spare_units:]
    first = spare_units + np.argmin(np.abs(cases_from - share * len(ranks)))
    return np.asarray(ranks >= distinct[first])


def _lengths_before(log: EventLog, moment: np.datetime64, test: Flags) -> Ints:
    """Per case, its events up to the first at or after `moment`. Held-out cases stay whole."""
    assert log.times is not None
    late = (log.times >= moment) & ~test[log.case_of_event]
    # A case cut to its first event gives no example, since what follows is unknown.
    return np.asarray(np.maximum(log.first_positions(late), 1))


def _too_few(examples: Examples, cases: int) -> ProcinvError:
    if cases > 1:
        return ProcinvError(
            f"All {cases:,} training cases belong to one group, so none can be set aside to "
            "validate on. Give --group an attribute with more values, or data of more groups."
        )
    return ProcinvError(
        f"{examples.log.source or 'The data'} has {'only one case' if cases else 'no case'} to "
        "train on, and at least two are needed: one to learn from and one to validate on. "
        "Check that --case names the right column, or export more cases. "
        "`procinv demo` shows procinv at work on a larger log."
    )
