"""The audit's findings as values, which methods and reports receive."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

from procinv.core.hindsight import Hindsight
from procinv.core.log import Level

Verdict = Literal["spurious", "leak", "identifier", "uninformative", "stable", "inconclusive"]
Scope = Literal["all", "training"]

Z95 = 1.96
"""A 95% interval reaches this many standard errors to either side."""


@dataclass(frozen=True)
class Effect:
    """An attribute's effect on one decision in one period or environment.

    `effect` is a difference of probabilities, net of what the sequence says; `low` and `high` bound
    its 95% interval. The rates are plain counts, which a pivot table of the log would give.
    """

    environment: str
    cases: int
    effect: float | None
    low: float | None
    high: float | None
    held_out: bool = False
    rate: float | None = None
    """How often the outcome followed where the condition held. None for too few examples."""
    other_rate: float | None = None
    """How often it followed where the condition did not hold."""
    examples: int | None = None
    other_examples: int | None = None
    """The numbers behind those two rates."""


class Statistics(TypedDict, total=False):
    """The tests behind a verdict, each where it applies. docs/audit.md defines them."""

    gain_per_case: float
    gain_z: float
    change_p: float
    spread: float
    kept_ahead: float
    leak_score: float


@dataclass(frozen=True)
class Evidence:
    """After the activity `after`, `condition` changed the chance of `outcome` by `effects`."""

    cases: int = 0
    after: str | None = None
    condition: str | None = None
    outcome: str | None = None
    effects: tuple[Effect, ...] = ()
    held_out_gain: float | None = None
    """The change in held-out accuracy when the effect, as learned on the training cases, is
    added to a model of the sequence alone."""
    statistics: Statistics = field(default_factory=Statistics)
    rate: float | None = None
    other_rate: float | None = None
    """As in `Effect`, over all environments together."""
    cost: float | None = None
    """The accuracy at stake, 0 or more. For a spurious attribute: what is lost, in the environment
    where it does worst, by trusting what the others teach. For a leak or an open question: what
    the attribute seems to add. None for any other."""


@dataclass(frozen=True)
class Finding:
    """One attribute's verdict, with its reason in plain words and the evidence for it."""

    name: str
    level: Level
    verdict: Verdict
    reason: str
    evidence: Evidence = field(default_factory=Evidence)
    warnings: tuple[str, ...] = ()
    near_copies: tuple[str, ...] = ()
    hindsight: Hindsight | None = None
    """Set for a leak, and where it is an open question whether the value was known in time."""
    known_after: str | None = None
    """For a leak that a step fills in, that step's activity."""
    borderline: bool = False
    """The verdict could easily have been another."""
    family: str | None = None
    """For one of several numbered columns, the wildcard for them all, such as `Task_*`."""
    explained_by: tuple[str, ...] = ()
    """Alone it seems to change, but the change vanishes given these attributes."""


@dataclass(frozen=True)
class Audit:
    """A finding for every attribute, drawn from all cases or from the training cases alone."""

    scope: Scope
    attributes: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    activity_names: dict[str, str] = field(default_factory=dict)
    """For activities that are codes, what people call them, where a column of the log says so."""

    def named(self, *verdicts: Verdict) -> list[str]:
        return [finding.name for finding in self.attributes if finding.verdict in verdicts]

    @property
    def spurious(self) -> list[str]:
        return self.named("spurious")
