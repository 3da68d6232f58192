"""What texts and sensor windows share: each is a case of one event, with a label."""

import numpy as np
import pandas as pd
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Flags, Times
from procinv.core.names import simplified
from procinv.core.wording import counted, quoted
from procinv.reading.eventlog.assembly import apply, planned, timeline_of
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import NULLS, TEXT, Cells, matching
from procinv.reading.values.kinds import warn_of_lookalikes

_SPLIT_HEADINGS = {"split", "set", "subset", "partition"}
_SPLITS = "(?i:train|training|val|valid|validation|dev|test|testing)"
_FEWEST_ROWS = 20


def class_labels(cells: Cells) -> Cells:
    return cells.without(NULLS).replaced(r"^(-?\d+)\.0$", r"\1")


def labelled_rows(labels: Cells, noun: str, table: Table, reading: Reading) -> Flags:
    """The rows to keep: those with a label, or for a run, which can predict the others, all."""
    if reading.like:
        return np.ones(len(labels), bool)
    if not labels.filled.any():
        raise ProcinvError(f"No {noun} in {reading.source} has a label. Name another --label.")
    table.warn_left_out(~labels.filled, noun, "with a missing label", reading)
    return labels.filled


def numbered_ids(numbers: np.ndarray) -> Cells:
    return Cells.of_texts(pa.array(numbers).cast(TEXT))


def examples_of(
    ids: Cells, labels: Cells, columns: dict[str, Cells], times: Times | None, reading: Reading
) -> Examples:
    """A case for each row, with the columns as its attributes. The sequences are still to add."""
    if reading.like is None and labels.distinct < 2:
        raise ProcinvError(
            f"Every label in {reading.source} is {quoted(labels.texts)}, so there is nothing to "
            "tell apart. Give data of two classes or more, or name another --label."
        )
    warn_of_lookalikes("The label", labels.texts, reading)
    held_out = _held_out(columns, reading)
    if reading.like is None and len(labels) >= _FEWEST_ROWS:
        _warn_of_labels(labels, columns, reading)
    rows = np.arange(len(ids))
    nothing = Cells(np.zeros(len(rows), np.int32), pa.array([""], TEXT))
    by_row = Cells(rows.astype(np.int32), ids.rows())
    timeline = timeline_of(by_row, nothing, rows, times, reading.source)
    raw = RawLog(Table({}, len(rows), str), by_row, columns)
    log = apply(*planned(raw, timeline, nothing, reading))
    classes = labels.categorical()
    if classes.categories.str.fullmatch(r"-?\d{1,9}").all():
        classes = classes.reorder_categories(pd.Index(sorted(classes.categories, key=int)))
    return Examples(log, classes, held_out=held_out)


def _warn_of_labels(labels: Cells, columns: dict[str, Cells], reading: Reading) -> None:
    classes = labels.distinct
    if classes > len(labels) / 2:
        reading.warn(
            f"There are {classes:,} labels in {counted(len(labels), 'case')}, and each is a class "
            "of its own. If they are measurements or ids, bin them or name another --label."
        )
        return
    for name, cells in columns.items():
        pairs = cells.codes.astype(np.int64) * classes + labels.codes
        if cells.distinct == classes and cells.filled.all() and len(np.unique(pairs)) == classes:
            reading.warn(
                f"'{name}' is the label in other words. Unless --ignore leaves it out, a model "
                "can read the answer there."
            )


def _held_out(columns: dict[str, Cells], reading: Reading) -> Flags | None:
    """Takes out a column that says `train` or `test`, and gives the rows that say `test`."""
    for name in [heading for heading in columns if simplified(heading) in _SPLIT_HEADINGS]:
        parts = columns[name].texts
        if matching(parts, _SPLITS).all():
            test = columns.pop(name).spread(matching(parts, "(?i:test|testing)"))
            if test.any() and not test.all() and reading.like is None:
                reading.note(f"The source marks {counted(test.sum(), 'case')} as test.")
                return test
    return None
