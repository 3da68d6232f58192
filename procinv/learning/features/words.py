"""Texts as bags of known words, and as the mean of their word vectors."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from procinv.core.examples import WordVectors
from procinv.core.log import Floats, Ints
from procinv.reading.text.words import words_of

_MOST_LEARNED = 20_000
_ALWAYS_KEPT = 100_000


@dataclass(frozen=True)
class Bags:
    """Text `i` has the words `rows[offsets[i]:offsets[i + 1]]`."""

    rows: Ints
    offsets: Ints

    @classmethod
    def of(cls, texts: Iterable[str], row_of: dict[str, int]) -> "Bags":
        known = [[row_of[word] for word in words_of(text) if word in row_of] for text in texts]
        offsets = np.cumsum([0, *map(len, known)], dtype=np.int64)
        return cls(np.array([row for text in known for row in text], dtype=np.int64), offsets)

    def means(self, vectors: Floats) -> NDArray[np.float32]:
        """The mean vector of each text; zeros for one with no known word."""
        from scipy.sparse import csr_array  # late: logs need no SciPy

        lengths = np.diff(self.offsets)
        shares = np.repeat(1 / lengths.clip(min=1), lengths).astype(np.float32)
        bags = csr_array((shares, self.rows, self.offsets), shape=(len(lengths), len(vectors)))
        return np.asarray(bags @ vectors, dtype=np.float32)


def common_words(texts: Sequence[str]) -> tuple[str, ...]:
    """The words to learn vectors for: the commonest, of those that occur twice or more."""
    counts = Counter(word for text in texts for word in words_of(text))
    return tuple(word for word, count in counts.most_common(_MOST_LEARNED) if count > 1)


def vectors_to_keep(vectors: WordVectors, texts: Sequence[str]) -> WordVectors:
    """What a run stores of a vector file: its first (commonest) words, and those of `texts`."""
    rare = range(_ALWAYS_KEPT, len(vectors.words))
    used = {word for text in texts for word in words_of(text)} if rare else set()
    rows = [*range(len(vectors.words) - len(rare)), *(i for i in rare if vectors.words[i] in used)]
    matrix = vectors.matrix[rows].astype(np.float32)
    return WordVectors(tuple(vectors.words[row] for row in rows), matrix)
