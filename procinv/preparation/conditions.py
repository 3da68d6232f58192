"""Conditions on an attribute's values, such as `priority=1` or `amount>=1000`."""

import operator
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import Flags
from procinv.core.names import matching
from procinv.reading.values.cells import text_of

ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_MOST_VALUES = 1000


def equals(values: "pd.Series[Any]", wanted: str) -> Flags:
    """Per value, ignoring capitals. `wanted` is a wildcard if it has a star; empty for no value."""
    codes, distinct = pd.factorize(values)
    texts = pd.Index([(text_of(value) or "").strip().casefold() for value in (*distinct, None)])
    wanted = wanted.strip().casefold()
    same = texts.isin(matching(wanted, set(texts)) if "*" in wanted else [wanted])
    if values.dtype.kind == "f":
        same |= np.append(distinct, np.nan) == pd.to_numeric(wanted, errors="coerce")
    return np.asarray(same[codes])


def present_values(values: "pd.Series[Any]") -> list[str]:
    """For a message about a value that is not among them."""
    return sorted(str(text_of(value)) for value in values.dropna().unique()[:_MOST_VALUES])
