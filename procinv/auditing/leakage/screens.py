"""What other parts of procinv ask about leakage, with no audit or training."""

from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.dependence import dependence, neighbours, shuffled
from procinv.auditing.leakage.search import find_hindsight
from procinv.core.examples import Examples
from procinv.core.log import EventLog


def known_at_start(examples: Examples) -> pd.DataFrame:
    """A row for each case: what its first event shows, less leaks and open questions."""
    log = examples.log
    suspect = find_hindsight(examples)
    first = log.take(np.arange(log.case_count), np.ones(log.case_count, dtype=np.int64))
    names = [attribute for attribute in log.attributes if attribute.name not in suspect]
    columns = {attribute.name: first.visible(attribute) for attribute in names}
    return pd.DataFrame(columns, index=pd.RangeIndex(log.case_count)).dropna(axis=1, how="all")


def computed_from(log: EventLog, label: "pd.Series[Any]") -> list[str]:
    """The attributes whose value at the first event settles `label`, or follows from it.

    `label` has a value for each case, or none where the last one is not known yet.
    """
    rows = shuffled(np.flatnonzero(label.notna()))
    first = log.take(np.arange(log.case_count), np.ones(log.case_count, dtype=np.int64))
    codes, found = pd.factorize(label, sort=True)[0], []
    for attribute in log.attributes:
        own = pd.factorize(first.visible(attribute), sort=True)[0] + 1
        scores = (
            dependence(codes, neighbours(rows, by=own.astype(float))),
            dependence(own, neighbours(rows, by=codes.astype(float))),
        )
        if max(scores) >= thresholds.NAMES[0]:
            found.append(attribute.name)
    return found
