"""What other parts of procinv ask about leakage, with no audit or training."""

from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.dependence import dependence, neighbours, shuffled
from procinv.auditing.leakage.derived import DerivedCheck, Leak
from procinv.auditing.leakage.evidence import Pattern
from procinv.auditing.leakage.thresholds import USUALLY
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog


def computed_from(log: EventLog, label: "pd.Series[Any]") -> list[str]:
    """The attributes whose value at the first event settles `label`, or follows from it.

    `label` has a value for each case, or none where the last one is not known yet.
    """
    table, first = CaseTable(Examples.from_log(log)), at_first_event(log)
    shown, is_number = np.zeros(log.case_count, dtype=np.int64), label.dtype.kind == "f"
    source = table.field(Attribute("", "case", "number" if is_number else "category"), label, shown)
    fields = [table.field(item, first[item.name], shown) for item in log.attributes]
    formulas = DerivedCheck(table, [source, *fields]).formulas(Leak(source, Pattern("", True)), {})
    found, rows = {field.name for _, field, *_ in formulas}, shuffled(np.flatnonzero(label.notna()))
    for field in fields:
        for one, other in ((field, source), (source, field)):
            column = one.codes if one.numbers is None else np.nan_to_num(one.ranks)
            pairs = [neighbours(rows, within=other.codes), neighbours(rows, other.ranks)]
            if max(dependence(column, both, neighbours(rows)) for both in pairs) >= USUALLY:
                found.add(field.name)
    return [field.name for field in fields if field.name in found]


def at_first_event(log: EventLog) -> pd.DataFrame:
    """A row for each case: its attributes as its first event shows them."""
    first = log.take(np.arange(log.case_count), np.ones(log.case_count, dtype=np.int64))
    columns = {attribute.name: first.visible(attribute) for attribute in log.attributes}
    return pd.DataFrame(columns, index=pd.RangeIndex(log.case_count))
