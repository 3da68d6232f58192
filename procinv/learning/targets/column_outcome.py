"""Whether a condition will hold of an attribute's last value, once the case has ended."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags, Ints
from procinv.core.names import attribute_named
from procinv.core.wording import quoted
from procinv.learning.targets.base import Target
from procinv.learning.targets.censoring import censoring_weights, last_events
from procinv.learning.targets.heads.base import Truth
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.questions import Answer, Questions, yes_or_no
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.conditions import Condition, present_values


class ColumnOutcome(Outcome):
    needs_further_event = False

    def __init__(self, name: str, condition: str) -> None:
        super().__init__(name, condition)
        parsed = Condition.parse(condition)
        if parsed is None or parsed.comparison == "=":  # as where the name was left out
            raise ProcinvError(
                f"--outcome-if '{name}={condition}' has no condition. Write it as "
                "'breach=made_sla==false': a name, an attribute, one of == != > >= < <=, a value."
            )
        self.condition = parsed

    def learner(self, chosen: str) -> str:
        """On real logs the network added nothing to the trees here, and took most of the time."""
        return "boosting" if chosen == "blend" else chosen

    def check(self, examples: Examples) -> None:
        Target.check(self, examples)
        values = examples.as_read.log.latest(self._attribute_in(examples.as_read.log))
        self.condition.check(values)
        answers = self.last_values(examples)[1].dropna()
        if answers.nunique() == 1:
            raise ProcinvError(
                f"--outcome-if '{self.pattern}' holds of {'every' if answers.any() else 'no'} case "
                "that has ended, so there is nothing to learn. The attribute's last values are "
                f"{quoted(present_values(values), 12) or 'all empty'}."
            )

    def check_learnable(self, training: Examples) -> None:
        Target.check_learnable(self, training)
        if self.last_values(training)[1].nunique() < 2:
            raise ProcinvError(
                f"Among the training cases, '{self.pattern}' has one answer only, so there is "
                "nothing to learn it from. Prepare again with `--split random` or --test-share 0."
            )

    def last_values(self, examples: Examples) -> tuple["pd.Series[Any]", "pd.Series[float]"]:
        whole, name = examples.as_read, None
        with suppress(ProcinvError):  # a later file need not have it
            name = self._attribute_in(whole.log)
        values = whole.log.latest(name or "").rename(name)
        holds = self.condition.holds(values)
        ended = ~whole.open_cases & ~whole.stalled & (name is not None)
        return values.where(ended), pd.Series(holds, dtype=float).where(ended)

    def truth(self, examples: Examples) -> Truth:
        """The case may end long after the milestone of `--until`, where `examples` stop."""
        log, whole = examples.log, examples.as_read.log
        answers = self.last_values(examples)[1].to_numpy()[whole.case_of_event]
        ends = whole.offsets[1:][whole.case_of_event] - 1
        weights = censoring_weights(whole, ends, ~np.isnan(answers))
        # The last event may hold the last value itself, which no model is to learn from.
        events = whole.events_of(np.arange(log.case_count), log.lengths)
        values = np.where(last_events(whole), np.nan, answers)[events]
        return Truth(log, values, weights=None if weights is None else weights[events])

    def settled_by(self, examples: Examples) -> Ints:
        return RemainingTime().settled_by(examples)

    def evaluation_mask(self, examples: Examples) -> Flags:
        return Target.evaluation_mask(self, examples)

    def questions(self, examples: Examples, display_names: Mapping[str, str]) -> Questions:
        truth, condition = self.truth(examples), f"'{self.pattern}'"
        answer = Answer(f"{condition} in the end", f"{condition} held in the end")
        came = np.asarray(truth.values) > 0
        return yes_or_no(examples.log, truth.known & self.evaluation_mask(examples), came, answer)

    def _attribute_in(self, log: EventLog) -> str:
        return attribute_named(self.condition.attribute, log.field_names)
