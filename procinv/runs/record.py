"""What a run knows about itself, as plain values. This is the content of its `run.json`."""

from dataclasses import dataclass, field

from procinv.core.log import Attribute, Schema
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import SettingValue, TrainOptions
from procinv.core.times import time_of
from procinv.core.verdicts import Audit
from procinv.learning.evaluation.scores import EffectStrength, Evaluation, Reliance, RunningScore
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
    relies_on: tuple[str, ...]
    """The attributes that the predicting model reads through an open gate."""
    evaluation: Evaluation
    """With `options.refit`, the scores of the first fit; the run predicts with the second."""
    steps: int
    seconds: float
    masks: Masks | None = None
    """Those of the model that predicts."""
    reliance: dict[str, Reliance] = field(default_factory=dict)
    """For the attributes that the scored model reads. Empty if no report was asked for."""
    effect_strengths: dict[str, EffectStrength] = field(default_factory=dict)
    """On the validation cases, for `monitor`. Empty if no report was asked for."""
    training_audit: Audit | None = None
    """The verdicts that set the scored model's masks."""
    audit: Audit | None = None
    """The whole log's verdicts, if they were known when the run was stored."""
    known_after: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The attributes that the models read only once one of these activities has happened."""
    running: RunningScore | None = None
    """Only where hindsight was found or is in doubt."""
    target_audits: dict[str, Audit] = field(default_factory=dict)
    """For each further target: the whole log's verdicts if known, else those that it obeyed."""
    target_relies_on: dict[str, tuple[str, ...]] = field(default_factory=dict)
    learned_until: str | None = None
    """When the latest case that it learned from starts."""
    since_change: RecentFit | None = None
    notes: tuple[str, ...] = ()
    """What training did to keep time and memory in hand."""

    def __post_init__(self) -> None:
        """A ValueError here marks the stored document as damaged."""
        if self.learned_until is not None:
            time_of(self.learned_until)
