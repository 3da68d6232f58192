"""What a run knows about itself, as plain values. This is the content of its `run.json`."""

from dataclasses import dataclass, field, replace

from procinv.core.log import Attribute, Schema
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import SettingValue, TrainOptions
from procinv.core.times import time_of
from procinv.core.verdicts import Audit
from procinv.learning.evaluation.scores import (
    EffectStrength,
    ErrorLevel,
    Evaluation,
    Reliance,
    RunningScore,
)
from procinv.preparation.prepared import DataSummary


@dataclass(frozen=True)
class Masks:
    """Final masks and their path over training. `history[name][i]` is the mask at `steps[i]`."""

    learned: bool
    """True where EASP moved them, False where the audit set them."""
    sequence: float
    attributes: dict[str, float]
    steps: tuple[int, ...] = ()
    sequence_history: tuple[float, ...] = ()
    history: dict[str, tuple[float, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A ValueError here marks the stored document as damaged."""
        paths = (self.sequence_history, *self.history.values())
        if self.learned and any(len(path) < len(self.steps) for path in paths):
            raise ValueError("a mask's history is shorter than its steps")


@dataclass(frozen=True)
class RecentFit:
    """A change in the process, from whose date a better model can be learned."""

    since: str
    summary: str
    gain: float
    """In accuracy, on the validation cases."""


@dataclass(frozen=True)
class TargetRecord:
    """What a run knows of one of its forecasts."""

    relies_on: tuple[str, ...]
    """The attributes that its model reads through an open gate."""
    audit: Audit | None = None
    """The whole log's verdicts, if they were known when the run was stored."""
    training_audit: Audit | None = None
    """The verdicts that the scored model obeyed."""
    reliance: dict[str, Reliance] = field(default_factory=dict)
    """For the attributes that the scored model reads. Empty if no report was asked for."""
    effect_strengths: dict[str, EffectStrength] = field(default_factory=dict)
    """On the validation cases, for `monitor`. Empty if no report was asked for."""
    error_levels: tuple[ErrorLevel, ...] = ()
    """On unseen cases, for `monitor`. The main forecast has its accuracy instead."""

    @property
    def verdicts(self) -> Audit | None:
        return self.audit or self.training_audit


@dataclass(frozen=True)
class RunRecord:
    created: str
    """ISO 8601 in UTC, to the microsecond: it orders runs."""
    procinv_version: str
    options: TrainOptions
    settings: dict[str, SettingValue]
    """Every setting in force, defaults included."""
    schema: Schema
    preparation: PrepareOptions
    data: DataSummary
    data_fingerprint: str
    attributes: tuple[Attribute, ...]
    """All that the prepared data offered."""
    targets: dict[str, TargetRecord]
    """By name, in the order of `targets_of`."""
    evaluation: Evaluation
    """With `options.refit`, the scores of the first fit; the run predicts with the second."""
    steps: int
    seconds: float
    masks: Masks | None = None
    """Those of the model that predicts."""
    known_after: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The attributes that the models read only once one of these activities has happened."""
    running: RunningScore | None = None
    """Only where hindsight was found or is in doubt."""
    learned_until: str | None = None
    """When the latest case that it learned from starts."""
    since_change: RecentFit | None = None
    notes: tuple[str, ...] = ()
    """What training did to keep time and memory in hand."""
    reconciled: bool = True
    """Whether a case's forecasts are made to agree, so that no event comes after its end."""
    drop_wildcards: tuple[str, ...] = ()
    """Those of --drop. `options` has the names that they fitted at the time."""

    def __post_init__(self) -> None:
        """A ValueError here marks the stored document as damaged."""
        if self.learned_until is not None:
            time_of(self.learned_until)
        if not self.targets:
            raise ValueError("it has no forecast")

    @property
    def options_again(self) -> TrainOptions:
        """For another training, in which a wildcard also drops the columns that came since."""
        return replace(self.options, drop=(*self.options.drop, *self.drop_wildcards))

    @property
    def main(self) -> TargetRecord:
        """That of the forecast which every run makes: the next activity, or the label."""
        return next(iter(self.targets.values()))

    @property
    def relies_on(self) -> tuple[str, ...]:
        return self.main.relies_on

    @property
    def training_audit(self) -> Audit | None:
        return self.main.training_audit

    @property
    def refitted(self) -> bool:
        """Whether the run predicts with another fit than the one that was scored."""
        return self.options.refit and self.data.test_cases > 0

    @property
    def masks_learned(self) -> bool:
        return self.masks is not None and self.masks.learned

    @property
    def reads(self) -> list[str]:
        """The attributes that any forecast relies on."""
        read = {name for target in self.targets.values() for name in target.relies_on}
        return [item.name for item in self.attributes if item.name in read]
