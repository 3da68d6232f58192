"""The one training loop."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from procinv.core.errors import ProcinvError
from procinv.core.log import Floats, Ints
from procinv.learning.learners.base import Task
from procinv.learning.learners.lstm.batches import Batch, shuffled_batches
from procinv.learning.learners.lstm.network import Dropout, Network
from procinv.learning.learners.lstm.objective import Answers, ClassAnswers, HazardAnswers, Objective
from procinv.learning.learners.lstm.optimiser import Moments, Optimiser, WeightVector
from procinv.learning.learners.lstm.segments import pieces_for, shares_of_cases

_HISTORY_EVERY = 5
_FEWEST_STEPS = 200
_PATIENCE = 3
_WORTHWHILE = 0.002
"""The share by which the validation error must fall for patience to start afresh."""
_USUALLY_ENOUGH = 280
_SPARE_STEPS = 280
_STEEP = 0.01
"""The last `_SPARE_STEPS` are taken only while each check lowers the error by this share. On a
small log they are half of all steps, and otherwise gain nothing."""


@dataclass(frozen=True)
class _Checkpoint:
    step: int
    average: Tensor
    masks: Tensor
    moments: Moments
    statistics: tuple[Tensor, ...]


class Trainer:
    """Trains an objective's network, and keeps in `average` a running mean of its weights."""

    def __init__(
        self,
        task: Task,
        objective: Objective,
        rng: np.random.Generator,
        on_step: Callable[[], None],
    ) -> None:
        self.task, self.objective, self.rng, self.on_step = task, objective, rng, on_step
        self.features, self.network = task.features, objective.network
        self.settings = settings = task.settings
        self.average = self.network.copy()
        self.averaged = WeightVector(self.average)  # 14 µs a step, where `AveragedModel` took 159
        self.optimiser = Optimiser(self.network, settings, len(task.training))
        self.dropout = Dropout(rng, settings.dropout, settings.attribute_dropout)
        self.step = 0
        self.mask_history: dict[int, list[float]] = {0: self.network.masks.tolist()}

    def batches(self, events: Ints, recency: Floats | float = 1.0) -> Iterator[Batch]:
        log = self.features.log
        segments = pieces_for(log, events, self.task.options.prefix)
        chances = (recency * shares_of_cases(log))[segments.cases]
        environments = self.objective.environments
        last_events = segments.starts + segments.lengths - 1
        strata = None if environments is None else environments[last_events]
        size, by_length = self.settings.batch_size, self.settings.batch_by_length
        return shuffled_batches(segments, size, self.rng, by_length, strata, chances)

    def advance(self, batches: Iterator[Batch], steps: int) -> None:
        for _ in range(steps):
            self.step += 1
            loss = self.objective.loss(self._answers(next(batches)), self.step)
            self.optimiser.step(loss, self.objective.loss_scale(self.step))
            self.objective.after_step(self.step)
            memory = min(self.settings.averaging, self.step / (self.step + 9))
            self.averaged.values.lerp_(self.optimiser.weights.values, 1 - memory)
            if self.objective.learns_masks and self.step % _HISTORY_EVERY == 0:
                self.mask_history[self.step] = self.network.masks.tolist()
            self.on_step()
        self.averaged.write()
        self.average.masks.copy_(self.network.masks)
        self.mask_history[self.step] = self.network.masks.tolist()
        if not self.averaged.values.isfinite().all():
            raise ProcinvError(
                "Training diverged: the weights are no longer numbers. "
                "Try a lower rate, as in --set learning_rate=0.001."
            )

    def advance_until_best(
        self, batches: Iterator[Batch], interval: int, error: Callable[[Network], float]
    ) -> None:
        """Train while the validation `error` falls, then go back to the best settled state."""
        limit, settled, effort = self.settings.steps, self.settings.settled_at, self.task.effort
        self.advance(batches, min(max(settled, round(_FEWEST_STEPS * effort)), limit))
        enough = limit if settled else max(_USUALLY_ENOUGH * effort, limit - _SPARE_STEPS * effort)
        lowest, best = error(self.average), self._checkpoint()
        mark, waited, steep = lowest, 0, True
        while self.step < (limit if steep else min(enough, limit)) and waited < _PATIENCE:
            self.advance(batches, min(interval, limit - self.step))
            now = error(self.average)
            mark, waited = (now, 0) if now < mark * (1 - _WORTHWHILE) else (mark, waited + 1)
            steep = now < lowest * (1 - _STEEP)
            if now < lowest:
                lowest, best = now, self._checkpoint()
        self._go_back_to(best)

    def _checkpoint(self) -> _Checkpoint:
        state = self.averaged.values, self.network.masks, self.optimiser.moments
        return copy.deepcopy(_Checkpoint(self.step, *state, self.objective.statistics))

    def _go_back_to(self, checkpoint: _Checkpoint) -> None:
        """Training goes on from the average, as it was then."""
        self.step, self.optimiser.moments = checkpoint.step, checkpoint.moments
        for weights in (self.averaged, self.optimiser.weights):
            weights.values.copy_(checkpoint.average)
            weights.write()
        for network in (self.average, self.network):
            network.masks.copy_(checkpoint.masks)
        for now, then in zip(self.objective.statistics, checkpoint.statistics, strict=True):
            now.copy_(then)
        self.mask_history = {at: m for at, m in self.mask_history.items() if at <= self.step}

    def _answers(self, batch: Batch) -> Answers:
        logits = self.network(self.features, batch, self.dropout)
        events, segments = batch.answered_events, batch.segment_of_cell[batch.answer_cells]
        labelled = self.task.labels.classes[events] >= 0
        if not labelled.all():  # a segment answers every event that it covers
            logits = logits[self.network.tensor(labelled)]
            events, segments = events[labelled], segments[labelled]
        head, labels, tensor = self.task.head, self.task.labels, self.network.tensor
        if not head.ordered:
            right, weights = tensor(labels.classes[events]), tensor(labels.weights[events])
            return ClassAnswers(logits, right, weights, events, segments)
        yes, put = head.answers(labels, events[:, None], np.arange(head.questions))
        return HazardAnswers(logits, tensor(yes).float(), tensor(put), events, segments)
