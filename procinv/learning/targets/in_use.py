"""How a forecast did on the cases that were running on past days, against plain rules."""

from dataclasses import dataclass
from typing import Literal

from procinv.core.log import Flags, Floats, Ints
from procinv.learning.targets.heads.base import Truth

Skill = Literal["better", "no better", "worse", "unknown"]


@dataclass(frozen=True)
class ScoreInUse:
    """A target fills in the measures that suit it. Shares are fractions."""

    cases: int = 0
    """Those whose answer the log shows. A case counts at each origin at which it was running."""
    skill: Skill = "unknown"
    """Against the best plain rule, allowing for chance."""
    reason: str | None = None
    """Why the skill is unknown, in a sentence."""
    baseline: float | None = None
    """That rule's `mae_days`, `auc` or `accuracy`."""
    baseline_name: str | None = None
    """What the rule goes by, such as "age" or "last activity"."""
    answered_by_baseline: bool = False
    """Whether open cases get that rule's answer, because the model was worse."""
    mae_days: float | None = None
    """With the forecast and the truth both capped at the horizon."""
    coverage: float | None = None
    too_short: float | None = None
    auc: float | None = None
    mean_probability: float | None = None
    rate: float | None = None
    accuracy: float | None = None


@dataclass(frozen=True, eq=False)
class FollowUp:
    """What a later log shows of the cases that were open at an origin, for one target."""

    truth: Truth
    """Of the later log, where a case that may or may not have ended counts as open."""
    events: Ints
    """In that log, each case's last event by the origin."""
    asked: Flags
    """Whether it is fair to score the target there."""
    days: Floats
    """From the origin until the answer came; where it has not, for how long it surely had not."""
    settled: Flags
    followed_days: float
    """From the origin to the later log's export."""
    horizon_days: float
