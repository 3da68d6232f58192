"""What one kind of evidence makes of one attribute."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from procinv.core.hindsight import Blank, Hindsight
from procinv.core.verdicts import Statistics
from procinv.core.wording import quoted


@dataclass(frozen=True)
class Suspicion:
    """Hindsight in one attribute, certain or not."""

    hindsight: Hindsight
    reason: str
    """What the data show, in whole sentences."""
    statistics: Statistics = field(default_factory=Statistics)

    @classmethod
    def of(
        cls,
        seen: str,
        *,
        certain: bool,
        steps: Sequence[str] = (),
        blank: Blank = None,
        at_repeat: bool = False,
    ) -> "Suspicion":
        """From what was `seen`, a clause to follow "It"."""
        hindsight = Hindsight(certain, tuple(steps), blank, at_repeat=at_repeat)
        if not certain:
            return cls(hindsight, f"It {seen}.")
        then = "is filled in by that step" if hindsight.read_after else "was written after the fact"
        return cls(hindsight, f"It {seen}, so it {then}.")

    def asking(self, question: str, advice: str) -> "Suspicion":
        """With a question for the user: the evidence, the question and how to answer it."""
        asked = f"{self.reason} {question} {advice}"
        return replace(self, hindsight=replace(self.hindsight, question=asked))

    def asked_of(self, name: str) -> "Suspicion":
        """With the usual question, unless it is certain or has its own."""
        if self.hindsight.certain or self.hindsight.question:
            return self
        if steps := self.hindsight.read_after:
            step = "that step" if len(steps) == 1 else "those steps"
            rule = shlex.quote(f"{name}={steps[0]}")
            advice = f"If not, prepare with --known-after {rule}."
            return self.asking(f"Was it known before {step}?", advice)
        advice = f"If not, prepare with --ignore {shlex.quote(name)}."
        return self.asking("Was it known in time?", advice)


@dataclass(frozen=True)
class InAdvance:
    """Open cases hold the value before the step that it foretells, so it is no hindsight."""


def any_of(steps: Sequence[str]) -> str:
    return " or ".join(quoted([step]) for step in steps)


def percent(share: float) -> str:
    """Never 0% or 100% where there are exceptions."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"
