"""Times and numbers that systems write in place of a value that they do not have."""

import numpy as np

from procinv.core.log import Flags, Floats, Times
from procinv.core.wording import counted, quoted
from procinv.reading.reading import Reading
from procinv.reading.values.cells import Cells, matching

_ZEROS = ["1753-01-01", "1899-12-30", "1900-01-01", "1901-01-01", "1904-01-01", "1970-01-01"]
_NEVERS = np.array([*_ZEROS, "2099-12-31", "2199-12-31"], "datetime64[us]")
"""Where the calendars of databases and spreadsheets begin, and what is entered for "no end"."""
_ZONES_APART = np.timedelta64(36, "h")
_RECORDED_HISTORY = np.array(["1700-01-01", "2999-01-01"], "datetime64[us]")
_FAR = np.timedelta64(10 * 365, "D")

NINES = r"-?9{3,}(?:[.,](?:9+|0+))?|-?9{1,3}(?:[.,]999)+(?:[.,](?:99|00))?"
_NO_QUANTITY = 999_999_999
_MANY_NUMBERS = 20
_FAR_OF_MANY, _FAR_OF_FEW = 5, 1_000
"""How many times the greatest other number a run of nines must be. A few tell little of a range."""


def placeholder_times(
    name: str,
    cells: Cells,
    times: Times,
    period: Times | None,
    reading: Reading,
    judge: bool = True,
) -> Flags:
    """Which of the `times` of a column's texts stand for none.

    `period` has real times, for a column with none. Unless `judge`, a day that may be real, as a
    birthday in 1970 is, counts only if it did in the run's file.
    """
    found = (times < _RECORDED_HISTORY[0]) | (times > _RECORDED_HISTORY[1])
    if np.isnat(times).all():
        return np.asarray(found)
    least, most = np.fmin.reduce(times) - _ZONES_APART, np.fmax.reduce(times) + _ZONES_APART
    suspects = {day: abs(times - day) < _ZONES_APART for day in _NEVERS if least < day < most}
    real = times[~np.logical_or.reduce([found, np.isnat(times), *suspects.values()])]
    if suspects and not len(real) and period is not None:
        real = period[~np.isnat(period)]
    for never, near in suspects.items():
        day = str(never)[:10]
        far = judge and len(real) and not real.min() - _FAR < never < real.max() + _FAR
        if near.any() and (far or day in reading.earlier.placeholders.get(name, ())):
            found |= near
            reading.guesses.placeholders.setdefault(name, []).append(day)
    return _blanked(name, cells, found, reading)


def placeholder_numbers(name: str, cells: Cells, numbers: Floats, reading: Reading) -> Flags:
    """Which of the `numbers` of a column's texts are runs of nines far outside the others."""
    if not (nines := matching(cells.texts, NINES)).any():
        return nines
    if reading.like:  # a later file may be too small to show a range
        known = np.isin(numbers, list(map(float, reading.earlier.placeholders.get(name, ()))))
        return _blanked(name, cells, known | nines & (abs(numbers) >= _NO_QUANTITY), reading)
    others = abs(numbers[~nines & ~np.isnan(numbers)])
    factor = _FAR_OF_MANY if len(others) >= _MANY_NUMBERS else _FAR_OF_FEW
    found = nines & (abs(numbers) > factor * (max(others.max(), 1) if len(others) else np.inf))
    if found.any():
        reading.guesses.placeholders[name] = list(map(repr, numbers[found].tolist()))
    return _blanked(name, cells, found, reading)


def _blanked(name: str, cells: Cells, found: Flags, reading: Reading) -> Flags:
    if "placeholders" not in reading.earlier.repairs:
        return np.zeros_like(found)
    if found.any():
        reading.warn(
            f"'{name}' has {counted(cells.spread(found).sum(), 'placeholder')} far outside "
            f"its other values, read as missing: {quoted(cells.texts.filter(found), 3)}."
        )
    return found
