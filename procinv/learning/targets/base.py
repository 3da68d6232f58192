"""What every target answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Floats, Ints
from procinv.core.registry import TARGETS
from procinv.learning.targets.censoring import last_events
from procinv.learning.targets.heads.base import Head, Truth
from procinv.learning.targets.idle_time import Idleness
from procinv.learning.targets.in_use import FollowUp, ScoreInUse
from procinv.learning.targets.questions import Questions
from procinv.learning.targets.residual import ResidualForecast

DIGITS = 6


@dataclass(frozen=True, eq=False)
class Forecast:
    """For some events of a log, the probability of each class of a head."""

    head: Head
    log: EventLog
    events: Ints
    probabilities: Floats
    next_activity: "Forecast | None" = None
    """For the same events, where the target builds on it."""


@dataclass(frozen=True)
class TargetScore:
    """A target fills in the measures that suit it. Shares are fractions."""

    examples: int
    baseline: float | None = None
    """The first of the target's measures, for a forecast from the last activity alone."""
    mae_days: float | None = None
    coverage: float | None = None
    too_short: float | None = None
    """The share of durations that were longer than their median forecast; a tie counts half."""
    similarity: float | None = None
    auc: float | None = None
    brier: float | None = None
    mean_probability: float | None = None
    rate: float | None = None
    accuracy: float | None = None
    unscored: int = 0
    """Positions in open cases, whose truth had not come. Those scored are the quicker ones."""


@dataclass(frozen=True)
class Measure:
    """The figure that a target is judged by."""

    key: str
    """Its name in a score."""
    label: str
    shown: Callable[[float], str]


ACCURACY = Measure("accuracy", "accuracy", "{:.1%}".format)


class Target(ABC):
    """Other code asks a target what it needs to know, and never tests its type or name.

    Two targets of one type with the same instance attributes are the same forecast.
    """

    name: str
    head_type: ClassVar[type[Head]]
    measure: ClassVar[Measure] = ACCURACY
    per_case: ClassVar[bool] = False
    """Whether a case's events share much of their truth, so that they count as little evidence."""
    builds_on_next_activity: ClassVar[bool] = False
    effort: ClassVar[float] = 0.4
    """Times and outcomes are noisier than the next activity, and stop gaining sooner."""
    most_scored: ClassVar[int] = 200_000
    """Beyond this many positions, a sample of the cases is scored."""
    explained: str | None = None
    """The column, a number, whose reasons `--explain` gives."""
    plain_title: str = ""
    """What it forecasts, in a manager's words. The brief speaks only of targets that have these."""
    backtested: ClassVar[bool] = True
    needs_further_event: ClassVar[bool] = False
    """Whether the answer is no for a case that has in truth ended."""
    at_most: ClassVar[dict[str, str]] = {}
    """For some of its columns, that of another target which it cannot exceed."""

    @property
    def title(self) -> str:
        """What is forecast, in words that fit into a sentence."""
        return TARGETS[self.name].summary

    @property
    def is_chance(self) -> bool:
        """Whether its column is a chance, which a worklist can be sorted by and a brief sums."""
        return self.explained == self.name

    @property
    def audited_as(self) -> "Target":
        """The target whose verdicts hold for this one."""
        return self

    def learner(self, chosen: str) -> str:
        """The one that learns this target in a run with the `chosen` learner."""
        return chosen

    def check(self, examples: Examples) -> None:
        """Refuse, before any training, data from which this cannot be learned."""
        if examples.kind != "log":
            raise ProcinvError(
                f"The forecast '{self.name}' needs an event log, and these are {examples.kind} "
                "data. Leave out --target and --outcome."
            )

    def check_learnable(self, training: Examples) -> None:
        """Refuse training cases that show nothing to learn."""
        if not self.truth(training).known.any():
            raise ProcinvError(
                f"No training case shows the truth of '{self.name}': all are open, or lack times "
                "or a second event. Say how cases end with --end-activity, or leave this target "
                "out."
            )

    @abstractmethod
    def truth(self, examples: Examples) -> Truth:
        """Derived from the cases as they are given, so that a cut case forgets its real end."""

    def training_mask(self, examples: Examples) -> Flags:
        """Per event: whether its truth, if it has one, is a fair one to learn from."""
        return np.ones(examples.log.event_count, dtype=bool)

    def last_values(self, examples: Examples) -> "tuple[pd.Series[Any], pd.Series[float]] | None":
        """If the truth is a column's: by case, its last value, under its name, and the answer.

        Both are missing until the case has ended. No model reads what gives them away.
        """
        return None

    def evaluation_mask(self, examples: Examples) -> Flags:
        """Per event: whether someone would ask there, so that it is fair to score."""
        running = examples.open_cases[examples.log.case_of_event]
        return running | ~last_events(examples.log)

    def questions(self, examples: Examples, display_names: Mapping[str, str]) -> Questions:
        """What the audit asks. `display_names` are for the activities that are codes.

        Every target that is `audited_as` itself answers this.
        """
        raise NotImplementedError(f"The target '{self.name}' has no questions for the audit.")

    @abstractmethod
    def columns(self, forecast: Forecast) -> dict[str, Any]:
        """What `predict` and `serve` give, with a value for each event of the forecast."""

    @abstractmethod
    def score(self, forecast: Forecast, baseline: Forecast, truth: Truth) -> TargetScore:
        """The truth of each event of the forecasts is known."""

    def remark(self, score: TargetScore | ScoreInUse) -> str | None:
        """What else a reader should know of a score, as a clause."""
        return None

    def settled_by(self, examples: Examples) -> Ints | None:
        """Per event, the one that shows its answer; -1 if none has yet. A target that says so gets
        a landmark model, which forecasts when that will be."""
        return None

    def answers(self, examples: Examples) -> Floats | None:
        """Per event 1, 0 or NaN, if the landmark model is also to give the chance of a yes."""
        return None

    def residual_forecast(self, forecast: Forecast, idleness: Idleness) -> ResidualForecast:
        """Where there is no landmark model: from the `forecast` at each case's last event."""
        return ResidualForecast(forecast=forecast)

    def columns_from_now(self, residual: ResidualForecast) -> dict[str, Any]:
        assert residual.forecast is not None
        return self.columns(residual.forecast)

    def compared(self, residual: ResidualForecast, later: FollowUp) -> pd.DataFrame:
        """What was said and what came, by case, for those whose answer the log shows."""
        assert residual.forecast is not None
        actual = residual.forecast.head.labels(later.truth).classes[later.events]
        hits = residual.forecast.probabilities.argmax(axis=1) == actual
        return pd.DataFrame({"hit": hits})[later.truth.known[later.events]]

    def score_in_use(self, compared: pd.DataFrame) -> tuple[ScoreInUse, Floats] | None:
        """With each row's merit, whose mean is the measure, or less it if it is an error.
        None if these rows cannot give the measure."""
        hits = compared["hit"].to_numpy(np.float64)
        return ScoreInUse(len(hits), accuracy=float(hits.mean())), hits
