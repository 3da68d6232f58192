"""What may stand in a field before it is filled in: nothing, zero, a filler or a flag's default."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.histories import Field
from procinv.core.hindsight import Blank
from procinv.core.log import Flags
from procinv.core.wording import quoted

_FILLER = re.compile(
    r"[\W_0]*(|unknown|undefined|unspecified|unassigned|unset|missing|empty|blank|none|null|nil|"
    r"n\W?a|n\W?d|tb[acd]|pending|not[\W_].*|no[\W_]value|x{2,})[\W_]*",
    re.IGNORECASE,
)
_NO = re.compile(r"0|f|false|n|no|non|nein|nee|off", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Filling:
    """One way to part a field's cases into the filled and the blank."""

    filled: Flags
    blank: Blank
    words: str
    """For the filled cases, to follow "is"."""
    form: Literal["absence", "flag", "choice"]
    """`absence`: the blank is no value, and the rest are many. `flag`: it is set or not, and may
    have been set in advance. `choice`: there are proper values on both sides."""

    @property
    def is_absence(self) -> bool:
        return self.form == "absence"


def fillings(field: Field) -> Iterator[Filling]:
    """The likeliest first."""
    sizes, empty = field.sizes, field.empty
    empties = empty.sum() >= thresholds.FEWEST_OF_A_KIND
    if empties:
        yield Filling(~empty, None, "present", "absence" if len(sizes) > 1 else "flag")
    if len(sizes) < 2:
        return
    for value in _fillers(field):
        held = field.holds(value)
        words = f"other than {in_words(value)}"
        yield Filling(~held, plain(value), words, "absence" if len(sizes) > 2 else "flag")
        if empties:
            commoner = plain(value) if held.sum() > empty.sum() else None
            words = f"neither empty nor {in_words(value)}"
            yield Filling(~held & ~empty, commoner, words, "absence" if len(sizes) > 2 else "flag")
    if len(sizes) == 2:
        is_flag = any(_NO.fullmatch(in_words(value, quotes=False)) for value in sizes.index)
        for value, other in zip(sizes.index, sizes.index[::-1], strict=True):
            form: Literal["flag", "choice"] = "flag" if is_flag else "choice"
            yield Filling(field.holds(value), plain(other), in_words(value), form)
    elif len(sizes) <= thresholds.FEW_VALUES and field.attribute.kind != "date":
        for value in sizes.index[: thresholds.TRIED_VALUES]:
            held = field.holds(value)
            yield Filling(held, None, in_words(value), "choice")
            yield Filling(~held, plain(value), f"other than {in_words(value)}", "choice")


def is_unset(blank: Blank) -> bool:
    """Whether it is what a flag usually starts as."""
    return not blank or bool(_NO.fullmatch(str(blank)) or _FILLER.fullmatch(str(blank)))


def plain(value: Any) -> Blank:
    """A column's value as it is stored."""
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return None if pd.isna(value) else value.item() if isinstance(value, np.generic) else value


def in_words(value: Any, *, quotes: bool = True) -> str:
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str):
        return quoted([value]) if quotes else value
    return f"{value:.15g}"


def _fillers(field: Field) -> list[Any]:
    """The values that stand for no value, by what they say or how they stand out."""
    sizes, kind = field.sizes, field.attribute.kind
    common = list(sizes.index[sizes >= thresholds.FEWEST_OF_A_KIND][: thresholds.FEW_VALUES])
    found = []
    if kind == "number" and 0 in common:
        is_code = len(sizes) <= thresholds.VALUES_OF_AN_AMOUNT and sizes.index.max() < 10
        found += [] if is_code and not (sizes.index % 1).any() else [0.0]
    if kind == "category":
        found += [value for value in common if _FILLER.fullmatch(value)]
        shapes = Counter(map(_shape, sizes.index[: thresholds.FEW_VALUES]))
        usual, count = shapes.most_common(1)[0]
        if "9" in usual and count >= max(2, thresholds.USUAL_SHAPE * (shapes.total() - 1)):
            found += [value for value in common if "9" not in _shape(value)]
    if len(sizes) > thresholds.VALUES_AROUND_A_DEFAULT and common:
        found += common[:1] if sizes.iloc[0] >= thresholds.DEFAULT_LEAD * sizes.iloc[1] else []
    return list(dict.fromkeys(found))[: thresholds.TRIED_VALUES]


def _shape(text: str) -> str:
    """`a 9` for `project 503`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text))
