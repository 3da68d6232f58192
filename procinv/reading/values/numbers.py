"""Numbers as people write them, with one decimal mark for a column, and digits that are codes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from procinv.reading.headings import names_a_label, names_a_quantity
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

_FEWEST_NEIGHBOURS = 10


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


def are_codes(name: str, texts: Texts, cases: int) -> bool:
    """Whether digits label things: they have leading zeros or an id's name, or run on as ids do."""
    if matching(texts, r"0\d+|\+?\d{16,}").any():
        return True
    if names_a_label(name):
        return not matching(texts, r"[+-]?\d*[.,]\d*[1-9]\d*").any()
    if names_a_quantity(name):
        return False
    if len(texts) < 2 or not matching(texts, r"\d{6,}").all():
        return False
    # Long numbers are codes where they are seldom round, and recur or lie close for their size.
    numbers = np.sort(texts.cast(pa.int64()).to_numpy())
    close = np.median(np.diff(numbers)) <= max(10, numbers[0] * 1e-6)
    return bool((numbers % 10 == 0).mean() < 0.5 and (close or len(numbers) <= cases / 2))


def occur_unevenly(name: str, cells: Cells, numbers: np.ndarray, ids: Cells) -> bool:
    """Whether whole numbers are codes: of a quantity, 37 and 41 are about equally common."""
    if names_a_quantity(name) or len(numbers) < _FEWEST_NEIGHBOURS or (numbers % 1 > 0).any():
        return False
    pairs = pd.unique(ids.codes[cells.filled] * np.int64(len(numbers)) + cells.codes[cells.filled])
    order = np.argsort(numbers)
    values, cases = numbers[order], np.bincount(pairs % len(numbers), minlength=len(numbers))[order]
    # Quantities come in pairs, dozens and fives, so only numbers that are none of those tell.
    unround = (values % 2 > 0) & (values % 3 > 0) & (values % 5 > 0)
    values, cases = values[unround], cases[unround]
    both = cases[1:] + cases[:-1]
    telling = (np.diff(values) <= 6) & (both >= 20)
    gaps = abs(np.diff(cases))[telling] / both[telling]  # by chance, the median is 0.15 at most
    return len(gaps) >= _FEWEST_NEIGHBOURS and bool(np.median(gaps) > 0.4)
