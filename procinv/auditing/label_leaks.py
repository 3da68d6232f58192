"""The attributes that give away a forecast whose truth is itself a column."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.dependence import dependence, neighbours, shuffled
from procinv.auditing.leakage.derived import DerivedCheck, Suspect
from procinv.auditing.leakage.evidence import Pattern
from procinv.auditing.leakage.thresholds import CHANCE, USUALLY
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog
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


def computed_from(log: EventLog, label: "pd.Series[Any]") -> list[str]:
    """The attributes whose value at the first event settles `label`, or follows from it.

    `label` has a value for each case, or none where the last one is not known yet.
    """
    table, first = CaseTable(Examples.from_log(log)), at_first_event(log)
    shown, is_number = np.zeros(log.case_count, dtype=np.int64), label.dtype.kind == "f"
    source = table.field(Attribute("", "case", "number" if is_number else "category"), label, shown)
    fields = [table.field(item, first[item.name], shown) for item in log.attributes]
    check = DerivedCheck(table, [source, *fields])
    formulas = check.formulas(Suspect(source, Pattern("", strong=True)), {})
    found, rows = {field.name for _, field, *_ in formulas}, shuffled(np.flatnonzero(label.notna()))
    for field in fields:
        for one, other in ((field, source), (source, field)):
            column = np.nan_to_num(one.ranks) if one.has_order else one.codes
            pairs = [neighbours(rows, within=other.codes), neighbours(rows, other.ranks)]
            if max(dependence(column, both, neighbours(rows)) for both in pairs) >= USUALLY:
                found.add(field.name)
    return [field.name for field in fields if field.name in found]


def at_first_event(log: EventLog) -> pd.DataFrame:
    """A row for each case: its attributes as its first event shows them."""
    first = log.take(np.arange(log.case_count), np.ones(log.case_count, dtype=np.int64))
    columns = {attribute.name: first.visible(attribute) for attribute in log.attributes}
    return pd.DataFrame(columns, index=pd.RangeIndex(log.case_count))


def _set_only_if(values: "pd.Series[Any]", answers: "pd.Series[float]") -> bool:
    """Whether every case with another value than the commonest has a yes, as with a fine that only
    some of the late cases incur."""
    codes = pd.Series(pd.factorize(values)[0])
    among = answers[codes != codes.mode()[0]].dropna()
    return bool(among.all() and answers.mean() ** len(among) < CHANCE)
