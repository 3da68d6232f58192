"""Windows of any source become examples, in groups that no split may part."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Flags, Floats, Ints, Times
from procinv.core.wording import counted
from procinv.reading.reading import Reading
from procinv.reading.samples import class_labels, examples_of, labelled_rows, numbered_ids
from procinv.reading.sensor.overlaps import chains
from procinv.reading.table.parsed import Table
from procinv.reading.values.cells import Cells

_FEWEST_GROUPS = 3
"""One each to train on, to validate on and to hold out."""
_BLOCKS = 20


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
    finite = np.asarray(np.isfinite(values).all(axis=(1, 2)))
    if not finite.any():
        raise ProcinvError(
            f"Every window of {reading.source} has a missing or non-finite reading. "
            "Fill the gaps, or leave out the channel that has them."
        )
    table.warn_left_out(~finite, "window", "with a missing or non-finite reading", reading)
    kept = finite & labelled_rows(labels, "window", table, reading)
    values = values if kept.all() else values[kept]
    groups = None if windows.groups is None else windows.groups[kept]
    # An id for each window says nothing of which windows overlap.
    if (groups is None or len(np.unique(groups)) == len(groups)) and (found := chains(values)):
        groups, starts = found
        if (count := groups.max() + 1) >= _FEWEST_GROUPS or reading.like:
            reading.note(f"Overlapping windows form {counted(count, 'group')}, never split apart.")
        else:
            groups, whole = in_blocks(groups, starts, values.shape[1], reading)
            kept[kept] = whole
            values, groups = values[whole], groups[whole]
    ids, columns = numbered_ids(np.flatnonzero(kept) + 1), dict(table.filter(kept).columns)
    times = None if windows.times is None else windows.times[kept]
    examples = examples_of(ids, labels.take(kept), columns, times, reading)
    groups = None if groups is None else pd.factorize(groups)[0]
    return replace(examples, windows=values, groups=groups)


def named_groups(columns: dict[str, Cells], names: list[str], reading: Reading) -> Ints | None:
    """By the first of these columns that has values enough to split."""
    for name in names:
        if columns[name].distinct >= _FEWEST_GROUPS:
            reading.note(f"Windows with one value of '{name}' are never split apart.")
            return columns[name].codes.astype(np.int64)
    return None


def in_blocks(chain: Ints, starts: Ints, window: int, reading: Reading) -> tuple[Ints, Flags]:
    """Where there is no better unit to split: each window's block, and whether it lies within it.

    A window begins at the reading `starts` of its `chain`, an unbroken run of readings.
    """
    readings = int((pd.Series(starts).groupby(chain).max() + window).sum())
    size = max(readings // _BLOCKS // window, 2) * window
    whole = starts % size + window <= size
    reading.note(
        f"With fewer than {_FEWEST_GROUPS} subjects or recordings, the readings are split in "
        f"blocks, less {counted((~whole).sum(), 'window')} across two. Held-out accuracy then says "
        "little about a new subject."
    )
    return starts // size * (chain.max() + 1) + chain, whole


def _check_shape(shape: tuple[int, ...], reading: Reading) -> None:
    if 0 in shape:
        raise ProcinvError(f"{reading.source} has no windows: its readings have the shape {shape}.")
    layout = f"{counted(shape[1], 'step')} by {counted(shape[2], 'channel')}"
    expected = reading.earlier.window_shape or layout
    if layout != expected:
        raise ProcinvError(
            f"The windows of {reading.source} have {layout}, but the run's had {expected}. "
            "Cut them as those were."
        )
    reading.guesses.window_shape = layout
    reading.note(f"{counted(shape[0], 'window')} of {layout}.")
