"""Today's state of the cases, and which of its columns hold the last value of a changing field."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from procinv.core.log import Ints
from procinv.core.names import simplified
from procinv.reading.values.cells import NULLS, Cells

_PART_OF_A_VALUE = re.compile("(display)?name$|id$|key$|code$|label$|value$")
_FLAGS = {"true", "false", "yes", "no", "0", "1"}
_SAMPLE, _FEWEST, _NEARLY_ALL = 500, 3, 0.9


def is_headed_as(field: str, heading: str) -> bool:
    """`Owner` is under `OwnerId`, and `status` under `fields.status.name`."""
    parts = [simplified(part) for part in heading.split(".")]
    stems = [_PART_OF_A_VALUE.sub("", part) for part in parts]
    parts = [part for part, stem in zip(parts, stems, strict=True) if stem]
    return simplified(field) in {simplified(heading), *parts, *stems} - {""}


@dataclass(frozen=True, eq=False)
class LastValues:
    """Of one field, in the cases in which it changed."""

    cases: Ints
    values: Cells
    """Its texts are all that the field has ever held."""


class PresentState:
    def __init__(self, columns: dict[str, Cells]) -> None:
        self.columns = columns
        """With a row for each case."""
        self._lower = {name: pc.utf8_lower(cells.texts) for name, cells in columns.items()}

    def copies_of(self, field: str, last: LastValues, others: Collection[str]) -> list[str]:
        """The columns that hold the field, by heading or by their values; the closest first."""
        words = set(pc.utf8_lower(last.values.texts[:10]).to_pylist())
        telling = last.values.filled.sum() >= _FEWEST and not words <= _FLAGS
        found = {}
        for name in self.columns:
            if is_headed_as(field, name):
                found[name] = 1 + self._agreement(name, last)
            elif telling and name not in others and self._agreement(name, last) >= _NEARLY_ALL:
                found[name] = 1
        return sorted(found, key=lambda name: -found[name])

    def in_words_of(self, last: LastValues, name: str, only: bool) -> Cells:
        """The column as the change log writes it, which may be by id where it has names.

        Otherwise a value's spelling would tell that the field is never going to change. A value
        that cannot be translated stays as it is, or with `only` is left blank.
        """
        cells, words = self.columns[name], last.values.texts
        codes = np.array(pc.index_in(self._lower[name], pc.utf8_lower(words)).fill_null(-1))
        others = cells.texts
        if last.values.filled.any() and self._agreement(name, last) < 0.5:
            pairs = pd.DataFrame({"own": cells.codes[last.cases], "logged": last.values.codes})
            counts = pairs[pairs.min(axis=1) >= 0].value_counts().reset_index()
            usual = counts[codes[counts["own"]] < 0].drop_duplicates("own")
            codes[usual["own"]] = usual["logged"]
            others = pa.nulls(len(others), others.type) if only else others
        return cells.reworded(pc.coalesce(Cells(codes, words).rows(), others)).without(NULLS)

    def _agreement(self, name: str, last: LastValues) -> float:
        rows = np.flatnonzero(last.values.filled)[:_SAMPLE]
        own = Cells(self.columns[name].codes[last.cases[rows]], self._lower[name]).rows()
        same = pc.equal(own, pc.utf8_lower(last.values.texts.take(last.values.codes[rows])))
        return float(pc.mean(same.fill_null(False)).as_py() or 0)
