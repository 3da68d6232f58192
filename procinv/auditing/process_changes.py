"""The change in the process that an attribute's change goes with."""

from collections.abc import Sequence

import numpy as np

from procinv.auditing import thresholds
from procinv.auditing.drift.changes import Change
from procinv.core.log import Times
from procinv.core.verdicts import Evidence


def change_between(
    changes: Sequence[Change], periods: tuple[Times, Times], evidence: Evidence
) -> Change | None:
    """Between two periods, given by their cases' starts, in which the attribute's effect differs.

    It must lie between their middles; one at the same decision may lie somewhat further out.
    """
    earlier, later = (np.sort(starts[~np.isnat(starts)]) for starts in periods)
    if not (len(earlier) and len(later)):
        return None

    def shared(change: Change) -> int:
        decision = {evidence.after, evidence.outcome}
        return max(len(decision.intersection(shift.activities)) for shift in change.differences)

    def fits(change: Change) -> bool:
        reach = thresholds.SAME_DECISION_REACH if shared(change) else 0.5
        first, last = earlier[int((1 - reach) * len(earlier))], later[int(reach * len(later))]
        return change.moment is not None and bool(first <= change.moment <= last)

    return max(filter(fits, changes), key=shared, default=None)
