"""Times as every output writes them."""

import re

import numpy as np
import pandas as pd

from procinv.core.log import Times

DAY = np.timedelta64(1, "D")


def iso_time(time: np.datetime64) -> str:
    return str(iso_times(np.array([time]))[0])


def iso_times(times: Times) -> list[str | None]:
    """ISO 8601 in UTC, with three or six digits of a fraction where there is one."""
    texts = np.datetime_as_string(times, "us").tolist()
    return [
        None if text == "NaT" else text.removesuffix(".000000").removesuffix("000") + "Z"
        for text in texts
    ]


def local_day(time: np.datetime64, zone: str | None) -> str:
    """The date in the user's zone, as 2024-05-22."""
    return str(pd.DatetimeIndex([time], tz="UTC").tz_convert(zone)[0]).partition(" ")[0]


def time_of(text: str) -> np.datetime64:
    """The time that `iso_times` wrote. Any other text raises ValueError."""
    if not re.fullmatch(r"-?\d{3,6}-\d\d-\d\dT[\d:.]{8,15}Z", text):
        raise ValueError(f"'{text}' is no time")
    return np.datetime64(text[:-1], "us")


def iso_period(times: Times | None) -> list[str | None]:
    """The first and the last time; None twice if there is none."""
    if times is None:
        return [None, None]
    return iso_times(np.array([np.fmin.reduce(times), np.fmax.reduce(times)]))
