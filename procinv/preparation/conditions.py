"""Conditions on an attribute's values, such as `priority=1` or `amount>=1000`."""

import operator
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import Flags
from procinv.core.names import matching
from procinv.core.wording import quoted
from procinv.reading.values.cells import text_of
from procinv.reading.values.kinds import NO, YES

_ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CONDITION = re.compile(r"""\s*(\S.*?)\s*([=!<>]=|[=<>])\s*(["']?)(.*?)\3\s*""", re.DOTALL)
_MOST_VALUES = 1000


@dataclass(frozen=True)
class Condition:
    """A missing value equals only the empty text, and is neither above nor below any number."""

    attribute: str
    comparison: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition | None":
        found = _CONDITION.fullmatch(text)
        return cls(found[1], found[2], found[4]) if found else None

    def __str__(self) -> str:
        return self.attribute + self.comparison + self.value

    @property
    def is_ordering(self) -> bool:
        return self.comparison in _ORDERINGS

    def holds(self, values: "pd.Series[Any]") -> Flags:
        if not self.is_ordering:
            return np.asarray(equals(values, self.value) != (self.comparison == "!="))
        numbers = pd.to_numeric(values.astype(object), errors="coerce").to_numpy(np.float64)
        return np.asarray(_ORDERINGS[self.comparison](numbers, float(self.value)))

    def check(self, values: "pd.Series[Any]") -> None:
        if not self.is_ordering:
            return
        texts = pd.Series([self.value, *values.dropna().unique()], dtype=object)
        is_number = pd.to_numeric(texts, errors="coerce").notna()
        if not is_number[0]:
            raise ProcinvError(
                f"'{self}' compares numbers, and '{self.value}' is none. Give one such as 2.5, or "
                "compare with == or !=."
            )
        if values.dtype.kind in "bM" or not is_number.all():
            raise ProcinvError(
                f"'{self}' compares numbers, but the attribute's values are "
                f"{quoted(present_values(values))}. Compare with == or !=."
            )

    def covers(self, other: "Condition") -> bool:
        """Whether this plainly holds wherever `other` does, as `n>1` does for `n=2` and `n>5`."""
        is_one_value = other.comparison in ("=", "==") and "*" not in other.value
        same_direction = other.is_ordering and self.comparison[0] == other.comparison[0]
        return self == other or (
            self.attribute == other.attribute
            and (is_one_value or same_direction)
            and bool(self.holds(pd.Series([other.value]))[0])
        )


def equals(values: "pd.Series[Any]", wanted: str) -> Flags:
    """Per value, ignoring capitals. `wanted` is a wildcard if it has a star; empty for no value."""
    codes, distinct = pd.factorize(values)
    texts = pd.Index([(text_of(value) or "").strip().casefold() for value in (*distinct, None)])
    wanted = wanted.strip().casefold()
    if values.dtype.kind == "b":  # in whichever words the file had it
        wanted = re.sub(f"^{YES}$", "true", re.sub(f"^{NO}$", "false", wanted))
    same = texts.isin(matching(wanted, set(texts)) if "*" in wanted else [wanted])
    if values.dtype.kind == "f":
        same |= np.append(distinct, np.nan) == pd.to_numeric(wanted, errors="coerce")
    return np.asarray(same[codes])


def present_values(values: "pd.Series[Any]") -> list[str]:
    """For a message about a value that is not among them."""
    return sorted(str(text_of(value)) for value in values.dropna().unique()[:_MOST_VALUES])
