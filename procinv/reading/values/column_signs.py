"""Signs, in a column's name and texts, of what it holds."""

from collections import defaultdict
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa

from procinv.core.wording import quoted
from procinv.reading.headings import names_a_label, names_a_quantity
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells, Texts, matching

_FEWEST_NEIGHBOURS = 10
_MOST_COMPARED = 2_000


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


def warn_of_lookalikes(what: str, texts: Texts, reading: Reading) -> None:
    """Values stay as written, but `North` beside `NORTH` is seldom meant."""
    if reading.like or len(texts) > _MOST_COMPARED:
        return
    spellings = defaultdict(list)
    for text in texts.to_pylist():
        spellings[" ".join(normalize("NFKC", text).casefold().rstrip(".").split())].append(text)
    if alike := [found for plain, found in spellings.items() if len(found) > 1 and len(plain) > 1]:
        reading.warn(
            f"{what} has values that differ only in letter case, spacing or a final point, such as "
            f"{quoted(alike[0], 3)}. They count as different; unify them if they are not."
        )
