"""Train networks until validation stops gaining, then a little more on all cases."""

import math
from dataclasses import replace
from itertools import count

import numpy as np
import torch

from procinv.core.progress import Progress
from procinv.learning.features.encoder import Encoder, Features
from procinv.learning.learners.base import Arrays, Learner, Model, Task, under
from procinv.learning.learners.lstm.devices import (
    choose_device,
    one_thread,
    repeatable,
    without_denormals,
)
from procinv.learning.learners.lstm.loop import Trainer
from procinv.learning.learners.lstm.model import LstmModel
from procinv.learning.learners.lstm.network import Network
from procinv.learning.learners.lstm.segments import shares_of_cases
from procinv.learning.learners.settings import Settings
from procinv.learning.targets.heads.base import Head


class LstmLearner(Learner):
    def __init__(self, task: Task, rng: np.random.Generator, progress: Progress) -> None:
        super().__init__(task, rng, progress)
        log = task.features.log
        self._epoch = float(shares_of_cases(log)[log.case_of_event[task.training]].sum())
        """In examples."""
        self.settings = settings = _sized(task.settings, self._epoch, task.effort)
        self._device = choose_device(task.options.device)
        self.task = replace(task, settings=settings)
        self._done = count(1)
        self._planned = settings.ensemble * round(settings.steps * (1 + settings.last_fit))
        self._trainers = [self._new_trainer() for _ in range(settings.ensemble)]

    def fit(self) -> Model:
        task, settings = self.task, self.settings
        interval = min(int(np.clip(self._epoch / settings.batch_size, 40, 150)), settings.steps)
        with one_thread(), without_denormals(), repeatable(self._device):
            for each in self._trainers:
                batches = each.batches(task.training)
                if len(task.validation):
                    each.advance_until_best(batches, interval, self._error)
                else:
                    each.advance(batches, settings.steps)
        return self._model()

    def last_fit(self, features: Features) -> Model:
        events = np.union1d(self.task.training, self.task.validation)
        with one_thread(), without_denormals(), repeatable(self._device):
            for each in self._trainers:
                each.features = features
                steps = math.ceil(each.step * self.settings.last_fit)
                each.advance(each.batches(events, self.task.recency), steps)
        return self._model()

    @staticmethod
    def load(arrays: Arrays, encoder: Encoder, head: Head, prefix: int | None) -> Model:
        """On the CPU, whatever device trained it."""
        width, hidden = len(arrays["0.first_bias"]), len(arrays["0.hidden.bias"])
        networks: list[Network] = []
        while state := under(str(len(networks)), arrays):
            with torch.random.fork_rng(devices=[]):
                networks.append(Network(encoder, width, hidden, head.questions))
            try:
                networks[-1].load_state_dict({name: torch.tensor(state[name]) for name in state})
            except RuntimeError as error:
                raise ValueError(error) from None
        return LstmModel(head, tuple(networks), prefix)

    def _new_trainer(self) -> Trainer:
        task, settings = self.task, self.settings
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(self.rng.integers(2**62)))
            network = Network(
                task.features.encoder, settings.width, settings.hidden, task.head.questions
            )
        network.to(self._device)
        return Trainer(task, task.objective()(task, network, self.rng), self.rng, self._on_step)

    def _on_step(self) -> None:
        self.progress("Training", min(next(self._done), self._planned), self._planned)

    def _error(self, network: Network) -> float:
        return float(
            self.task.errors(LstmModel(self.task.head, (network,), self.task.options.prefix)).mean()
        )

    def _model(self) -> Model:
        first = self._trainers[0]
        self.steps = first.step
        self.mask_history = first.mask_history if first.objective.learns_masks else None
        # On the CPU, so that it can be pickled and predicts as it will once it has been stored.
        networks = tuple(each.average.copy().cpu() for each in self._trainers)
        return LstmModel(self.task.head, networks, self.task.options.prefix)


def _sized(settings: Settings, examples: float, effort: float) -> Settings:
    """Larger data get larger batches and more steps, but fewer passes."""
    batch_size = settings.batch_size or int(np.clip(3 * examples**0.5, 128, 512))
    usual = int(effort * np.clip(14 * examples / batch_size, 400, 3000))
    enough = max(usual, settings.settled_at + 200) if settings.settled_at else usual
    return replace(settings, batch_size=batch_size, steps=settings.steps or enough)
