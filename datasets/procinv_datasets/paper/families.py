"""Two families of process variants, by a rule, since the paper does not name its two variants.

Every case is predicted at one position: the next activity after so many events. Family A are the
variants that continue there with the commonest activity, and family B all others.
"""

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Ints
from procinv_datasets.assembly import assemble_log


def at_decision(
    log: EventLog, prefixes: range, held_out: Flags, environments: pd.Categorical | None = None
) -> Examples:
    """Of each case that is long enough: the longest prefix before the position, and what follows.

    Labels are in order of frequency, so family A is the first. Only training cases decide.
    """
    longest = prefixes[-1]
    training = np.flatnonzero(~held_out)
    if not (log.lengths[training] > longest).any():
        raise ProcinvError(
            f"No training case of {log.source} has more than {longest} events, which this "
            "benchmark needs. Remove the file, and fetch the published one."
        )
    position = max(
        range(longest, 2 * longest),
        key=lambda position: _surprises(log, training, position, prefixes[0]),
    )
    cases = np.flatnonzero(log.lengths > position)
    events = _events_up_to(log, cases, position, longest)
    following = pd.Series(np.asarray(log.activities[events[:, -1]]))
    order = pd.unique(pd.concat([following[~held_out[cases]], following]))
    by_frequency = following[~held_out[cases]].value_counts().reindex(order, fill_value=0)
    names = by_frequency.sort_values(ascending=False, kind="stable").index

    codes = np.full((len(cases), longest), -1)
    codes[:, -1] = names.get_indexer(pd.Index(following))
    source = f"{log.source}, activity {position + 1} of each case"
    ids, lengths = log.case_ids[cases].tolist(), np.full(len(cases), longest)
    return Examples(
        assemble_log(source, ids, lengths, log.activities[events[:, :-1].ravel()]),
        pd.Categorical.from_codes(codes.ravel(), categories=names),
        environments=None if environments is None else environments[cases],
        held_out=held_out[cases],
    )


def _surprises(log: EventLog, cases: Ints, position: int, prefix: int) -> int:
    """In how many cases the last `prefix` activities point to the wrong family."""
    cases = cases[log.lengths[cases] > position]
    if not len(cases):
        return 0
    activities = log.activities.codes[_events_up_to(log, cases, position, prefix)]
    in_first = activities[:, -1] == np.bincount(activities[:, -1]).argmax()
    _, window = np.unique(activities[:, :-1], axis=0, return_inverse=True)
    return int(np.minimum(np.bincount(window, in_first), np.bincount(window, ~in_first)).sum())


def _events_up_to(log: EventLog, cases: Ints, position: int, prefix: int) -> Ints:
    """Cases by `prefix + 1`: the events before `position`, then the one at it."""
    return log.offsets[cases, None] + np.arange(position - prefix, position + 1)
