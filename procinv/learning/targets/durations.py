"""What the targets that are measured in days share."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.core.wording import duration
from procinv.learning.targets.base import DIGITS, Forecast, Measure, Target, TargetScore
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.duration import DurationHead
from procinv.learning.targets.questions import Answer, Questions, longer_than


class DurationTarget(Target):
    """Its columns are `explained`, the median, and the ends of its interval."""

    head_type = DurationHead
    measure = Measure("mae_days", "mean error", duration)
    longer: ClassVar[Answer]
    """How the audit says that it took longer than `{}`."""

    def check(self, examples: Examples) -> None:
        super().check(examples)
        if examples.log.times is None:
            raise ProcinvError(
                f"--target {self.name} needs the times of events, and this log has none. Prepare "
                "again with --timestamp COL, or leave this target out."
            )

    def questions(self, examples: Examples, display_names: Mapping[str, str]) -> Questions:
        return longer_than(examples.log, np.asarray(self.truth(examples).values), self.longer)

    def interval(self, forecast: Forecast) -> tuple[Floats, ...]:
        assert isinstance(forecast.head, DurationHead)
        return forecast.head.interval(forecast.probabilities)

    def columns(self, forecast: Forecast) -> dict[str, Any]:
        named = zip(("", "_low", "_high"), self.interval(forecast), strict=True)
        return {f"{self.explained}{ending}": days.round(DIGITS) for ending, days in named}

    def score(self, forecast: Forecast, baseline: Forecast, truth: Truth) -> TargetScore:
        days = np.asarray(truth.values)[forecast.events]
        median, low, high = self.interval(forecast)
        return TargetScore(
            len(days),
            baseline=float(np.abs(self.interval(baseline)[0] - days).mean()),
            mae_days=float(np.abs(median - days).mean()),
            coverage=float(np.mean((low <= days) & (days <= high))),
            too_short=float(np.mean(1 + np.sign(days - median)) / 2),
        )

    def remark(self, score: TargetScore) -> str | None:
        return f"{score.coverage:.0%} fell within the 80% interval"
