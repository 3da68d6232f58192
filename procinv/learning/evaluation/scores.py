"""Scores as plain values, which a run stores."""

from dataclasses import dataclass, field
from typing import Literal

from procinv.learning.targets.base import TargetScore
from procinv.learning.targets.in_use import ScoreInUse

ScoredOn = Literal["held-out", "validation", "training", "log"]


@dataclass(frozen=True)
class PrefixScore:
    prefix_length: int
    examples: int
    accuracy: float
    ngram: float | None


@dataclass(frozen=True)
class ActivityScore:
    activity: str
    examples: int
    precision: float | None
    """None if it was never predicted."""
    recall: float | None
    """None if it never followed."""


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
class Origin:
    """A past day of a backtest, and what became of its open cases within the horizon."""

    as_of: str
    open: int
    said_done: float
    """How many were expected to be done."""
    done: int
    undecided: int
    """Those of which the log does not show whether they were done."""


@dataclass(frozen=True)
class WeekScore:
    """The backlog's number of cases finished in the week that was so many weeks ahead."""

    week: int
    origins: int
    error: float
    """Mean and absolute, in cases."""
    baseline: float
    """That of the rate of the four weeks before each origin."""
    coverage: float


@dataclass(frozen=True)
class Backtest:
    """How forecasts made on past days, from what was known then, came true."""

    horizon_days: float
    origins: tuple[Origin, ...]
    """The earliest first. None where the log is too short, and each target then says so."""
    targets: dict[str, ScoreInUse]
    backlog: tuple[WeekScore, ...] = ()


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
    by_activity: tuple[ActivityScore, ...] = ()
    """Commonest first."""
    targets: dict[str, TargetScore] = field(default_factory=dict)
    accuracy_by_case: float | None = None
    """The mean of the cases' accuracies. Given only where one case holds much of the examples."""
    in_use: Backtest | None = None
    """The figures to lead with: the others are of cases whose truth had come."""


@dataclass(frozen=True)
class RunningScore:
    """On the scored cases, with each field that is or may be hindsight put back as it stood."""

    accuracy: float
    confidence: float
    at_stake: dict[str, float]
    """For those that the model reads: the accuracy lost with it, its family and its near-copies
    put back."""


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
class ErrorLevel:
    """A forecast's mean error at the events that the log follows for at least a horizon."""

    horizon_days: float
    capped: bool
    """Whether forecast and truth are durations, counted only up to the horizon."""
    cases: int
    error: float
    margin: float
    """Half its 95% interval, by case or group."""
    said: float
    came: float
    """The means of the forecast and of the truth."""
    bias_margin: float
    """Half the 95% interval of their difference."""
