"""What may stand in a field before it is filled in: nothing, zero, a filler or a flag's default."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from procinv.auditing.leakage import thresholds
from procinv.auditing.leakage.cases import Field
from procinv.auditing.leakage.thresholds import FEW_STATES, FEW_VALUES, FEWEST_OF_A_KIND
from procinv.core.hindsight import Blank
from procinv.core.log import Flags
from procinv.core.wording import quoted

_FILLER = re.compile(
    r"[\W_0]*(|unknown|undefined|unspecified|unassigned|unset|missing|empty|blank|none|null|nil|"
    r"n\W?a|n\W?d|tb[acd]|pending|not[\W_].*|no[\W_]value|x{2,})[\W_]*",
    re.IGNORECASE,
)
_NO = re.compile(r"0|f|false|n|no|non|nein|nee|off", re.IGNORECASE)

Form = Literal["absence", "flag", "choice"]
"""`absence`: the blank is no value, and the rest are many. `flag`: it is set or not, and may have
been set in advance. `choice`: there are proper values on both sides."""


@dataclass(frozen=True, eq=False)
class MissingnessSplit:
    """One way to part a field's cases into the filled and the blank."""

    filled: Flags
    blank: Blank
    words: str
    """For the filled cases, to follow "is"."""
    form: Form

    @property
    def starts_unset(self) -> bool:
        """Whether the blank is what a field usually starts as."""
        return self.form != "choice" and (self.form == "absence" or is_unset(self.blank))

    @classmethod
    def of_values(cls, field: Field, filled: Flags) -> "MissingnessSplit":
        """Proper values on both sides."""
        held, others = (np.unique(field.codes[side & ~field.empty]) for side in (filled, ~filled))
        if len(others) == 1 < len(held):
            blank = field.values[others[0]]
            return cls(filled, plain(blank), f"other than {in_words(blank)}", "choice")
        words = " or ".join(map(in_words, field.values[held[:3]]))
        return cls(filled, None, f"a value such as {words}" if len(held) > 3 else words, "choice")


def fillings(field: Field) -> Iterator[MissingnessSplit]:
    """The likeliest first."""
    count, empty = len(field.values), field.empty
    empties = empty.sum() >= FEWEST_OF_A_KIND
    if empties and count:
        yield MissingnessSplit(~empty, None, "present", "absence" if count > 1 else "flag")
    form: Form = "absence" if count > 2 else "flag"
    for code in _fillers(field) if count > 1 else ():
        held, value = field.codes == code, field.values[code]
        yield MissingnessSplit(~held, plain(value), f"other than {in_words(value)}", form)
        if empties:
            commoner = plain(value) if held.sum() > empty.sum() else None
            yield MissingnessSplit(
                ~held & ~empty, commoner, f"neither empty nor {in_words(value)}", form
            )
    for code in (0, 1) if count == 2 else ():
        value, other = field.values[code], plain(field.values[1 - code])
        yield MissingnessSplit(
            field.codes == code, other, in_words(value), form if is_flag(field) else "choice"
        )


def is_flag(field: Field) -> bool:
    """A yes or no."""
    texts = (in_words(value).strip("'") for value in field.values)
    return len(field.values) == 2 and any(map(_NO.fullmatch, texts))


def plain(value: Any) -> Blank:
    """A column's value as it is stored."""
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    return None if pd.isna(value) else value.item() if isinstance(value, np.generic) else value


def in_words(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return value.date().isoformat()
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return quoted([value]) if isinstance(value, str) else f"{value:.15g}"


def is_unset(blank: Blank) -> bool:
    return not blank or bool(_NO.fullmatch(str(blank)) or _FILLER.fullmatch(str(blank)))


def _fillers(field: Field) -> list[int]:
    """The codes of the values that stand for no value, by what they say or how they stand out."""
    values, sizes, kind = field.values, field.sizes, field.attribute.kind
    common = list(values[:FEW_VALUES][sizes[:FEW_VALUES] >= FEWEST_OF_A_KIND])
    found = []
    if kind == "number" and 0 in common:
        is_code = len(values) <= FEW_STATES and values.isin(range(10)).all()
        found += [] if is_code else [common.index(0)]
    if kind == "category":
        found += [code for code, value in enumerate(common) if _FILLER.fullmatch(value)]
        shapes = Counter(map(_shape, values[:FEW_VALUES]))
        usual, count = shapes.most_common(1)[0]
        if "9" in usual and count >= max(2, thresholds.NEARLY_ALL * (shapes.total() - 1)):
            found += [code for code, value in enumerate(common) if "9" not in _shape(value)]
    if len(values) > thresholds.FEWEST_MATCHES and common:
        found += [0] if sizes[0] >= thresholds.STANDS_OUT * sizes[1] else []
    return list(dict.fromkeys(found))[:FEW_STATES]


def _shape(text: str) -> str:
    """`a 9` for `project 503`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", text))
