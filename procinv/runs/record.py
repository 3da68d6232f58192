"""What a run knows about itself, as plain values. This is the content of its `run.json`."""

from dataclasses import dataclass, field
from typing import Literal

from procinv.log import Attribute, Schema
from procinv.options import PrepareOptions, SettingValue, TrainOptions
from procinv.preparation.prepared import DataSummary
from procinv.verdicts import Audit

SUPPRESSED_BELOW = 0.05
"""A gate, the sigmoid of a mask, counts as shut under this."""

ScoredOn = Literal["held-out", "validation", "training", "log"]


@dataclass(frozen=True)
class PrefixScore:
    prefix_length: int
    examples: int
    accuracy: float
    ngram: float | None


@dataclass(frozen=True)
class Baselines:
    majority: float
    ngram: float | None
    """None for texts and sensor windows, which have no earlier activities."""


@dataclass(frozen=True)
class Confusion:
    actual: str
    predicted: str
    examples: int


@dataclass(frozen=True)
class CalibrationBin:
    confidence: float
    accuracy: float
    examples: int


@dataclass(frozen=True)
class Evaluation:
    """Scores over all examples, each counted once. Shares are fractions."""

    scored_on: ScoredOn
    cases: int
    examples: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    """95%, by case or group."""
    top3_accuracy: float
    macro_f1: float
    log_loss: float
    calibration_error: float
    by_prefix_length: tuple[PrefixScore, ...]
    baselines: Baselines
    confusions: tuple[Confusion, ...]
    calibration: tuple[CalibrationBin, ...]
    notes: tuple[str, ...] = ()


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
class Reliance:
    """What the model loses on the scored cases when one attribute is hidden from it."""

    worth: float
    """Accuracy with the attribute less accuracy without."""
    worth_interval: tuple[float, float]


@dataclass(frozen=True)
class EffectStrength:
    """How much of the effect that a model learned for an attribute shows in some cases."""

    multiplier: float
    """1 is all of it, 0 none, and under 0 it is reversed."""
    error: float
    """The multiplier's standard error, by case or group."""
    size: float
    """The log loss per case that a multiplier wrong by 1 would cost."""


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
