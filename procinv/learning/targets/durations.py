"""What the targets that are measured in days share."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.core.wording import duration
from procinv.learning.targets.base import DIGITS, Forecast, Measure, Target, TargetScore
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.heads.duration import DurationHead
from procinv.learning.targets.idle_time import SHARES, Idleness, after_idling
from procinv.learning.targets.in_use import FollowUp, ScoreInUse
from procinv.learning.targets.questions import Answer, Questions, longer_than
from procinv.learning.targets.residual import ResidualForecast

ENDINGS = ("", "_low", "_high")
_FEWEST_JUDGED = 20
"""Where cases are slow, few intervals end within the log's reach, and their share is luck."""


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
        return self._named(self.interval(forecast))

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

    def remark(self, score: TargetScore | ScoreInUse) -> str | None:
        coverage = score.coverage
        return None if coverage is None else f"{coverage:.0%} fell within the 80% interval"

    def residual_forecast(self, forecast: Forecast, idleness: Idleness) -> ResidualForecast:
        head = forecast.head
        assert isinstance(head, DurationHead)
        days = np.stack([head.quantile(forecast.probabilities, share) for share in SHARES], axis=1)
        return ResidualForecast(after_idling(days, idleness.days, idleness.wait_shares, head.reach))

    def columns_from_now(self, residual: ResidualForecast) -> dict[str, Any]:
        assert residual.time is not None
        return self._named(residual.time.interval())

    def compared(self, residual: ResidualForecast, later: FollowUp) -> pd.DataFrame:
        assert residual.time is not None
        (median, low, high), days, horizon = (
            residual.time.interval(),
            later.days,
            later.horizon_days,
        )
        rows = pd.DataFrame({"error": np.abs(median.clip(max=horizon) - days.clip(max=horizon))})
        for name, said in {"median": median, "low": low, "high": high}.items():
            # Only what lay within the log's reach is judged, or the quick cases would decide.
            shown = (said <= later.followed_days) & (later.settled | (days >= said))
            rows[name] = np.where(shown, days > said, np.nan)
        return rows[later.settled | (days >= horizon)]

    def score_in_use(self, compared: pd.DataFrame) -> tuple[ScoreInUse, Floats] | None:
        judged = compared.notna().groupby(level=0).any().sum()
        means = compared.mean().where(judged >= _FEWEST_JUDGED)
        coverage, too_short = (
            None if np.isnan(share) else max(float(share), 0.0)
            for share in (means["low"] - means["high"], means["median"])
        )
        errors = compared["error"].to_numpy()
        score = ScoreInUse(
            len(compared), mae_days=float(errors.mean()), coverage=coverage, too_short=too_short
        )
        return score, -errors

    def _named(self, interval: tuple[Floats, ...]) -> dict[str, Any]:
        named = zip(ENDINGS, interval, strict=True)
        return {f"{self.explained}{ending}": days.round(DIGITS) for ending, days in named}
