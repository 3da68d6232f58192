"""Each object of one type becomes a case, with the events that refer to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.wording import counted, legible, quoted
from procinv.reading.files import limits
from procinv.reading.formats.frames import cells_of
from procinv.reading.formats.ocel.importers import ObjectLog, Recorded
from procinv.reading.formats.ocel.object_types import chosen_type
from procinv.reading.reading import Reading
from procinv.reading.table.headings import numbered
from procinv.reading.table.parsed import RawLog, Table
from procinv.reading.values.cells import Cells, matching, text_of
from procinv.reading.values.dates import DateHints, parse_dates

_EVENT, _OBJECT, _TYPE = "ocel:eid", "ocel:oid", "ocel:type"
_ACTIVITY, _TIME = "ocel:activity", "ocel:timestamp"
_WITHOUT_ZONE = r"\d{4}-\d\d-\d\d([T ][\d:.,]+)?"
_ALWAYS = pd.Timestamp("0001-01-01", tz="UTC")


def flattened(log: ObjectLog, reading: Reading) -> RawLog:
    links = log.ocel.relations.drop_duplicates([_EVENT, _OBJECT])
    type_ = chosen_type(links.groupby(_TYPE)[_OBJECT].nunique().to_dict(), reading)
    events = _in_written_order(log, reading.source)
    links = links[links[_TYPE] == type_]
    links = links.assign(row=events.index.get_indexer(links[_EVENT])).query("row >= 0")
    links = links.sort_values("row", kind="stable")
    rows, objects = links["row"].to_numpy(np.int64), links[_OBJECT].to_numpy(object)
    total = (
        len(log.written) if log.written else len(events)
    )  # pm4py drops an event that has no object
    reading.notes.append(
        f"Each object of the type '{legible(type_)}' is a case (--object-type). Left out, as they "
        f"refer to none: {counted(total - len(set(rows)), 'event')} of {total:,}."
    )
    times = pd.to_datetime(events.pop(_TIME), utc=True).dt.as_unit("us")
    written = {text_of(name): time for name, time in log.written or ()}
    times = _in_users_zone(times, events.index.map(written), reading)
    columns = {
        "concept:name": cells_of(events.pop(_ACTIVITY)).take(rows),
        "time:timestamp": cells_of(times).take(rows),
    }
    history = _history(log, set(objects), reading)
    width = events.shape[1] + history["name"].nunique()
    limits.check_attribute_count(reading.source, width)
    limits.check_cell_count(reading.source, width * len(rows))
    own = ((str(name), cells_of(events[name]).take(rows)) for name in events)
    for name, cells in (*own, *_as_they_stood(history, objects, times.iloc[rows])):
        limits.check_field_lengths(reading.source, cells.texts)
        if len(cells.texts):
            columns[numbered(legible(name), columns)] = replace(cells, typed=True)
    table = Table(columns, len(rows), lambda row: f"event '{events.index[rows[row]]}'")
    dated = history["name"][history["time"] > times.min()]
    headings = frozenset(legible(f"case:{name}") for name in dated.unique())
    return RawLog(table, Cells.of_values(objects), event_ids=rows, dated=headings)


def _in_written_order(log: ObjectLog, source: str) -> pd.DataFrame:
    """By id. The file's order settles events of one time, and pm4py does not always keep it."""
    events: pd.DataFrame = log.ocel.events.set_index(_EVENT)
    ids = [text_of(name) for name, _ in log.written] if log.written else list(events.index)
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise ProcinvError(
            f"{source} has duplicate event ids: {quoted(repeated)}. Give each event its own."
        )
    events = events[~events.index.duplicated()]
    order = events.index.get_indexer(pd.Index(ids))
    return events.iloc[order[order >= 0]].copy()


def _in_users_zone(times: "pd.Series[Any]", written: Any, reading: Reading) -> "pd.Series[Any]":
    """pm4py and pandas take a time without an offset for UTC, but that is for --timezone to say."""
    texts = Cells.of_values(written)
    local = texts.blanked(~matching(texts.texts, _WITHOUT_ZONE))
    if not (len(local.texts) and (zone := reading.chosen("timezone"))):
        return times
    moments = local.spread(parse_dates(local.texts, DateHints(zone)).values, "NaT")
    return times.where(np.isnat(moments), pd.Series(moments, times.index).dt.tz_localize("UTC"))


def _history(log: ObjectLog, objects: set[str], reading: Reading) -> pd.DataFrame:
    """A row for each value that an attribute of these objects has had, oldest first."""
    records = _pm4py_history(log.ocel) if log.history is None else log.history
    texts = [tuple(map(text_of, it)) for it in records if text_of(it.object_id) in objects]
    history = pd.DataFrame(texts, columns=Recorded._fields, dtype=object)
    always = history["time"].isna() | history["time"].isin(["", "0"])
    times = pd.to_datetime(history["time"].mask(always), utc=True, format="mixed", errors="coerce")
    if len(unclear := history[times.isna() & ~always]):
        first = unclear.iloc[0]
        raise ProcinvError(
            f"{reading.source}: the attribute '{first['name']}' of the object "
            f"'{first['object_id']}' was recorded at '{first['time']}', which is no time. Write "
            "it in ISO 8601."
        )
    times = _in_users_zone(times.dt.as_unit("us"), history["time"], reading)
    history["time"] = times.fillna(_ALWAYS)
    return history.sort_values("time", kind="stable")


def _pm4py_history(ocel: Any) -> Iterator[Recorded]:
    for item in ocel.objects.to_dict("records"):
        for name, value in item.items():
            if name not in (_OBJECT, _TYPE) and text_of(value) is not None:
                yield Recorded(item[_OBJECT], name, None, value)
    for change in ocel.object_changes.to_dict("records"):
        name = change["ocel:field"]
        yield Recorded(change[_OBJECT], name, change[_TIME], change.get(name))


def _as_they_stood(
    history: pd.DataFrame, objects: Any, times: "pd.Series[Any]"
) -> Iterator[tuple[str, Cells]]:
    """Each attribute with its latest value at the time of each event."""
    moments = pd.DataFrame({"object_id": pd.Series(objects, dtype=object), "time": times.array})
    moments = moments.dropna().sort_values("time")
    for name, values in history.groupby("name", sort=False):
        latest = pd.merge_asof(moments, values, on="time", by="object_id")["value"]
        yield f"case:{name}", Cells.of_values(latest).placed(moments.index.to_numpy(), len(objects))
