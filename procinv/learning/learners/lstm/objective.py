"""What a network is trained to lower. A method may change it in one place or two."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from procinv.core.log import Ints
from procinv.learning.learners.base import Task
from procinv.learning.learners.lstm.network import Network


@dataclass(frozen=True)
class Answers(ABC):
    """What the network said of a batch's examples, and what was right."""

    logits: Tensor
    right: Tensor
    weights: Tensor
    events: Ints
    segments: Ints

    @abstractmethod
    def risks(self) -> Tensor:
        """Per example."""

    @abstractmethod
    def scale_gradients(self) -> Tensor:
        """Per example, the risk's derivative by a scalar 1.0 that multiplies the logits."""


class ClassAnswers(Answers):
    """A softmax over the classes; `right` has the class of each example."""

    def risks(self) -> Tensor:
        return functional.cross_entropy(self.logits, self.right, reduction="none") * self.weights

    def scale_gradients(self) -> Tensor:
        expected = (torch.softmax(self.logits, dim=1) * self.logits).sum(dim=1)
        return (expected - self.logits.gather(1, self.right[:, None])[:, 0]) * self.weights


class HazardAnswers(Answers):
    """A sigmoid for each question of an ordered head; `right` and `weights` have a column each."""

    def risks(self) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            self.logits, self.right, self.weights, reduction="none"
        ).sum(dim=1)

    def scale_gradients(self) -> Tensor:
        return ((self.logits.sigmoid() - self.right) * self.logits * self.weights).sum(dim=1)


class Objective:
    """The mean risk. An instance trains one network."""

    learns_masks: bool = False
    environments: Ints | None = None
    """Per event. If set, each batch has an equal share of every environment."""
    statistics: tuple[Tensor, ...] = ()
    """What `after_step` updates in place. Early stopping takes it back with the weights."""

    def __init__(self, task: Task, network: Network, rng: np.random.Generator) -> None:
        self.network = network

    def loss(self, answers: Answers, step: int) -> Tensor:
        return answers.risks().mean()

    def loss_scale(self, step: int) -> float:
        """What the whole loss is divided by. When this changes, the optimiser starts afresh."""
        return 1.0

    def after_step(self, step: int) -> None:
        """Called once the weights have moved."""
