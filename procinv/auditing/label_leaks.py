"""The attributes that give away a forecast whose truth is itself a column."""

from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from procinv.auditing.leakage.screens import at_first_event, computed_from
from procinv.auditing.leakage.thresholds import CHANCE
from procinv.learning.targets.base import Target
from procinv.preparation.prepared import Prepared

_FOUND: WeakKeyDictionary[Prepared, dict[str, dict[str, str]]] = WeakKeyDictionary()
"""Each audit and each fit of a training asks for them."""


def label_leaks(prepared: Prepared, target: Target) -> dict[str, str]:
    """Each with the reason. Values that the file dates are no leak, since they were known then."""
    found, key = _FOUND.setdefault(prepared, {}), repr((target.name, vars(target)))
    if key not in found:
        found[key] = _label_leaks(prepared, target)
    return found[key]


def _label_leaks(prepared: Prepared, target: Target) -> dict[str, str]:
    if (label := target.last_values(prepared.examples)) is None:
        return {}
    log, (last, answers) = prepared.examples.log, label
    computed = {*computed_from(log, last), *computed_from(log, answers)}
    first, leaks = at_first_event(log), {}
    for attribute in log.attributes:
        name = attribute.name
        follows = name in computed or _set_only_if(first[name], answers)
        follows &= not attribute.dated and name not in prepared.options.known_in_time
        if name == last.name and (follows or log.per_case(attribute)):
            leaks[name] = f"It holds the last value, by which {target.title} is defined."
        elif follows:
            leaks[name] = (
                f"From a case's first event, it gives away the last value of '{last.name}', so "
                "one seems to be computed from the other."
            )
    return leaks


def _set_only_if(values: "pd.Series[Any]", answers: "pd.Series[float]") -> bool:
    """Whether every case with another value than the commonest has a yes, as with a fine that only
    some of the late cases incur."""
    codes = pd.Series(pd.factorize(values)[0])
    among = answers[codes != codes.mode()[0]].dropna()
    return bool(among.all() and answers.mean() ** len(among) < CHANCE)
