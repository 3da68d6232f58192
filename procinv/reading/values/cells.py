"""A column as it was written. Each distinct text is held, cleaned and parsed only once."""

import re
from collections.abc import Iterable, Sequence, Set
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from procinv.core.log import Flags, Ints
from procinv.core.wording import legible

Texts = Any
"""An Arrow array of strings."""
TEXT = pa.large_string()
NULLS = frozenset({"nan", "NaN", "NaT", "NULL", "null", "<NA>", "\\N", "#N/A", "#NV"})
"""What programs write for a missing value."""
NO_VALUE = NULLS.union(
    ("NA", "N/A", "n/a", "na", "n.a.", "None", "none", "NAN", "-", "--", "–", "—", "?", "."),
    ("inf", "-inf", "Inf", "-Inf", "INF", "-INF", "Infinity", "-Infinity"),
    ("#DIV/0!", "#VALUE!", "#REF!"),
    (
        mark.join(day) + clock
        for day in (("0000", "00", "00"), ("00", "00", "0000"))
        for mark in "-/."
        for clock in ("", " 00:00", " 00:00:00")
    ),
)
"""Missing among numbers, dates and booleans; among categories, `NA` may well be Namibia."""
LIST = r"\[.*\]|\{.*\}"

_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,'"\s][^,]*)""")
_PADDING = "\0 \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"
_TIDY = r"[!-<>-~](?:[ -~]*[!-~])?"
"""Texts that surely need no tidying."""
_FEW, _SHORT = 50, 40
"""Up to this many texts of this length, as in a request, a call to Arrow costs more than a loop."""
_FEW_BYTES, _MANY = 1024, 100_000
_SPARSE = 10
"""With this many times more texts than rows, sorting the rows costs less than a pass over all."""
_WHOLE_FLOATS_END = 1e18


@dataclass(frozen=True, eq=False)
class Cells:
    codes: NDArray[np.int32]
    """Per row, the index of its text; -1 where the cell is blank."""
    texts: Texts
    typed: bool = False
    """Whether the source has real numbers, so that their decimal mark is known to be a point."""
    times: Any = None
    """Beside `texts`, their Arrow timestamps, where the source has real times."""
    labels: bool = False
    """Whether the source has them as categories, however much they look like numbers."""

    @classmethod
    def of_texts(cls, texts: Texts, typed: bool = False) -> "Cells":
        codes, distinct = _encoded(texts)
        cells = cls(codes, distinct.cast(TEXT), typed)
        untidy = ~matching(cells.texts, _TIDY)
        if not untidy.any():
            return cells
        tidied = pa.array(map(_tidied, cells.texts.filter(untidy).to_pylist()), TEXT)
        return cells.reworded(pc.replace_with_mask(cells.texts, untidy, tidied))

    @classmethod
    def of_values(cls, values: Iterable[object]) -> "Cells":
        """From Python values of any mix of types."""
        values = list(values)
        seen: dict[str | None, int] = {None: -1}
        texts = (value if value is None else _tidied(text_of(value) or "") for value in values)
        codes = np.array([seen.setdefault(text, len(seen) - 1) for text in texts], np.int32)
        typed = any(isinstance(value, float | Decimal) for value in values)
        return cls(codes, pa.array(list(seen)[1:], TEXT), typed)

    @classmethod
    def of_times(cls, times: Any) -> "Cells":
        """From Arrow's timestamps, or from NumPy's in UTC. They are never parsed again."""
        if isinstance(times, np.ndarray):
            times = pa.array(times.astype("M8[us]"), pa.timestamp("us", "UTC"), from_pandas=True)
        codes, distinct = _encoded(times.cast(pa.timestamp("us", times.type.tz), safe=False))
        texts = distinct.cast(pa.timestamp("us")).cast(TEXT)
        zone, nothing = pa.scalar("Z" if times.type.tz else "", TEXT), pa.scalar("", TEXT)
        return cls(codes, pc.binary_join_element_wise(texts, zone, nothing), True, distinct)

    @classmethod
    def blank(cls, length: int) -> "Cells":
        return cls(np.full(length, -1, np.int32), pa.array([], TEXT))

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def filled(self) -> Flags:
        return self.codes >= 0

    @property
    def distinct(self) -> int:
        return len(self.texts)

    def text(self, row: int) -> str:
        return "" if self.codes[row] < 0 else str(self.texts[self.codes[row]].as_py())

    def spread(self, values: NDArray[Any], blank: Any = False) -> NDArray[Any]:
        """A value per distinct text as a value per row."""
        return np.concatenate([values, np.array([blank], values.dtype)])[self.codes]

    def rows(self) -> Texts:
        return self.texts.take(pa.array(self.codes, mask=self.codes < 0))

    def take(self, rows: NDArray[Any]) -> "Cells":
        """The rows with these indices or flags, and only their texts. Row -1 is a blank."""
        codes = self.codes[rows] if len(self) else np.full(len(rows), -1, np.int32)
        if rows.dtype != bool:
            codes[rows < 0] = -1
        if len(codes) * _SPARSE < self.distinct:
            used, ranks = np.unique(np.append(codes, -1), return_inverse=True)
            return self._of_some(ranks[:-1].astype(np.int32) - 1, used[1:])
        unused = np.ones(self.distinct + 1, bool)
        unused[codes] = False
        return replace(self, codes=codes).blanked(unused[:-1])

    def _of_some(self, codes: NDArray[np.int32], kept: Ints) -> "Cells":
        times = None if self.times is None else self.times.take(kept)
        return replace(self, codes=codes, texts=self.texts.take(kept), times=times)

    def placed(self, rows: NDArray[np.integer[Any]], length: int) -> "Cells":
        """These cells at `rows` of a longer column that is blank elsewhere."""
        codes = np.full(length, -1, np.int32)
        codes[rows] = self.codes
        return replace(self, codes=codes)

    def blanked(self, flagged: Flags) -> "Cells":
        """With the flagged texts made blank."""
        if not flagged.any():
            return self
        renumbered = np.where(flagged, -1, np.cumsum(~flagged) - 1).astype(np.int32)
        return self._of_some(self.spread(renumbered, -1), np.flatnonzero(~flagged))

    def without(self, words: Set[str]) -> "Cells":
        return self.blanked(among(self.texts, words))

    def reworded(self, texts: Texts | list[str]) -> "Cells":
        """With a new text for each distinct one. Those that become equal are merged."""
        texts = pa.array(texts, TEXT) if isinstance(texts, list) else texts
        if texts.equals(self.texts):
            return self
        codes, distinct = _encoded(texts)
        return Cells(self.spread(codes, -1), distinct, self.typed)

    def replaced(self, pattern: str, replacement: str) -> "Cells":
        return self.reworded(pc.replace_substring_regex(self.texts, pattern, replacement))

    def lowered(self) -> "Cells":
        return self.reworded(pc.utf8_lower(self.texts))

    def categorical(self) -> pd.Categorical:
        """With sorted categories, so that the order of a file's rows leaves no trace."""
        if self.texts.nbytes <= _FEW_BYTES:
            kind, ranks = _remembered_categories(tuple(self.texts.to_pylist()))
        else:
            kind, ranks = _categories(self.texts)
        return pd.Categorical.from_codes(self.spread(ranks, -1), dtype=kind, validate=False)


def _categories(texts: Texts) -> tuple[pd.CategoricalDtype, NDArray[np.int32]]:
    """The texts as sorted categories, and the place of each among them."""
    order = pc.array_sort_indices(texts).to_numpy()
    strings = pd.array(texts.take(order), dtype=pd.StringDtype("pyarrow", na_value=np.nan))
    kind = pd.CategoricalDtype(pd.Index(strings, copy=False))
    if len(texts) > _MANY:
        # To check them, pandas has made and kept an object of each text. A copy has none.
        kind = deepcopy(kind)
        pa.default_memory_pool().release_unused()
    return kind, order.argsort().astype(np.int32)


@lru_cache(maxsize=4096)
def _remembered_categories(texts: tuple[str, ...]) -> tuple[pd.CategoricalDtype, NDArray[np.int32]]:
    """A server meets the same few values all day, and pandas is slow to make categories."""
    return _categories(pa.array(texts, TEXT))


def joined(parts: Sequence[Cells], separator: str) -> Cells:
    """Row by row, the texts that are not blank, with the separator between them."""
    if len(parts) == 1:
        return parts[0]
    between, rows = pa.scalar(separator, TEXT), parts[0].rows()
    for following in (part.rows() for part in parts[1:]):
        rows = pc.coalesce(pc.binary_join_element_wise(rows, following, between), rows, following)
    return Cells.of_texts(rows)


def concatenated(parts: Sequence[Cells]) -> Cells:
    """One column below another. Real times stay such, if all have one type."""
    types = {cells.times and cells.times.type for cells in parts if cells.distinct}
    if len(types) == 1 and (kind := types.pop()):
        typed = (replace(cells, texts=cells.times or pa.nulls(0, kind)) for cells in parts)
        return Cells.of_times(pa.concat_arrays([cells.rows() for cells in typed]))
    return Cells.of_texts(pa.concat_arrays([cells.rows() for cells in parts]))


def first_filled(*parts: Cells) -> Cells:
    return Cells.of_texts(pc.coalesce(*(part.rows() for part in parts)), parts[0].typed)


def commonest_first(cells: Cells) -> list[str]:
    counts = np.bincount(cells.codes[cells.filled], minlength=cells.distinct)
    return list(cells.texts.take(np.argsort(-counts, kind="stable")).to_pylist())


def same_texts(one: Cells, other: Cells) -> bool:
    def first(cells: Cells, count: int | None) -> Texts:
        return replace(cells, codes=cells.codes[:count]).rows()

    # The first rows settle most.
    alike = (first(one, count).equals(first(other, count)) for count in (_FEW, None))
    return one.distinct == other.distinct and all(alike)


def text_of(value: object) -> str | None:
    """A value as a file would hold it; None for a missing one."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        whole = value.is_integer() and abs(float(value)) < _WHOLE_FLOATS_END
        return None if np.isnan(value) else str(int(value) if whole else value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def items_of(text: str) -> list[str]:
    """The distinct values of a list in Python's, JSON's or PostgreSQL's form; else the text."""
    if not re.fullmatch(LIST, text):
        return [text]
    items = ("".join(groups).strip() for groups in _ITEM.findall(text[1:-1]))
    return list(dict.fromkeys(filter(None, items)))


def flags(booleans: Any) -> Flags:
    """Arrow booleans as NumPy's."""
    return np.asarray(booleans.to_numpy(zero_copy_only=False), bool)


def among(texts: Texts, others: Texts | Set[str]) -> Flags:
    if isinstance(others, Set):
        if len(texts) <= _FEW:
            return np.array([text in others for text in texts.to_pylist()], bool)
        others = pa.array(list(others), TEXT)
    return flags(pc.is_in(texts, others))


def matching(texts: Texts, pattern: str) -> Flags:
    """Which texts match the pattern as a whole. It must mean the same to Python and to RE2."""
    if len(texts) <= _FEW:
        few = texts.to_pylist()
        if all(len(text) <= _SHORT for text in few):  # Python's engine can be slow on long texts
            fullmatch = re.compile(pattern, re.ASCII).fullmatch
            return np.array([fullmatch(text) is not None for text in few], bool)
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _tidied(text: str) -> str | None:
    text = text.strip(_PADDING)
    if text.startswith('="') and text.endswith('"'):  # keeps a spreadsheet from dropping zeros
        text = text[2:-1]
    # macOS writes an accent apart from its letter, and JSON can hold half a character.
    return (text if text.isascii() else normalize("NFC", legible(text))) or None


def _encoded(values: Any) -> tuple[NDArray[np.int32], Any]:
    """Each value's code, -1 for none, and the distinct values."""
    # An empty column has no chunks, and Arrow cannot combine none.
    encoded = pc.dictionary_encode(values if len(values) else pa.nulls(0, values.type))
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    indices = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return np.asarray(indices.to_numpy(), np.int32), encoded.dictionary
