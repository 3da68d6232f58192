"""The network: a gated first layer over all inputs, then an LSTM (an MLP for texts)."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from procinv.core.log import Flags, Ints, spans
from procinv.learning.features.encoder import SEQUENCE, Encoder, Features
from procinv.learning.learners.base import OPEN_MASK
from procinv.learning.learners.lstm.batches import Batch
from procinv.learning.learners.lstm.first_layer import FirstLayer, InputMatrix

_CUDNN_STEPS = 65_535
"""The most that cuDNN reads in one call."""


@dataclass(frozen=True)
class Dropout:
    """Drawn by NumPy: it is quicker than torch on a CPU, and the same on every device."""

    rng: np.random.Generator
    units: float
    attributes: float

    def kept_units(self, shape: torch.Size) -> NDArray[np.float32]:
        dropped, count = min(round(self.units * 256), 255), shape.numel()
        draws = self.rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
        kept = (draws >= dropped).astype(np.float32).reshape(shape)
        kept *= 256 / (256 - dropped)
        return kept

    def kept_features(self, segments: int, features: int) -> Flags:
        kept = self.rng.random((segments, features), dtype=np.float32) >= self.attributes
        kept[:, SEQUENCE] = True
        return kept


class Network(nn.Module):
    """`first_layer` has a row for each value of each input, so the gate on a feature's rows is
    the paper's product of gate and input, and those rows are the weights that read it."""

    masks: Tensor
    feature_of_row: Tensor

    def __init__(self, encoder: Encoder, width: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.encoder, self.kind = encoder, encoder.kind
        self.first_layer = nn.Parameter(_initial_rows(encoder, width))
        self.first_bias = nn.Parameter(torch.zeros(width))
        self.lstm = None if self.kind == "text" else nn.LSTM(width, hidden)
        read = {"log": width + hidden, "text": width, "sensor": hidden}[self.kind]
        self.hidden = nn.Linear(read, hidden)
        self.output = nn.Linear(hidden, outputs)
        self.register_buffer("masks", torch.full((len(encoder.attributes) + 1,), OPEN_MASK))
        self.register_buffer(
            "feature_of_row", torch.tensor(encoder.feature_of_row), persistent=False
        )

    def copy(self) -> "Network":
        """With weights of its own, and the same encoder."""
        copied = copy.deepcopy(self, {id(self.encoder): self.encoder})
        if copied.lstm is not None:
            copied.lstm.flatten_parameters()  # cuDNN wants them in one piece, which a copy is not
        return copied

    def tensor(self, values: NDArray[Any]) -> Tensor:
        return torch.from_numpy(values).to(self.masks.device)

    def forward(self, features: Features, batch: Batch, dropout: Dropout | None = None) -> Tensor:
        """The logits of the batch's answers."""
        gates = torch.sigmoid(self.masks)
        inputs = self._inputs(features, batch, gates.cpu().numpy(), dropout)
        if self.kind == "log":
            state = self._read_events(self._drop(inputs, dropout), batch)
        elif self.kind == "text":
            state = torch.relu(inputs + self._content(features, batch.cases, gates[SEQUENCE]))
        else:
            readings = self._content(features, batch.cases, gates[SEQUENCE]).transpose(0, 1)
            state = self._states(readings + inputs).mean(dim=0)
        logits: Tensor = self.output(self._drop(torch.relu(self.hidden(state)), dropout))
        return logits

    def _inputs(
        self, features: Features, batch: Batch, gates: NDArray[np.float32], dropout: Dropout | None
    ) -> Tensor:
        """Per cell, the sum of what its categories and numbers say."""
        if dropout and dropout.attributes:
            of_cases = gates * dropout.kept_features(len(batch.cases), len(gates))
        else:
            of_cases = np.tile(gates, (len(batch.cases), 1))
        of_cells, device = of_cases.take(batch.segment_of_cell, axis=0), self.masks.device
        inputs: Tensor = FirstLayer.apply(  # type: ignore[no-untyped-call]
            self.first_layer,
            self.first_bias,
            InputMatrix.of(self.encoder, features.cases, batch.cases, of_cases, device),
            InputMatrix.of(self.encoder, features.events, batch.events, of_cells, device),
            self.tensor(batch.segment_of_cell),
        )
        return inputs

    def _content(self, features: Features, cases: Ints, gate: Tensor) -> Tensor:
        if features.channels is not None:
            table = self.first_layer[: self.encoder.content_rows] * gate
            return self.tensor(features.channels[cases]) @ table
        assert features.bags is not None
        starts = features.bags.offsets[cases]
        lengths = features.bags.offsets[cases + 1] - starts
        words = self.tensor(features.bags.rows[spans(starts, lengths)])
        offsets = self.tensor(np.cumsum(lengths) - lengths)
        return functional.embedding_bag(words, self.first_layer, offsets) * gate

    def _read_events(self, inputs: Tensor, batch: Batch) -> Tensor:
        """The LSTM's state at each answer, beside the inputs there: a short way to the output."""
        parts = inputs.split_with_sizes([math.prod(shape) for shape in batch.blocks])
        states = [
            self._states(part.view(*shape, -1)).flatten(0, 1)
            for part, shape in zip(parts, batch.blocks, strict=True)
        ]
        read = [torch.cat(states) if len(states) > 1 else states[0], inputs]
        if len(batch.answer_cells) < len(inputs):
            read = [each.index_select(0, self.tensor(batch.answer_cells)) for each in read]
        return torch.cat(read, dim=1)

    def _states(self, steps: Tensor) -> Tensor:
        """The LSTM's state after each step."""
        assert self.lstm is not None
        states: list[Tensor] = []
        memory = None
        for piece in torch.split(steps, _CUDNN_STEPS) if len(steps) > _CUDNN_STEPS else [steps]:
            state, memory = self.lstm(piece, memory)
            states.append(state)
        return torch.cat(states) if len(states) > 1 else states[0]

    def _drop(self, units: Tensor, dropout: Dropout | None) -> Tensor:
        if dropout is None or not dropout.units:
            return units
        return units * self.tensor(dropout.kept_units(units.shape))


def _initial_rows(encoder: Encoder, width: int) -> Tensor:
    """Activities, words and channels start at random. The rest start at zero, so that a value
    that training hardly saw says nothing."""
    rows = torch.zeros(len(encoder.feature_of_row), width)
    if encoder.kind == "log":
        rows[: encoder.inputs[0].rows].normal_(std=0.5)
    else:
        spread = encoder.content_rows**-0.5 if encoder.scaling else 0.1
        rows[: encoder.content_rows].normal_(std=spread)
    return rows
