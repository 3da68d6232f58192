"""Numbers as people write them, with one decimal mark for a whole column."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from procinv.reading.values.cells import Cells, Texts, flags, matching

_PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_GAPS = " '’"
_GROUPING = {".": f"[,{_GAPS}]", ",": f"[.{_GAPS}]"}
"""By decimal mark, what stands between thousands."""
_CURRENCY = rf"[{_GAPS}]?(?:R?\p{{Sc}}|EUR|USD|GBP|CHF)[{_GAPS}]?"
_UNIT = re.compile(r"(?<=\d) [A-Za-z°]{1,3}$")
_DECORATIONS = (
    (rf"^([-+(−]?){_CURRENCY}|{_CURRENCY}(\)?)$", r"\1\2"),
    (r"^\(([^()]*)\)$|^([^-]*)-$|^−(.*)$", r"-\1\2\3"),  # accountants' and SAP's negatives
    (rf"[{_GAPS}]?%$", ""),
)


@dataclass(frozen=True, eq=False)
class Numbers:
    values: NDArray[np.float64]
    """NaN where a text is no number."""
    mark: str | None = None
    """The decimal mark, where it made a difference."""
    in_doubt: bool = False
    """Whether the other mark fits as well, as it does `1.234`."""

    @property
    def unfit(self) -> NDArray[np.bool_]:
        return np.isnan(self.values)


def parse_numbers(texts: Texts, preferred: str = ".") -> Numbers:
    """The texts under the decimal mark that fits most of them; under `preferred` if both do."""
    if matching(texts, _PLAIN).all():
        pointed = bool(flags(pc.match_substring(texts, ".")).any())
        if preferred == "." or not pointed:
            in_doubt = pointed and bool(_fits(texts, ",").all())
            return Numbers(_floats(texts), "." if pointed else None, in_doubt)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")  # full-width digits
    unit = _UNIT.search(texts[0].as_py())  # such as ` kg`, if every text ends in the same
    if unit and pc.all(pc.ends_with(texts, unit[0])).as_py():
        texts = pc.utf8_slice_codeunits(texts, 0, -len(unit[0]))
    percent = flags(pc.ends_with(texts, "%"))
    for pattern, replacement in _DECORATIONS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    other = "," if preferred == "." else "."
    fits = {mark: _fits(texts, mark) for mark in (preferred, other)}
    mark = max(fits, key=lambda mark: fits[mark].sum())
    numbers = texts.filter(fits[mark])
    marked = bool(matching(numbers, ".*[.,].*").any())
    digits = pc.replace_substring_regex(numbers, _GROUPING[mark], "")
    values = np.full(len(texts), np.nan)
    values[fits[mark]] = _floats(pc.replace_substring(digits, mark, "."))
    values[percent] /= 100
    tied = fits[preferred].sum() == fits[other].sum()
    return Numbers(values, mark if marked else None, marked and bool(tied))


def numbers_of(cells: Cells) -> NDArray[np.float64]:
    """Per row, with a decimal point; NaN where a value is no number."""
    return cells.spread(parse_numbers(cells.texts).values, np.nan)


def _fits(texts: Texts, mark: str) -> NDArray[np.bool_]:
    gap = _GROUPING[mark]
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{gap}\d{{3}})+{lakhs})"
    return matching(texts, rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?")


def _floats(texts: Texts) -> NDArray[np.float64]:
    values = np.array(texts.cast(pa.float64()).to_numpy(), np.float64)
    values[np.isinf(values)] = np.nan
    return values
