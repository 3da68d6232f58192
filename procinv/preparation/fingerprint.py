"""A short digest that differs whenever the data, the labels or the split differ."""

import hashlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from procinv.core.examples import Examples, WordVectors
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.splitting import CaseSplit
from procinv.preparation.tables import case_table, event_table

_TEXTS_AT_ONCE = 50_000


def fingerprint(
    examples: Examples, options: PrepareOptions, split: CaseSplit, vectors: WordVectors | None
) -> str:
    rules = options.until, options.known_after, options.known_in_time, [*options.open_when]
    digest = hashlib.sha256(repr((examples.log.exported_at, rules)).encode())
    cases = case_table(examples, part=split.parts, usable_length=split.usable_lengths)
    for table in (cases, event_table(examples)):
        for name, column in table.items():
            digest.update(repr(name).encode())
            for piece in _pieces(column):
                digest.update(piece)
    if (changes := examples.log.changes) is not None:  # joining exports reorders them
        digest.update(np.unique(pd.util.hash_pandas_object(changes, index=False)).tobytes())
    if examples.windows is not None:
        digest.update(np.ascontiguousarray(examples.windows).data)
    if vectors is not None:
        digest.update(repr(vectors.words).encode())
        digest.update(np.ascontiguousarray(vectors.matrix).data)
    return digest.hexdigest()[:16]


def _pieces(column: pd.Series) -> Iterator[bytes]:
    """A column may have a category for each of millions of events, so they come a few at a time."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        texts, column = column.cat.categories, column.cat.codes
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            yield repr(texts[start : start + _TEXTS_AT_ONCE].tolist()).encode()
    yield pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes()
