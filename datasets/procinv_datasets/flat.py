"""Any event log as one table, with a row for each event."""

import pandas as pd

from procinv.core.log import EventLog


def event_rows(log: EventLog) -> pd.DataFrame:
    """Columns are named as pm4py names them. A value recorded late is empty until then."""
    columns: dict[str, object] = {
        "case:concept:name": log.case_ids[log.case_of_event],
        "concept:name": log.activities,
    }
    if log.times is not None:
        columns["time:timestamp"] = pd.to_datetime(log.times, utc=True)
    for attribute in log.attributes:
        from_the_start = attribute.level == "case" and attribute.name not in log.known_from
        columns["case:" * from_the_start + attribute.name] = log.visible(attribute)
    return pd.DataFrame(columns)
