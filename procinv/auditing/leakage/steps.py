"""The step, or the few steps, that the cases with some property have and the others lack."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.histories import Table
from procinv.core.log import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class StepFinder:
    """Over a table of cases by steps, of which the first `firsts` are no repeats."""

    happened: Flags
    moments: Table
    firsts: int

    def fits(self, marked: Flags) -> Floats:
        """For each step, its phi coefficient with `marked`."""
        return phi(self._among(marked), self._sizes, marked.sum(), len(marked))

    def steps_for(self, marked: Flags) -> list[int]:
        """The one that fits best, or several if it takes any of them."""
        fits = self.fits(marked)
        if not len(fits) or fits.max() <= 0:
            return []
        single, several = [self.earliest_like(int(fits.argmax()), marked)], self._cover(marked)
        if len(several) < 2:
            return single
        wrong_alone, wrong = (self.any_of(steps) != marked for steps in (single, several))
        return several if _clearly_fewer(wrong, wrong_alone) else single

    def any_of(self, steps: list[int]) -> Flags:
        return np.asarray(self.happened[:, steps].any(axis=1))

    def earliest_like(self, step: int, marked: Flags) -> int:
        """Of the steps that go together with this one and fit as well, the earliest."""
        has = self.happened[:, step]
        differing = self._sizes + has.sum() - 2 * self._among(has)
        smaller_side = min(has.sum(), (~has).sum())
        wrong = has != marked
        alike = [
            int(other)
            for other in np.flatnonzero(differing <= thresholds.TOGETHER * smaller_side)
            if not _clearly_fewer(wrong, self.happened[:, other] != marked, smaller_side)
        ]
        together = self.happened[:, alike].all(axis=1)
        return alike[int(self.moments[together][:, alike].sum(axis=0, dtype=np.int64).argmin())]

    def _cover(self, marked: Flags) -> list[int]:
        """Greedily, activities whose cases are nearly all marked."""
        hits, sizes = self._among(marked)[: self.firsts], self._sizes[: self.firsts]
        usable = hits >= thresholds.STEP_PRECISION * sizes
        steps: list[int] = []
        covered = np.zeros(len(marked), dtype=bool)
        while usable.any() and len(steps) < thresholds.MOST_STEPS:
            gained = self._among(marked & ~covered)[: self.firsts]
            lost = self._among(~marked & ~covered)[: self.firsts]
            left = np.sum(marked & ~covered)
            enough = max(thresholds.FEWEST_OF_A_KIND, thresholds.STEP_GAIN * left)
            helps = usable & (gained >= enough)
            helps &= gained >= thresholds.STEP_PRECISION * (gained + lost)
            # Where nearly all cases are marked, the first activity would pass that test too.
            worth = gained / marked.sum() - thresholds.STEP_COST * lost / max((~marked).sum(), 1)
            if not (helps & (worth > 0)).any():
                break
            best = int(np.where(helps, worth, 0).argmax())
            steps.append(self.earliest_like(best, self.happened[:, best]))
            covered |= self.happened[:, steps[-1]]
            usable[best] = False
        for step in list(steps):  # a wide one that was taken first may have become needless
            rest = [other for other in steps if other != step]
            if np.sum(marked & covered & ~self.any_of(rest)) < thresholds.FEWEST_OF_A_KIND:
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


def fit_of(first: Flags, second: Flags) -> float:
    both = np.array(np.count_nonzero(first & second))
    return float(phi(both, np.array(first.sum()), int(second.sum()), len(first)))


def _clearly_fewer(wrong: Flags, other: Flags, cases: int = 0) -> bool:
    """Whether one account has fewer errors than another, beyond chance and slips in `cases`."""
    lead = int(other.sum()) - int(wrong.sum())
    by_chance = thresholds.SAME_STEP_Z * np.sqrt(np.sum(wrong != other))
    return bool(lead > max(by_chance, thresholds.SAME_STEP_SHARE * cases))
