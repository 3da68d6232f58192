"""Which windows share readings, in whatever order they are stored."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procinv.core.log import Floats, Ints

_LEAST_OVERLAP = 4
_MARGIN_BITS = 8
"""An overlap counts if chance would give it in one file of 2 ** this."""
_ODD = np.uint64(0x9E3779B97F4A7C15)


def chains(values: Floats) -> tuple[Ints, Ints] | None:
    """Per window: its chain of overlapping windows, and the reading of that chain where it starts.

    None if no two windows overlap.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import breadth_first_order, connected_components

    count, steps, _ = values.shape
    if count < 2 or steps < _LEAST_OVERLAP:
        return None
    earlier, later, shifts = _links(values)
    if not len(shifts):
        return None
    graph = coo_array((np.ones(len(shifts)), (earlier, later)), shape=(count, count))
    _, chain = connected_components(graph, directed=False)

    # One search places all windows, from a made-up root that leads to a window of each chain.
    heads = np.unique(chain, return_index=True)[1]
    ones = np.concatenate([earlier, later, np.full(len(heads), count)])
    others = np.concatenate([later, earlier, heads])
    distances = pd.Series(np.concatenate([shifts, -shifts, 0 * heads]), ones * count + others)
    distances = distances[~distances.index.duplicated()]
    graph = coo_array((np.ones(len(ones)), (ones, others)), shape=(count + 1, count + 1))
    visited, parents = breadth_first_order(graph.tocsr(), count)
    visited, parents = visited[1:], parents[visited[1:]].astype(np.int64)
    starts = np.zeros(count + 1, np.int64)
    for window, parent, distance in zip(
        visited, parents, distances.loc[parents * count + visited], strict=True
    ):
        starts[window] = starts[parent] + distance
    firsts = pd.Series(starts[:-1]).groupby(chain).transform("min").to_numpy()
    return chain.astype(np.int64), starts[:-1] - firsts


def _links(values: Floats) -> Ints:
    """Three rows: a window, one that begins with its end, and how many readings later it begins."""
    count, steps, _ = values.shape
    marks = _marks(values)
    powers = np.cumprod(np.full(steps + 1, _ODD))
    sums = np.pad(np.cumsum(marks * powers[:-1], axis=1), ((0, 0), (1, 0)))
    telling = _surprise(values, marks) > np.log2(float(count) ** 2 * steps) + _MARGIN_BITS
    links = [np.zeros((3, 0), np.int64)]
    for shift in range(steps - _LEAST_OVERLAP + 1):
        able = np.flatnonzero(telling[:, steps - shift - 1])
        beginnings, firsts = np.unique(sums[able, steps - shift] * powers[shift], return_index=True)
        ends = (sums[:, -1] - sums[:, shift]) * powers[0]
        found = pd.Index(beginnings).get_indexer(pd.Index(ends))
        earlier = np.flatnonzero(found >= 0)
        later = able[firsts[found[earlier]]]
        links.append(np.array([earlier, later, np.full(len(later), shift)])[:, earlier != later])
    return np.concatenate(links, axis=1)


def _surprise(values: Floats, marks: NDArray[np.uint64]) -> Floats:
    """The bits in each window's first 1, 2, … readings.

    Still or coarse signals have few, and repeat each other without having overlapped.
    """
    with np.errstate(over="ignore"):
        changes = np.diff(values, axis=1)
    moves = _rarity(_marks(changes)) * changes.any(axis=2)
    return np.cumsum(np.column_stack([_rarity(marks)[:, 0], moves]), axis=1)


def _rarity(marks: NDArray[np.uint64]) -> Floats:
    codes = pd.factorize(marks.ravel())[0]
    return np.asarray(np.log2(len(codes) / np.bincount(codes))[codes].reshape(marks.shape))


def _marks(values: Floats) -> NDArray[np.uint64]:
    """A hash of each reading's channels."""
    marks = np.zeros(values.shape[:2], np.uint64)
    for channel in np.moveaxis(values, 2, 0):
        marks = marks * _ODD + pd.util.hash_array(channel.ravel()).reshape(marks.shape)
    return marks
