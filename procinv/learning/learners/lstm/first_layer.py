"""The first layer: a sparse matrix of inputs times a table of weights, and its gradient."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from procinv.core.log import Ints
from procinv.learning.features.coding import NO_ROW, RAMPS
from procinv.learning.features.encoder import Encoder, Slots

_RAMP_HEIGHT = np.float32(2 / RAMPS**0.5)
_RAMP_FEET = np.arange(RAMPS, dtype=np.float32)[:, None, None] + 0.5
_RAMP_ROWS = np.arange(-RAMPS, 0)[:, None]
"""Counted from the end of a number's rows."""


@dataclass(frozen=True)
class InputMatrix:
    """Lines of `Slots`, as a matrix with a column for each row of the table."""

    picks: NDArray[np.int32]
    weights: NDArray[np.float32]
    """Of each pick."""
    ramps: Tensor
    """The dense part, transposed: `ramp_rows` by lines."""
    ramp_rows: Tensor

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        slots: Slots,
        lines: Ints,
        gates: NDArray[np.float32],
        device: torch.device,
    ) -> "InputMatrix":
        """`gates` are lines by features."""
        rows = slots.rows.take(lines, axis=0)
        weights = gates.take(encoder.feature_of_input[slots.row_inputs], axis=1)
        weights *= rows != NO_ROW
        places = slots.places.take(lines, axis=0).T.copy()
        missing = np.isnan(places)
        heights = gates.T[encoder.feature_of_input[slots.place_inputs]] * _RAMP_HEIGHT
        places[missing], heights[missing] = 0, 0
        ramps = torch.as_tensor(places - _RAMP_FEET, device=device).clamp_(-0.5, 0.5)
        ramps *= torch.as_tensor(heights, device=device)
        ramp_rows = (encoder.first_rows[slots.place_inputs + 1] + _RAMP_ROWS).ravel()
        return cls(
            np.maximum(rows, 0),
            weights,
            ramps.view(-1, len(lines)),
            torch.as_tensor(ramp_rows, device=device),
        )

    def times(self, table: Tensor) -> Tensor:
        starts = np.arange(len(self.picks)) * self.picks.shape[1]
        total = _weighted_sums(table, self.picks.ravel(), self.weights.ravel(), starts)
        if len(self.ramp_rows):
            total.addmm_(self.ramps.T, table.index_select(0, self.ramp_rows))
        return total

    def transposed_times(self, gradient: Tensor, table_rows: int) -> Tensor:
        picks = self.picks.ravel()
        # NumPy sorts small integers by radix.
        order = picks.astype(np.min_scalar_type(table_rows)).argsort(kind="stable")
        counts = np.bincount(picks, minlength=table_rows)
        lines = order // max(self.picks.shape[1], 1)
        total = _weighted_sums(gradient, lines, self.weights.take(order), counts.cumsum() - counts)
        if len(self.ramp_rows):
            total.index_add_(0, self.ramp_rows, self.ramps @ gradient)
        return total


def _weighted_sums(
    table: Tensor, rows: NDArray[Any], weights: NDArray[np.float32], starts: Ints
) -> Tensor:
    """One sum of the table's `rows` from each of `starts` to the next."""
    picked, offsets, factors = (
        torch.as_tensor(values, device=table.device)
        for values in (rows.astype(np.int64, copy=False), starts, weights)
    )
    return functional.embedding_bag(picked, table, offsets, mode="sum", per_sample_weights=factors)


class FirstLayer(torch.autograd.Function):
    """What each cell's case and event say.

    The gradient is by hand: on a batch of Sepsis it takes 0.3 ms, and `embedding_bag`'s own 1.2.
    """

    @staticmethod
    def forward(
        context: Any,
        table: Tensor,
        bias: Tensor,
        cases: InputMatrix,
        events: InputMatrix,
        segment_of_cell: Tensor,
    ) -> Tensor:
        context.given = len(table), cases, events, segment_of_cell
        table = table.detach()  # or `embedding_bag` prepares for a backward pass of its own
        of_cases = cases.times(table).add_(bias)
        return events.times(table).add_(of_cases.index_select(0, segment_of_cell))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        table_rows, cases, events, segment_of_cell = context.given
        by_cell = gradients[0].contiguous()
        by_case = by_cell.new_zeros(len(cases.picks), by_cell.shape[1])
        by_case.index_add_(0, segment_of_cell, by_cell)
        table = events.transposed_times(by_cell, table_rows)
        table += cases.transposed_times(by_case, table_rows)
        return table, by_case.sum(dim=0), None, None, None
