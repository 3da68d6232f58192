"""EASP (Venkateswaran et al., KDD 2021), Algorithm 1: masks that follow the weights' variance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from procinv.learning.learners.base import OPEN_MASK, Task
from procinv.learning.learners.lstm.network import Network
from procinv.learning.learners.lstm.objective import Answers, Objective
from procinv.learning.learners.settings import Count, Rate, Share, Weight
from procinv.learning.methods.base import Method
from procinv.learning.methods.penalty import PenaltySettings, irm_penalty

_INITIAL_MASK = -1.0


@dataclass(frozen=True)
class EaspSettings(PenaltySettings):
    l1: Weight = 1e-6
    attribute_prior: Weight = 0.0  # it would hold still the very weights whose movement is measured
    weight_decay: Weight = 0.0
    masks: bool = True
    """False leaves every gate open."""
    scaling: Weight = 10.0
    """The paper's alpha."""
    mean_rate: Rate = 0.01
    """The paper's beta."""
    variance_memory: Share = 0.99
    """The paper's delta."""
    warm_up: Count = 50
    """Steps before the masks move."""
    settling: Count = 350
    """Steps after the warm-up and the penalty's start before a state may be kept."""
    absolute: Literal["sequence", "attributes", "all", "none"] = "sequence"
    """The masks kept from turning negative: `sequence`, `attributes`, `all` or `none`."""
    trust_events: bool = True
    """Event attributes are sequences too, so the paper's Assumption 1 covers their masks."""

    @property
    def settled_at(self) -> int:
        return max(self.warm_up, self.penalty_start) + self.settling


class Easp(Method):
    settings_type = EaspSettings
    needs_network = "its masks follow the weights of a network, and trees have none"

    def objective(self) -> type[Objective]:
        return EaspObjective


class EaspObjective(Objective):
    def __init__(self, task: Task, network: Network, rng: np.random.Generator) -> None:
        super().__init__(task, network, rng)
        assert isinstance(task.settings, EaspSettings)
        self.settings = settings = task.settings
        self.learns_masks = settings.masks
        if settings.masks:
            network.masks.fill_(_INITIAL_MASK)
        # From zero, as printed, large initial weights would pass for high variance.
        self.mean = network.first_layer.detach().clone()
        self.variance = torch.zeros_like(self.mean[:, 0])
        self.statistics = self.mean, self.variance
        self.rows = torch.bincount(network.feature_of_row, minlength=len(network.masks))
        trusted = [
            settings.trust_events and item.level == "event" for item in network.encoder.attributes
        ]
        sequence = network.tensor(np.array([True, *trusted]))
        self.free = torch.ones_like(sequence)
        self.absolute = (sequence & (settings.absolute in ("sequence", "all"))) | (
            ~sequence & (settings.absolute in ("attributes", "all"))
        )
        kept = network.encoder.features(task.options.keep)
        self.free[kept], network.masks[kept] = False, OPEN_MASK

    def loss(self, answers: Answers, step: int) -> Tensor:
        halves = self.network.tensor(answers.segments % 2 == 0)
        gradients = answers.scale_gradients()
        penalty = irm_penalty(gradients, halves if self.settings.split_penalty else None)
        return super().loss(answers, step) + self.settings.penalty_at(step) * penalty

    def loss_scale(self, step: int) -> float:
        return max(1.0, self.settings.penalty_at(step))

    def after_step(self, step: int) -> None:
        settings, masks = self.settings, self.network.masks
        if not settings.masks:
            return
        deviation = self.network.first_layer.detach() - self.mean
        self.mean.add_(deviation, alpha=settings.mean_rate)
        self.variance.lerp_(deviation.square().mean(dim=1), 1 - settings.variance_memory)
        if step > settings.warm_up:
            total = torch.zeros_like(masks).index_add_(
                0, self.network.feature_of_row, self.variance
            )
            variance = total / self.rows.clamp(min=1)
            masks += (variance.mean() - settings.scaling * variance) * self.free
            masks.copy_(torch.where(self.absolute, masks.abs(), masks))
