"""The step, or the few steps, that the cases with some property have and the others lack."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.auditing.leakage.cases import Table
from procinv.auditing.leakage.thresholds import FEWEST_OF_A_KIND, MOST_STEPS, OFTEN, SELDOM, SLIPS
from procinv.core.log import Flags, Floats, Ints
from procinv.core.verdicts import Z95


@dataclass(frozen=True, eq=False)
class StepFinder:
    """Over a table of cases by steps, of which the first `firsts` are no repeats."""

    happened: Flags
    moments: Table
    firsts: int

    def steps_for(self, marked: Flags) -> list[int]:
        """The one that fits best, or several if it takes any of them."""
        hits = self._among(marked)
        fits = phi(hits, self._sizes, int(marked.sum()), len(marked))
        if fits.max(initial=0) <= 0:
            return []
        single = [self._earliest_like(int(fits.argmax()), marked)]
        several = self._cover(marked, (hits >= (1 - SELDOM) * self._sizes)[: self.firsts])
        wrong_alone, wrong = (self.any_of(steps) != marked for steps in (single, several))
        return several if len(several) > 1 and _clearly_fewer(wrong, wrong_alone) else single

    def containing(self, marked: Flags) -> list[int]:
        """The rarest step that next to all marked cases have."""
        steps = np.flatnonzero(self._among(marked) >= (1 - SLIPS) * marked.sum())
        return [int(steps[self._sizes[steps].argmin()])] if len(steps) else []

    def any_of(self, steps: list[int]) -> Flags:
        return np.asarray(self.happened[:, steps].any(axis=1))

    def _earliest_like(self, step: int, marked: Flags) -> int:
        """Of the steps that go together with this one and fit as well, the earliest."""
        has = self.happened[:, step]
        differing = self._sizes + has.sum() - 2 * self._among(has)
        smaller_side = min(has.sum(), (~has).sum())
        alike = [
            int(other)
            for other in np.flatnonzero(differing <= OFTEN * smaller_side)
            if not _clearly_fewer(has != marked, self.happened[:, other] != marked, smaller_side)
        ]
        moments = self.moments[:, alike][self.happened[:, alike].all(axis=1)]
        return alike[int(moments.sum(axis=0, dtype=np.int64).argmin())]

    def _cover(self, marked: Flags, usable: Flags) -> list[int]:
        """Greedily, from the `usable` activities, whose cases are nearly all marked."""
        steps: list[int] = []
        while usable.any() and len(steps) < MOST_STEPS:
            left = ~self.any_of(steps)
            gained, lost = (self._among(side & left)[: self.firsts] for side in (marked, ~marked))
            helps = usable & (gained >= max(FEWEST_OF_A_KIND, SELDOM * np.sum(marked & left)))
            # Where nearly all cases are marked, so are those of the first activity.
            worth = gained / marked.sum() - 1.5 * lost / max((~marked).sum(), 1)
            worth = np.where(helps & (lost <= SELDOM * (gained + lost)), worth, 0)
            if worth.max() <= 0:
                break
            best = int(worth.argmax())
            steps.append(self._earliest_like(best, self.happened[:, best]))
        for step in list(steps):  # a wide one that was taken first may have become needless
            rest = [other for other in steps if other != step]
            if np.sum(marked & self.happened[:, step] & ~self.any_of(rest)) < FEWEST_OF_A_KIND:
                steps = rest
        return steps

    def _among(self, cases: Flags) -> Ints:
        """How many of these cases have each step."""
        both = self._bits & np.packbits(cases)
        return np.asarray(np.bitwise_count(both).sum(axis=1, dtype=np.int64))

    @cached_property
    def _bits(self) -> np.ndarray:
        return np.packbits(self.happened.T, axis=1)

    @cached_property
    def _sizes(self) -> Ints:
        return np.asarray(self.happened.sum(axis=0))


def phi(both: Ints, first: Ints, second: int, total: int) -> Floats:
    """The correlation of two flags, from how often each is set and both are."""
    spread = np.sqrt(first * (total - first) * float(second) * (total - second))
    return np.asarray((both * total - first * second) / np.maximum(spread, 1))


def _clearly_fewer(wrong: Flags, other: Flags, cases: int = 0) -> bool:
    """Whether one account has fewer errors than another, beyond chance and slips in `cases`."""
    lead = int(other.sum()) - int(wrong.sum())
    return bool(lead > max(Z95 * np.sqrt(np.sum(wrong != other)), SLIPS * cases))
