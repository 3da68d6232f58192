"""Times as every output writes them."""

import numpy as np

from procinv.log import Times


def iso_times(times: Times) -> list[str | None]:
    """ISO 8601 in UTC, with three or six digits of a fraction where there is one."""
    texts = np.datetime_as_string(times, "us").tolist()
    return [
        None if text == "NaT" else text.removesuffix(".000000").removesuffix("000") + "Z"
        for text in texts
    ]


def iso_period(times: Times | None) -> list[str | None]:
    """The first and the last time; None twice if there is none."""
    if times is None:
        return [None, None]
    return iso_times(np.array([np.fmin.reduce(times), np.fmax.reduce(times)]))
