"""Attributes that a run reads, and that a later file has in a form that the run cannot use."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Floats
from procinv.core.names import simplified
from procinv.core.notices import Notice, notice
from procinv.learning.features.coding import RAMPS, CategoryCoding, NumberCoding
from procinv.learning.features.encoder import SEQUENCE, hidden_until_known
from procinv.preparation.splitting import start_ranks
from procinv.runs.attribute_coverage import first_values
from procinv.runs.trained import TrainedRun

_Problem = tuple[str, dict[str, Any]]
"""The kind of a notice, and its figures."""
_FEWEST_CASES, _FEWEST_ALIKE = 5, 30
_BY_CHANCE, _VARIED = 1e-4, 0.9
"""Rarer values than a tenth come in bursts, and may well be absent for a week."""
_OTHER_UNIT = 5
"""A median this many times beyond nearly all training values is more than drift."""
_NEWEST = 30


def broken_fields(run: TrainedRun, log: EventLog, where: str = "here") -> dict[str, Notice]:
    """By attribute: that it is blank, spelled otherwise, constant, or in another unit."""
    reads, log = set(run.record.reads), hidden_until_known(log, run.record.known_after)
    inputs = {item.name: item for item in run.predictor.encoder.inputs if item.feature != SEQUENCE}
    found = {}
    for attribute in (item for item in log.attributes if item.name in reads & inputs.keys()):
        name, values = attribute.name, first_values(log, attribute)
        category, number = inputs[name].category, inputs[name].number
        problems: list[_Problem] = []
        if run.coverage.too_blank(name, len(values), log):
            problems.append(("field-blank", {"blank": log.case_count - len(values)}))
        if category and attribute.kind == "category":
            problems += _of_category(values, category, name in run.coverage.closed_lists)
        if number and attribute.kind == "number":
            problems += _of_number(values.to_numpy(np.float64), number)
        share = run.coverage.commonest.get(name, 1)
        varied = share <= _VARIED and share ** len(values) < _BY_CHANCE
        if len(values) >= _FEWEST_ALIKE and varied and values.nunique() == 1:
            problems.append(("field-constant", {"value": str(values.iloc[0])}))
        if problems:
            kind, figures = problems[0]
            found[name] = notice(kind, name=name, where=where, **figures)
    return found


def lately_broken(run: TrainedRun, log: EventLog) -> dict[str, Notice]:
    """In a whole export, the old cases hide a field that broke last week."""
    found = _among_newest(run, log)
    return {name: found[name] for name in run.coverage.steady if name in found}


def with_steady_fields(run: TrainedRun, log: EventLog) -> TrainedRun:
    """`log` has all the cases of the run's own data."""
    unsteady = _among_newest(run, log)
    steady = tuple(name for name in run.record.reads if name not in unsteady)
    return replace(run, coverage=replace(run.coverage, steady=steady))


def _among_newest(run: TrainedRun, log: EventLog) -> dict[str, Notice]:
    if log.start_times is None or log.case_count <= _NEWEST:
        return {}
    newest = log.take(np.argsort(start_ranks(log), kind="stable")[-_NEWEST:])
    found = broken_fields(run, newest, f"among the {_NEWEST} newest")
    # Cases that come in one batch may well be alike.
    return {name: warning for name, warning in found.items() if warning.kind != "field-constant"}


def _of_category(values: pd.Series, coding: CategoryCoding, closed: bool) -> Iterator[_Problem]:
    codes, known = values.cat.codes.to_numpy(), set(coding.values)
    texts = values.cat.categories.tolist()
    unknown = [code for code in np.unique(codes) if texts[code] not in known]
    if not unknown:
        return
    present = {texts[code] for code in np.unique(codes)}
    absent = {simplified(text): text for text in known - present}
    respelled = [texts[code] for code in unknown if simplified(texts[code]) in absent]
    if respelled:
        was = absent[simplified(respelled[0])]
        yield "field-respelled", {"now": respelled[0], "was": was}
    new = int(np.isin(codes, unknown).sum())
    if closed and known and new >= max(_FEWEST_CASES, len(codes) / 2):
        examples = [texts[code] for code in unknown[:3]]
        yield "field-unknown", {"cases": new, "now": examples, "was": coding.values[:3]}


def _of_number(values: Floats, coding: NumberCoding) -> Iterator[_Problem]:
    if len(values) < _FEWEST_CASES or not coding.knots:
        return
    low, usual, high = np.sinh(np.interp([1, RAMPS / 2, RAMPS - 1], coding.places, coding.knots))
    median = float(np.median(values))
    if 0 < high < median / _OTHER_UNIT or 0 < median < low / _OTHER_UNIT:
        yield "field-other-unit", {"now": median, "was": float(usual)}
