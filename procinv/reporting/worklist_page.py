"""The data of the worklist's page: every case, of which a script shows some at a time."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, spans
from procinv.core.wording import printable
from procinv.operating.worklist.listing import Listing
from procinv.operating.worklist.ranking import SORT_COLUMNS
from procinv.reading.values.cells import text_of
from procinv.reporting.worklist_columns import Column, local_texts

_TONES = ("good", "bad", "")
"""Of `Listing.groups`."""
_MOST_EVENTS, _MOST_ATTRIBUTES = 100, 50
"""Of each case. They bound the page's size."""


def page_values(listing: Listing, columns: list[Column], *, scripted: bool) -> dict[str, Any]:
    table, groups = listing.cases, []
    group_of_case = np.zeros(len(table), int)
    for index, (title, rows) in enumerate(listing.groups.items()):
        groups.append((_TONES[index], title, rows.index.tolist()))
        group_of_case[rows.index] = index
    script = (files("procinv.reporting") / "templates/worklist.js").read_text(encoding="utf-8")
    no_skill = [text for text in listing.warnings if "forecast" in getattr(text, "figures", ())]
    ranked = [vars(each) | {"ranks": _ranks(table[each.key], each.kind)} for each in columns]
    doubts = [printable(doubt) for doubt in listing.doubts]
    return {
        "no_skill": no_skill,
        "warnings": [text for text in listing.warnings if text not in no_skill],
        "columns": [column for column in columns if column.kind != "detail"],
        "sorted_by": SORT_COLUMNS.get(listing.sort, listing.sort),
        "groups": groups,
        "script": script if scripted else "",
        "digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": {"columns": ranked, "groups": group_of_case.tolist(), "doubts": doubts},
        "histories": scripted and len(table) and _histories(listing.log, listing.level.zone),
    }


def _ranks(values: "pd.Series[Any]", kind: str) -> list[int] | None:
    """From 1, the most urgent; 0 for no value. The page sorts text itself."""
    if kind not in ("chance", "date", "days"):
        return None
    return list(values.rank(method="min", ascending=kind == "date").fillna(0).astype(int))


def _histories(log: EventLog, zone: str) -> dict[str, Any]:
    """Each text stands once, and times are minutes on the user's clock."""
    assert log.times is not None
    shown = log.lengths.clip(max=_MOST_EVENTS)
    events = spans(log.offsets[1:] - shown, shown)
    local = pd.DatetimeIndex(log.times[events], tz="UTC").tz_convert(zone).tz_localize(None)
    minutes = local.to_numpy("datetime64[m]")
    return {
        "offsets": [0, *shown.cumsum().tolist()],
        "earlier": (log.lengths - shown).tolist(),
        "minutes": np.ma.array(minutes.astype(np.int64), mask=np.isnat(minutes)).tolist(),
        "activities": _coded(pd.Series(log.activities[events]), zone),
        "attributes": [
            {"name": printable(item.name), **_coded(log.latest(item.name), zone)}
            for item in log.attributes[:_MOST_ATTRIBUTES]
        ],
    }


def _coded(values: "pd.Series[Any]", zone: str) -> dict[str, Any]:
    codes, distinct = pd.factorize(values.round(6) if values.dtype.kind == "f" else values)
    dated = isinstance(values.dtype, pd.DatetimeTZDtype)
    texts = local_texts(pd.Series(distinct), zone) if dated else map(text_of, distinct)
    return {"codes": codes.tolist(), "texts": [printable(text or "") for text in texts]}
