"""IRMv1 (Arjovsky et al., 2019): each environment's risk, plus its penalty."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Ints
from procinv.learning.learners.base import Task
from procinv.learning.learners.lstm.network import Network
from procinv.learning.learners.lstm.objective import Answers, Objective
from procinv.learning.learners.settings import Count, Share, Size, Weight
from procinv.learning.methods.base import Method
from procinv.learning.methods.penalty import PenaltySettings, irm_penalty
from procinv.preparation.splitting import start_ranks


@dataclass(frozen=True)
class IrmSettings(PenaltySettings):
    penalty: Weight = 10.0
    penalty_start: Count = 100
    settling: Count = 200
    """Steps under the full penalty before a state may be kept."""
    periods: Size = 3
    """Without named environments, cases are cut by start time into this many."""
    segmentation_error: Share = 0.0
    """The chance that an example is moved to another environment."""

    @property
    def settled_at(self) -> int:
        return self.penalty_start + self.settling


class Irm(Method):
    settings_type = IrmSettings
    needs_network = "its penalty is a gradient of a network, and trees have none"

    def objective(self) -> type[Objective]:
        return IrmObjective


class IrmObjective(Objective):
    environments: Ints

    def __init__(self, task: Task, network: Network, rng: np.random.Generator) -> None:
        super().__init__(task, network, rng)
        assert isinstance(task.settings, IrmSettings)
        self.settings = settings = task.settings
        examples = task.examples
        true = _case_environments(examples, settings.periods)[examples.log.case_of_event]
        self.environments = with_segmentation_error(true, settings.segmentation_error, rng)

    def loss(self, answers: Answers, step: int) -> Tensor:
        risks, gradients = answers.risks(), answers.scale_gradients()
        environments = self.environments[answers.events]
        terms = []
        for environment in np.unique(environments):
            members = np.flatnonzero(environments == environment)
            chosen = self.network.tensor(members)
            halves = self.network.tensor(answers.segments[members] % 2 == 0)
            penalty = irm_penalty(
                gradients[chosen], halves if self.settings.split_penalty else None
            )
            terms.append(risks[chosen].mean() + self.settings.penalty_at(step) * penalty)
        return torch.stack(terms).mean()

    def loss_scale(self, step: int) -> float:
        return max(1.0, self.settings.penalty_at(step))


def with_segmentation_error(environments: Ints, chance: float, rng: np.random.Generator) -> Ints:
    """Move each example, with that chance, to one of the other environments."""
    count = environments.max() + 1
    moved = rng.random(len(environments)) < chance
    return np.asarray((environments + moved * rng.integers(1, count, len(environments))) % count)


def _case_environments(examples: Examples, periods: int) -> Ints:
    if examples.environments is not None:
        named = examples.environments.codes.astype(np.int64)
    else:
        named = start_ranks(examples.log) * periods // examples.log.case_count
    distinct, environments = np.unique(named, return_inverse=True)
    if len(distinct) < 2:
        raise ProcinvError(
            "IRM needs at least two environments, and the training cases have only one. Prepare "
            "again with --environment naming a column that has several values, or use --method "
            "easp, which needs none."
        )
    return environments
