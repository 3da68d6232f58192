"""Adam, with the regularisers' gradients added by hand, which spares autograd a dozen nodes."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector
from torch.optim.adam import adam

from procinv.learning.features.encoder import SEQUENCE
from procinv.learning.learners.lstm.network import Network
from procinv.learning.learners.settings import Settings

_LARGEST_GRADIENT = 5.0


@dataclass(frozen=True)
class Moments:
    """Adam's statistics of the gradients of a loss that was divided by `scale`."""

    scale: float
    means: Tensor
    squares: Tensor
    count: Tensor

    @classmethod
    def fresh(cls, weights: Tensor, scale: float) -> "Moments":
        zeros = torch.zeros_like(weights)
        return cls(scale, zeros, zeros.clone(), weights.new_zeros(()))


class WeightVector:
    """A network's weights as one vector, so that each thing done to them is one call."""

    def __init__(self, network: Network) -> None:
        self._weights = list(network.parameters())
        self.values = parameters_to_vector(self._weights).detach()
        parts = self.values.split_with_sizes([weight.numel() for weight in self._weights])
        self._parts = list(map(Tensor.view_as, parts, self._weights))

    @torch.no_grad()
    def write(self) -> None:
        """Copy the values into the network. As views, they would undo `flatten_parameters`."""
        for weight, part in zip(self._weights, self._parts, strict=True):
            weight.copy_(part)


class Optimiser:
    """Calls torch's functional Adam: `AdamW` imports the compiler, which took 1.5 s of 10."""

    def __init__(self, network: Network, settings: Settings, examples: int) -> None:
        self.settings = settings
        self.parameters = list(network.parameters())
        assert self.parameters[0] is network.first_layer
        self.weights = WeightVector(network)
        self.moments = Moments.fresh(self.weights.values, 1.0)
        is_attribute = (network.feature_of_row != SEQUENCE)[:, None]
        self.prior = is_attribute * (settings.attribute_prior / examples)
        self.paces = torch.where(is_attribute, settings.attribute_pace, 1.0)

    @torch.no_grad()
    def step(self, loss: Tensor, scale: float) -> None:
        """Descend `(loss + l1 * |w| + l2 * w² + the attributes' prior) / scale`."""
        settings, weights = self.settings, self.weights.values
        if scale != self.moments.scale:
            self.moments = Moments.fresh(weights, scale)
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        first_layer = self.parameters[0]
        gradients[0].addcmul_(first_layer, self.prior)
        gradient = torch.cat([each.flatten() for each in gradients])
        if settings.l1:
            gradient.add_(weights.sign(), alpha=settings.l1)
        if settings.l2:
            gradient.add_(weights, alpha=2 * settings.l2)
        adam(
            [weights],
            [gradient],
            [self.moments.means],
            [self.moments.squares],
            [],
            [self.moments.count],
            fused=True,
            grad_scale=(gradient.dot(gradient).sqrt() / _LARGEST_GRADIENT).clamp(min=scale),
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=settings.learning_rate,
            weight_decay=settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )
        if settings.attribute_pace != 1:
            moved = weights[: first_layer.numel()].view_as(first_layer)
            moved.copy_(first_layer.lerp(moved, self.paces))
        self.weights.write()
