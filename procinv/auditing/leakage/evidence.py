"""What a check saw in one attribute, and the finding that it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from procinv.core.hindsight import Blank, Hindsight
from procinv.core.verdicts import Statistics
from procinv.core.wording import quoted

Timing = Literal["later", "in advance"] | None
"""When a value is written, to judge by the cases that are running. None if they cannot tell."""


@dataclass(frozen=True)
class Pattern:
    """A way in which an attribute goes with what happens later. It may be a cause or an effect."""

    seen: str
    """A clause to follow "It"."""
    strong: bool
    """An honest attribute would hardly show it."""
    steps: tuple[str, ...] = ()
    blank: Blank = None
    at_repeat: bool = False
    timing: Timing = None
    score: float | None = None
    last_step: str | None = None


@dataclass(frozen=True)
class LeakEvidence:
    """That an attribute was written after the fact, or may have been."""

    hindsight: Hindsight
    reason: str
    statistics: Statistics = field(default_factory=Statistics)

    @classmethod
    def of(cls, pattern: Pattern) -> "LeakEvidence":
        """A leak for a strong pattern, and a question for any other."""
        then = ", so it was written after the fact"
        if pattern.at_repeat:
            then = ". A repeat of that step may write it again, so it is never known in time"
        elif pattern.steps:
            then = ", so it is filled in by that step"
            then += f", or at the latest by {quoted([last])}" if (last := pattern.last_step) else ""
        certain, at_repeat = bool(pattern.strong), bool(pattern.at_repeat)  # not NumPy's
        hindsight = Hindsight(
            certain, pattern.steps, pattern.blank, None, at_repeat, pattern.last_step
        )
        statistics = Statistics() if pattern.score is None else Statistics(leak_score=pattern.score)
        return cls(hindsight, f"It {pattern.seen}{then if pattern.strong else ''}.", statistics)


def any_of(steps: Sequence[str]) -> str:
    return " or ".join(quoted([step]) for step in steps)


def percent(share: float) -> str:
    """Never 0% or 100% where there are exceptions."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
