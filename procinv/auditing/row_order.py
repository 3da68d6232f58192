"""Examples in an order of their own, so that the order of a file's rows sways no verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import EventLog, Ints
from procinv.core.ties import tied_events_sorted


def case_order(log: EventLog) -> Ints:
    """By start, then by id. Without times, the file's order is all that there is."""
    if log.start_times is None:
        return np.arange(log.case_count)
    by_id = np.asarray(pd.Index(log.case_ids, dtype="str").argsort())
    starts = pd.Series(log.start_times[by_id]).ffill().bfill()  # an undated case keeps its place
    return by_id[np.argsort(starts.to_numpy(), kind="stable")]


def in_own_order(examples: Examples, cases: Ints) -> Examples:
    """These cases, with tied events sorted and with activities and groups numbered afresh."""
    examples = examples.take(cases)
    if examples.kind != "log":
        return examples
    log = tied_events_sorted(examples.log)
    activities = log.activities.reorder_categories(log.activities.categories.sort_values())
    log = replace(log, activities=activities)
    labels = Examples.from_log(log, examples.open_cases).labels
    groups = None if examples.groups is None else pd.factorize(examples.groups)[0]
    return replace(examples, log=log, labels=labels, groups=groups)
