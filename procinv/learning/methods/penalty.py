"""The IRMv1 penalty, and the schedule by which it takes hold."""

from dataclasses import dataclass

from torch import Tensor

from procinv.learning.learners.settings import Count, Settings, Weight


@dataclass(frozen=True)
class PenaltySettings(Settings):
    penalty: Weight = 1.0
    """The weight of the IRMv1 penalty."""
    penalty_start: Count = 50
    """Until this step the penalty's weight is at most 1."""
    split_penalty: bool = True
    """Multiply the gradients of two half-batches, which is unbiased where squaring is not."""
    batch_by_length: bool = False

    def penalty_at(self, step: int) -> float:
        return self.penalty if step > self.penalty_start else min(self.penalty, 1.0)


def irm_penalty(gradients: Tensor, halves: Tensor | None = None) -> Tensor:
    """The squared mean of `gradients`; with `halves`, the product of each half's mean."""
    if halves is None or halves.all() or not halves.any():
        return gradients.mean() ** 2
    return gradients[halves].mean() * gradients[~halves].mean()
