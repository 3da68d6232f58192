"""A simulated claims process whose truth is known, for the tests of forecasts from now."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01", tz="UTC")


def claims(cases=900, days=180, seed=0):
    """A claim is checked after some 3 days, or 12 if it is complex, and settled on the next Friday
    at noon, by a coin toss. Four in five complex ones are escalated first, else one in five."""
    random = np.random.default_rng(seed)
    starts, hard = np.sort(random.random(cases)) * days, random.random(cases) < 0.4
    checked = starts + random.gamma(3, np.where(hard, 4, 1))
    escalated = random.random(cases) < np.where(hard, 0.8, 0.2)
    steps = {
        "File": starts,
        "Escalate": np.where(escalated, checked - 0.01, np.nan),
        "Check": checked,
        "Pay": np.ceil((checked - 4.5) / 7) * 7 + 4.5,
    }
    table = pd.DataFrame(steps).assign(
        case=[f"c{number}" for number in range(cases)],
        kind=np.where(hard, "complex", "simple"),
        team=random.choice(["north", "south", None], cases),
    )
    events = table.melt(["case", "kind", "team"], var_name="activity", value_name="day").dropna(
        subset="day"
    )
    refused = (events.activity == "Pay") & (random.random(len(events)) < 0.5)
    return (
        events.assign(
            activity=events.activity.mask(refused, "Refuse"),
            time=(START + pd.to_timedelta(events.day, "D")).dt.floor("s"),
        )
        .sort_values("time", ignore_index=True)
        .drop(columns="day")
    )
