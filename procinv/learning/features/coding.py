"""How one column becomes input: a category picks a row of weights, a number climbs ramps."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.log import Floats, Ints

RAMPS = 12
"""A number is told as its place among this many quantile bins, one ramp a bin. Heavy tails then
do no harm, and a threshold is a single weight."""
NO_ROW = -1
_MOST_VALUES = 2000
_FEWEST_CASES = 5


@dataclass(frozen=True)
class CategoryCoding:
    """A row for each common value, one for all others and one for none, if training had such."""

    values: tuple[str, ...]
    other: bool = False
    missing: bool = False
    respells: bool = False
    """Whether a value in other capitals or spacing gets the row of the one that it stands for."""

    @classmethod
    def fit(
        cls, column: pd.Categorical, cases: Ints, fewest: int = _FEWEST_CASES
    ) -> "CategoryCoding":
        """Keep the values of at least `fewest` cases; `cases` has the case of each row."""
        present = column.codes >= 0
        size = len(column.categories)
        pairs = pd.unique(cases[present] * size + column.codes[present])
        counts = np.bincount(pairs % max(size, 1), minlength=size)
        commonest = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
        kept = commonest[counts[commonest] >= fewest]
        values = tuple(sorted(column.categories[kept]))
        coding = cls(values, other=len(kept) < int((counts > 0).sum()), missing=not present.all())
        return coding if coding.size > 1 else cls(())  # one row alone would be a second bias

    @property
    def size(self) -> int:
        return len(self.values) + self.other + self.missing

    @cached_property
    def _row_of(self) -> dict[str, int]:
        rows = {value: row for row, value in enumerate(self.values)}
        return {_plainly(value): rows[value] for value in rows if self.respells} | rows

    def row_of(self, value: str) -> int | None:
        row = self._row_of.get(value)
        return self._row_of.get(_plainly(value)) if row is None and self.respells else row

    def rows(self, column: pd.Categorical) -> NDArray[np.int32]:
        other = len(self.values) if self.other else NO_ROW
        missing = self.size - 1 if self.missing else NO_ROW
        found = map(self.row_of, column.categories.tolist())
        rows = [other if row is None else row for row in found]
        return np.asarray(np.array([*rows, missing], dtype=np.int32)[column.codes])


def _plainly(value: str) -> str:
    """Signs stay, since they can be the whole difference, as between A+ and A-."""
    return " ".join(value.replace("_", " ").casefold().split())


@dataclass(frozen=True)
class NumberCoding:
    """Quantiles of the training values, and the place of each from 0 to `RAMPS`."""

    knots: tuple[float, ...]
    places: tuple[float, ...]
    missing: bool = False

    @classmethod
    def fit(cls, column: Floats) -> "NumberCoding":
        present = column[np.isfinite(column)]
        if not len(present):
            return cls((), ())
        quantiles = np.quantile(np.arcsinh(present), np.linspace(0, 1, RAMPS + 1))
        knots, tie = np.unique(quantiles, return_inverse=True)
        places = np.bincount(tie, np.arange(RAMPS + 1)) / np.bincount(tie)
        missing = len(present) < len(column)
        if len(knots) == 1 and not missing:
            return cls((), ())
        return cls(tuple(knots.tolist()), tuple(places.tolist()), missing)

    @property
    def size(self) -> int:
        return int(self.missing)

    def rows(self, column: Floats) -> NDArray[np.int32]:
        """The row that says "no value", where there is none."""
        return np.where(np.isfinite(column), NO_ROW, 0).astype(np.int32)

    def place(self, column: Floats) -> NDArray[np.float32]:
        """NaN where there is no value."""
        if not self.knots:
            return np.full(len(column), np.nan, dtype=np.float32)
        places = np.interp(np.arcsinh(column), self.knots, self.places)
        return np.where(np.isfinite(column), places, np.nan).astype(np.float32)


@dataclass(frozen=True)
class Scaling:
    """The training mean and spread of each channel of a word vector or sensor reading."""

    mean: tuple[float, ...]
    spread: tuple[float, ...]

    @classmethod
    def fit(cls, values: Floats) -> "Scaling":
        flat = values.reshape(-1, values.shape[-1])
        spread = flat.std(axis=0, dtype=np.float64)
        mean = flat.mean(axis=0, dtype=np.float64)
        return cls(tuple(mean.tolist()), tuple(np.where(spread > 0, spread, 1.0).tolist()))

    def apply(self, values: Floats) -> NDArray[np.float32]:
        mean, spread = np.array([self.mean, self.spread], dtype=np.float32)
        scaled: NDArray[Any] = (values - mean) / spread
        return scaled.astype(np.float32, copy=False)
