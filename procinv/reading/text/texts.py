"""A table with a text, a label and attributes in each row."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.names import simplified
from procinv.core.wording import counted, quoted
from procinv.reading.eventlog.clock import dated, parse_times
from procinv.reading.reading import Reading
from procinv.reading.samples import class_labels, examples_of, labelled_rows, numbered_ids
from procinv.reading.table.parsed import Table
from procinv.reading.table.roles import guessed, named, not_found, record
from procinv.reading.values.cells import Cells
from procinv.reading.values.dates import resemble_dates

_ID_HEADINGS = {"id", "idx", "index", "caseid"}
MANY_REPEATS = 0.05


def read_texts(table: Table, reading: Reading) -> Examples:
    if not table.length:
        raise ProcinvError(f"{reading.source} has no rows, only a heading. Check the export.")
    roles = _roles(table, reading)
    labels = class_labels(table.joined(roles["label"]))
    kept = labelled_rows(labels, "text", table, reading)
    table, labels = table.filter(kept), labels.take(kept)
    texts = table.joined(roles["text"], " ")
    _check_texts(texts, roles["text"], table, reading)
    ids = numbered_ids(np.flatnonzero(kept) + 1)
    if roles["case"]:
        ids = table.joined(roles["case"])
        if ids.distinct < table.length:
            raise ProcinvError(
                f"{quoted(roles['case'])} in {reading.source} has blank or duplicate ids, and each "
                "text needs its own. To keep texts with one value together, use --group."
            )
    times = dated(parse_times(roles["timestamp"], table, reading))
    used = {name for names in roles.values() for name in names}
    others = {name: cells for name, cells in table.columns.items() if name not in used}
    examples = examples_of(ids, labels, others, times, reading)
    return replace(examples, texts=texts.spread(texts.texts.to_numpy(zero_copy_only=False), ""))


def _roles(table: Table, reading: Reading) -> dict[str, list[str]]:
    columns = table.columns
    roles = {role: named(role, columns, reading) for role in ("text", "label", "case", "timestamp")}
    taken = {name for names in roles.values() for name in names} | set(reading.known)
    free = {name: cells for name, cells in columns.items() if name not in taken}
    dates = {name: cells for name, cells in free.items() if resemble_dates(cells.texts)}
    for role, among in (("text", free), ("label", free), ("timestamp", dates)):
        roles[role] = roles[role] or guessed(role, among, reading)
    prose = [name for name, cells in free.items() if _is_prose(cells) and name not in dates]
    if not roles["text"] and len(prose) == 1 and (roles["label"] or reading.like):
        roles["text"] = prose
    if not reading.given("case"):
        ids = roles["case"] or [name for name in free if simplified(name) in _ID_HEADINGS]
        roles["case"] = [name for name in ids if columns[name].distinct == table.length][:1]
    needed = ("text",) if reading.like else ("text", "label")
    if missing := [role for role in needed if not roles[role]]:
        raise not_found(missing, columns, reading)
    if set(roles["text"]) & set(roles["label"]):
        raise ProcinvError(f"{quoted(roles['label'])} cannot be both the --text and the --label.")
    for role, names in roles.items():
        record(role, names, reading)
    return roles


def _is_prose(cells: Cells) -> bool:
    return (pc.mean(pc.count_substring(cells.texts[:1000], " ")).as_py() or 0) >= 2


def _check_texts(texts: Cells, names: list[str], table: Table, reading: Reading) -> None:
    if (empty := ~texts.filled).all():
        raise ProcinvError(f"Every text in {quoted(names)} is empty. Name another --text.")
    if empty.any():
        reading.warn(
            f"Kept {counted(empty.sum(), 'empty text')}, the first in {table.first(empty)}: only "
            "the attributes speak for such a row."
        )
    repeats = texts.filled.sum() - texts.distinct
    if reading.like is None and repeats > MANY_REPEATS * len(texts):
        reading.warn(
            f"Kept {counted(repeats, 'repeat')} of an earlier text. A text on both sides of the "
            "split flatters the scores: remove the repeats, or keep them together with --group."
        )
