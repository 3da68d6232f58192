"""A first look at a log, as plain values."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog
from procinv.core.times import iso_period, iso_times

_TOP_VARIANTS = 5
_EXAMPLES = 3


def overview(log: EventLog, *, cases: bool = False) -> dict[str, Any]:
    """Size, period, activities, variants, attributes and guesses; with `cases`, every trace."""
    counts = pd.Series(log.activities.remove_unused_categories()).value_counts()
    codes, names = log.activities.codes, log.activities.categories
    variants = Counter(codes[start:end].tobytes() for start, end in pairwise(log.offsets.tolist()))
    first, last = iso_period(log.times)
    return {
        "source": log.source,
        "cases": log.case_count,
        "events": log.event_count,
        "first_time": first,
        "last_time": last,
        "case_length": {
            "min": int(log.lengths.min()),
            "median": float(np.median(log.lengths)),
            "max": int(log.lengths.max()),
        },
        "activities": sorted(counts.index),
        "activity_counts": counts.to_dict(),
        "variants": len(variants),
        "top_variants": [
            {"activities": list(names[np.frombuffer(variant, codes.dtype)]), "cases": count}
            for variant, count in variants.most_common(_TOP_VARIANTS)
        ],
        "attributes": [_described(log, item) for item in log.attributes],
        "notes": list(log.notes),
        "warnings": list(log.warnings),
    } | ({"traces": _traces(log)} if cases else {})


def examples_overview(examples: Examples, *, cases: bool = False) -> dict[str, Any]:
    """The `overview` of a log; for texts and sensor windows, with labels in place of activities."""
    found = {"kind": examples.kind, **overview(examples.log, cases=cases)}
    if examples.kind == "log":
        return found
    labels = pd.Series(examples.labels)
    found |= {"activities": [], "activity_counts": {}, "variants": 0, "top_variants": []}
    found["label_counts"] = labels.value_counts().to_dict()
    for case, label in enumerate(_plain(labels) if cases else ()):
        trace = found["traces"][case]
        trace |= {"activities": [], "label": label}
        if examples.texts is not None:
            trace["text"] = examples.texts[case]
    return found


def _described(log: EventLog, item: Attribute) -> dict[str, Any]:
    column = log.values(item)
    counts = column.value_counts()
    counts = counts[counts > 0]
    ordered = item.kind in ("number", "date") and len(counts) > 0
    first = log.known_from.get(item.name)
    return {
        "name": item.name,
        "level": item.level,
        "kind": item.kind,
        "distinct": len(counts),
        "missing": int(column.isna().sum()),
        "recorded_late": 0 if first is None else int(((first > 0) & column.notna()).sum()),
        "commonest": _plain(counts.index[:_EXAMPLES].to_series()),
        "range": _plain(pd.Series([column.min(), column.max()])) if ordered else None,
    }


def _traces(log: EventLog) -> list[dict[str, Any]]:
    activities = list(log.activities)
    moments = [None] * log.event_count if log.times is None else iso_times(log.times)
    values = {str(name): _plain(column) for name, column in log.case_values.items()}
    return [
        {
            "id": log.case_ids[case],
            "activities": activities[start:end],
            "timestamps": moments[start:end],
            "attributes": {
                name: column[case] for name, column in values.items() if column[case] is not None
            },
        }
        for case, (start, end) in enumerate(pairwise(log.offsets.tolist()))
    ]


def _plain(column: "pd.Series[Any]") -> list[Any]:
    """As JSON holds them: None where missing, and dates as texts."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return iso_times(column.to_numpy("datetime64[us]"))
    return [None if pd.isna(value) else value for value in column.tolist()]
