"""What other parts of procinv ask about leakage, with no audit or training."""

from typing import Any

import numpy as np
import pandas as pd

from procinv.auditing.leakage.cases import CaseTable
from procinv.auditing.leakage.dependence import dependence, neighbours, shuffled
from procinv.auditing.leakage.derived import DerivedCheck, Suspect
from procinv.auditing.leakage.earlier import TwoExports
from procinv.auditing.leakage.evidence import LeakEvidence, Pattern
from procinv.auditing.leakage.running import RunningCases
from procinv.auditing.leakage.thresholds import SETTLES, USUALLY
from procinv.core.examples import Examples
from procinv.core.log import Attribute, EventLog
from procinv.learning.targets.questions import Questions


def computed_from(log: EventLog, label: "pd.Series[Any]") -> list[str]:
    """The attributes whose value at the first event settles `label`, or follows from it.

    `label` has a value for each case, or none where the last one is not known yet.
    """
    table, first = CaseTable(Examples.from_log(log)), at_first_event(log)
    shown, is_number = np.zeros(log.case_count, dtype=np.int64), label.dtype.kind == "f"
    source = table.field(Attribute("", "case", "number" if is_number else "category"), label, shown)
    fields = [table.field(item, first[item.name], shown) for item in log.attributes]
    formulas = DerivedCheck(table, [source, *fields]).formulas(
        Suspect(source, Pattern("", True)), {}
    )
    found, rows = {field.name for _, field, *_ in formulas}, shuffled(np.flatnonzero(label.notna()))
    for field in fields:
        for one, other in ((field, source), (source, field)):
            column = one.codes if one.numbers is None else np.nan_to_num(one.ranks)
            pairs = [neighbours(rows, within=other.codes), neighbours(rows, other.ranks)]
            if max(dependence(column, both, neighbours(rows)) for both in pairs) >= USUALLY:
                found.add(field.name)
    return [field.name for field in fields if field.name in found]


def never_wrong(examples: Examples, questions: Questions) -> dict[str, LeakEvidence]:
    """An open question on each undated field that settles a yes or no from a case's first event."""
    table, log = CaseTable(examples), examples.log
    first = log.positions[questions.events] == 0
    cases, answers = log.case_of_event[questions.events[first]], np.zeros(log.case_count, int)
    answers[cases] = questions.answer[first]
    rows, running, found = shuffled(cases[~table.open[cases]]), RunningCases(table), {}
    known = neighbours(rows), neighbours(rows, table.starts)
    for field in (field for field in table.fields.values() if not field.is_dated):
        by_value = neighbours(rows, within=field.bins), neighbours(rows, field.ranks)
        score = max(dependence(answers, pairs, *known) for pairs in by_value)
        if score >= SETTLES[0] and (log.schema.cut or not running.hold_as_usual(field.codes)):
            seen = f"settles from the first event whether {questions.answers[0].clause}"
            found[field.name] = LeakEvidence.of(Pattern(seen, strong=False))
    return found


def unchanged_since(examples: Examples, earlier: EventLog) -> tuple[str, ...]:
    """The attributes that kept their value in enough cases that went on after `earlier`."""
    exports, question = TwoExports(CaseTable(examples), earlier), Pattern("", strong=False)
    return tuple(
        item.name for item in examples.log.attributes if exports.clears(item.name, question)
    )


def at_first_event(log: EventLog) -> pd.DataFrame:
    """A row for each case: its attributes as its first event shows them."""
    first = log.take(np.arange(log.case_count), np.ones(log.case_count, dtype=np.int64))
    columns = {attribute.name: first.visible(attribute) for attribute in log.attributes}
    return pd.DataFrame(columns, index=pd.RangeIndex(log.case_count))
