"""What a user chooses when training."""

from dataclasses import dataclass, field
from typing import Literal

Retrain = Literal["auto", "always", "never"]
Windows = Literal["all", "full", "first"]
Device = Literal["auto", "cpu", "cuda", "mps"]
SettingValue = bool | int | float | str


@dataclass(frozen=True)
class TrainOptions:
    """What to train. `settings` overrides the method's own defaults."""

    method: str = "easp-audit"
    prefix: int | None = None
    windows: Windows = "all"
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    refit: bool = False
    seed: int = 0
    device: Device = "auto"
    settings: dict[str, SettingValue] = field(default_factory=dict)
    learner: str | None = None
    """None is the method's own. A run's options name the one in force."""
    since: str | None = None
    """Learn only from the cases that start on or after this date."""
    target: tuple[str, ...] = ()
    outcome: dict[str, str] = field(default_factory=dict)
    """A pattern over activities, by the outcome's name."""
    outcome_if: dict[str, str] = field(default_factory=dict)
    """A condition on a last value, such as `made_sla==false`, by the outcome's name."""
