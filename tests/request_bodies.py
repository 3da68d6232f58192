"""A log's cases as the JSON that the server takes."""

import pandas as pd


def request_cases(log):
    """Every case, with each value on the event that first shows it."""
    shown = {
        item.name: log.visible(item).astype(object).tolist()
        for item in log.attributes
        if item.level == "event" or item.name in log.known_from
    }
    events = [
        {
            "activity": activity,
            "timestamp": None
            if log.times is None
            else _plain(pd.Timestamp(log.times[at], tz="UTC")),
            "attributes": {name: _plain(values[at]) for name, values in shown.items()},
        }
        for at, activity in enumerate(log.activities)
    ]
    early = {name: column.tolist() for name, column in log.case_values.items() if name not in shown}
    return [
        {
            "id": id,
            "attributes": {name: _plain(values[at]) for name, values in early.items()},
            "events": events[log.offsets[at] : log.offsets[at + 1]],
        }
        for at, id in enumerate(log.case_ids)
    ]


def _plain(value):
    if pd.isna(value):
        return None
    return value.isoformat() if isinstance(value, pd.Timestamp) else value
