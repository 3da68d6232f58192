"""Each row's case: rows without one, and events that belong to several."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from procinv.core.errors import ProcinvError
from procinv.core.log import Ints, spans
from procinv.core.wording import counted, quoted
from procinv.reading.reading import Reading
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import LIST, NULLS, TEXT, Cells, items_of, joined, matching

NO_IDS = NULLS.union(
    form.format(word)
    for word in ("null", "Null", "NULL", "None")
    for form in ("{}", "({})", "[{}]", "<{}>")
)
_LARGEST_GROUP = 0.2
"""Of all cases. A larger one would leave no way to split them."""
_SMALL_GROUP = 20


def ids_in(names: list[str], table: Table) -> Cells:
    return joined([table.columns[name].without(NO_IDS) for name in names], "+")


def identified(names: list[str], table: Table, reading: Reading) -> Table:
    """The rows that have a case id, if the others may be left out."""
    blank = ~ids_in(names, table).filled
    if blank.all() or (blank.any() and not reading.told("skip_blank_ids")):
        written = table.columns[names[0]].text(int(blank.argmax()))
        raise ProcinvError(
            f"{reading.source}, {table.first(blank)}: an event has a blank case id"
            f"{written and f' ({written})'} in {quoted(names)} ({counted(blank.sum(), 'row')} in "
            "all). Leave such rows out with --skip-blank-ids, or name another column with --case."
        )
    table.warn_left_out(blank, "row", "without a case id", reading)
    return table.filter(~blank)


def with_cases(raw: RawLog, names: list[str], reading: Reading) -> RawLog:
    """With ids from these columns, and a row for each case that a cell lists."""
    ids = ids_in(names, raw.events)
    # `{6F9619FF-…}` and `[17]` are plain ids, unless some cell has a comma or quotes.
    bracketed = len(names) == 1 and matching(ids.texts[:100], LIST).all()
    if bracketed and matching(ids.texts, r""".*[,'"].*|\[\]""").any():
        raw = _for_each_listed(raw, names[0], ids, reading)
    table = identified(names, raw.events, reading)
    ids = ids_in(names, table)
    codes, firsts = pd.factorize(ids.codes)
    ids = Cells(codes.astype(np.int32), ids.texts.take(firsts))
    return replace(raw, events=table, case_ids=ids)


def _for_each_listed(raw: RawLog, name: str, lists: Cells, reading: Reading) -> RawLog:
    items = [items_of(text) for text in lists.texts.to_pylist()]
    sizes = np.array([len(found) for found in items], np.int64)
    counts, firsts = lists.spread(sizes, 0), lists.spread(np.cumsum(sizes) - sizes, 0)
    rows = np.repeat(np.arange(len(lists)), counts)
    if not len(rows):
        raise ProcinvError(f"Every list in '{name}' is empty. Name another column with --case.")
    listed = pa.array([item for found in items for item in found], TEXT)
    table = raw.events.take(rows)
    table.columns[name] = Cells.of_texts(listed.take(spans(firsts, counts)))
    reading.note(f"'{name}' holds lists: an event belongs to each case that it lists.")
    if unlisted := int((counts == 0).sum()):
        reading.note(f"Left out {counted(unlisted, 'event')} with nothing in '{name}'.")
    return replace(raw, events=table, event_ids=rows)


def linked_cases(cases: np.ndarray, events: Ints, reading: Reading) -> Ints | None:
    """Per case, a number that those joined by shared events have in common; None if none are."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and seldom needed

    count = int(cases.max()) + 1
    size = count + int(events.max()) + 1
    links = coo_array((np.ones(len(cases)), (cases, count + events)), shape=(size, size))
    groups = csgraph.connected_components(links, directed=False)[1][:count].astype(np.int64)
    large = np.bincount(groups)[groups] > max(_LARGEST_GROUP * count, _SMALL_GROUP)
    if large.any():
        reading.warn(
            f"Shared events link {large.sum():,} of {counted(count, 'case')}, too many to keep on "
            "one side of a split. Scores on held-out cases may be a little too good."
        )
        groups[large] = size + np.flatnonzero(large)
    groups = pd.factorize(groups)[0].astype(np.int64)
    return groups if groups.max() + 1 < count else None
