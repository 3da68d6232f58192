"""The order of a case's events: by time, then by a counter, by start, and as in the file."""

from collections.abc import Sequence

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.log import Floats, Ints, Times
from procinv.core.notices import notice
from procinv.core.wording import quoted
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import Table
from procinv.reading.values.cells import NO_VALUE, Cells
from procinv.reading.values.numbers import numbers_of

_NEARLY_ALL = 0.95
_FEWEST_FALLS = 2


def event_order(ids: Cells, keys: Sequence[Times | Floats | None], reading: Reading) -> Ints:
    """The rows by case, then by each key in turn. The first key is the clock."""
    cases = ids.codes.astype(np.int64)
    order = np.argsort(cases, kind="stable")
    given = [key for key in keys if key is not None]
    if not given:
        return order
    if reading.told("keep_order"):
        timed = given[0].dtype.kind == "M"
        if timed and (early := rises_and_falls(given[0][order], cases[order])[1]):
            reading.warn(notice("out-of-order", {"keep_order": None}, count=early))
        return order
    if keys[0] is not None and _runs_newest_first(keys[0], cases, order, reading):
        order = len(cases) - 1 - np.argsort(cases[::-1], kind="stable")
    cases = cases[order]
    return order[np.lexsort([*(_carried(key[order], cases) for key in reversed(given)), cases])]


def counter_of(names: list[str], table: Table, reading: Reading) -> Floats | None:
    """Per row, a number that rises as the columns' numbers do, the first before the second."""
    columns = [table.columns[name].without(NO_VALUE) for name in names]
    counts = [numbers_of(cells) for cells in columns]
    for name, cells, numbers in zip(names, columns, counts, strict=True):
        if reading.given("order") and (unfit := cells.filled & np.isnan(numbers)).any():
            text = quoted([cells.text(int(unfit.argmax()))])
            raise ProcinvError(
                f"{reading.source}, {table.first(unfit)}: {text} in '{name}' is not a number. "
                "Give --order a column that counts events."
            )
    if len(counts) > 1:
        return np.lexsort(counts[::-1]).argsort().astype(np.float64)
    return counts[0] if counts else None


def _runs_newest_first(times: Times | Floats, cases: Ints, order: Ints, reading: Reading) -> bool:
    if "newest first" not in reading.earlier.repairs:
        return False
    rises, falls = rises_and_falls(times[order], cases[order])
    fewest = 0 if reading.earlier.newest_first else _FEWEST_FALLS
    if falls == 1:  # too few within cases, unless the whole file bears it out
        ups, downs = rises_and_falls(times, np.zeros_like(cases))
        falls = falls if ups else downs
    if falls < max(fewest, _NEARLY_ALL * (rises + falls)):
        return False
    reading.guesses.newest_first = True
    reading.note("The file runs newest first, so events of one time are in reverse too.")
    return True


def rises_and_falls(keys: Times | Floats, cases: Ints) -> tuple[int, int]:
    """From each row to the next of the same case."""
    within = np.diff(cases) == 0
    rises, falls = (compare(keys[1:], keys[:-1])[within].sum() for compare in (np.greater, np.less))
    return int(rises), int(falls)


def _carried(key: Times | Floats, cases: Ints) -> Times | Floats:
    """A missing key takes that of the event before it; at a case's start, the least of all."""
    missing = np.isnan(key)
    if missing.all() or not missing.any():
        return key
    anchored = ~missing | (np.diff(cases, prepend=-1) != 0)
    anchors = np.maximum.accumulate(np.where(anchored, np.arange(len(key)), 0))
    return np.where(missing, key[~missing].min(), key)[anchors]
