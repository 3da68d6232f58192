"""Windows of any source become examples, in groups that no split may part."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from procinv.errors import ProcinvError
from procinv.examples import Examples
from procinv.log import Floats, Ints, Times
from procinv.read.cells import Cells
from procinv.read.raw import Table
from procinv.read.reading import Reading
from procinv.read.samples import class_labels, examples_of, numbered_ids, usable
from procinv.wording import counted

FEWEST_GROUPS = 3
"""One each to train on, to validate on and to hold out."""
_LEAST_OVERLAP = 4


@dataclass(frozen=True, eq=False)
class Windows:
    values: Floats
    """Windows by steps by channels."""
    labels: Cells
    attributes: Table
    """A row per window."""
    groups: Ints | None = None
    times: Times | None = None


def window_examples(windows: Windows, reading: Reading) -> Examples:
    table, labels = windows.attributes, class_labels(windows.labels)
    with np.errstate(over="ignore"):
        values = np.ascontiguousarray(windows.values, np.float32)
    _check_shape(values.shape, reading)
    finite = np.isfinite(values).all(axis=(1, 2))
    if not finite.any():
        raise ProcinvError(
            f"Every window of {reading.source} has a missing or non-finite reading. "
            "Fill the gaps, or leave out the channel that has them."
        )
    if not finite.all():
        reading.warnings.append(
            f"Left out {counted((~finite).sum(), 'window')} with a missing or non-finite reading, "
            f"the first at {table.where(int(finite.argmin()))}."
        )
    kept = finite & usable(labels, "window", table, reading)
    values = values if kept.all() else values[kept]
    groups = overlap_groups(values, reading) if windows.groups is None else windows.groups[kept]
    examples = examples_of(
        numbered_ids(np.flatnonzero(kept) + 1),
        labels.take(kept),
        dict(table.filter(kept).columns),
        None if windows.times is None else windows.times[kept],
        reading,
    )
    groups = None if groups is None else pd.factorize(groups)[0]
    return replace(examples, windows=values, groups=groups)


def named_groups(columns: dict[str, Cells], names: list[str], reading: Reading) -> Ints | None:
    """By the first of these columns that has values enough to split."""
    for name in names:
        if len(columns[name].texts) >= FEWEST_GROUPS:
            reading.notes.append(f"Windows with one value of '{name}' are never split apart.")
            return columns[name].codes.astype(np.int64)
    return None


def overlap_groups(values: Floats, reading: Reading) -> Ints | None:
    """Groups of windows that share readings, in whatever order they are stored."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count, steps, _ = values.shape
    if steps <= _LEAST_OVERLAP:
        return None
    marks = _marks(values)
    moving = np.flatnonzero(marks[:, 0] != marks[:, 1])  # any two still windows would match
    beginnings, firsts = np.unique(marks[moving, 0], return_index=True)
    found = pd.Index(beginnings).get_indexer(pd.Index(marks.ravel())).reshape(marks.shape)
    links = [
        (one, other)
        for one, shift, other in zip(
            *np.nonzero(found >= 0), moving[firsts[found[found >= 0]]], strict=True
        )
        if one != other and np.array_equal(values[one, shift:], values[other, : steps - shift])
    ]
    if not links:
        return None
    graph = coo_array((np.ones(len(links)), tuple(np.array(links).T)), shape=(count, count))
    total, groups = connected_components(graph, directed=False)
    reading.notes.append(
        f"Windows that share readings form {counted(total, 'group')}, which are never split apart."
    )
    return np.asarray(groups, np.int64)


def _marks(values: Floats) -> Floats:
    """One number for every few steps in a row, which is the same wherever those steps recur."""
    count, steps, channels = values.shape
    marks = np.zeros((count, steps - _LEAST_OVERLAP + 1))
    weights = np.random.default_rng(0).random((_LEAST_OVERLAP, channels))
    # Term by term: a matrix product may round equal rows differently.
    for (step, channel), weight in np.ndenumerate(weights):
        marks += values[:, step : step + marks.shape[1], channel] * weight
    return marks


def _check_shape(shape: tuple[int, ...], reading: Reading) -> None:
    if 0 in shape:
        raise ProcinvError(f"{reading.source} has no windows: its readings have the shape {shape}.")
    layout = f"{counted(shape[1], 'step')} by {counted(shape[2], 'channel')}"
    expected = reading.remembered("window_shape") or layout
    if layout != expected:
        raise ProcinvError(
            f"The windows of {reading.source} have {layout}, but the run's had {expected}. "
            "Cut them as those were."
        )
    reading.guessed["window_shape"] = layout
    reading.notes.append(f"{counted(shape[0], 'window')} of {layout}.")
