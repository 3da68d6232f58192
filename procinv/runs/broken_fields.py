"""Attributes that a run reads, and that a later file has in a form that the run cannot use."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from procinv.core.log import Attribute, EventLog
from procinv.core.names import simplified
from procinv.core.notices import Notice, notice
from procinv.learning.features.coding import RAMPS
from procinv.learning.features.encoder import SEQUENCE, Input, hidden_until_known
from procinv.preparation.splitting import start_ranks
from procinv.runs.attribute_coverage import AttributeCoverage, first_values
from procinv.runs.trained import TrainedRun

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
    for item in (item for item in log.attributes if item.name in reads & inputs.keys()):
        if problem := next(_problems(log, item, inputs[item.name], run.coverage), None):
            found[item.name] = notice(problem[0], name=item.name, where=where, **problem[1])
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


def _problems(
    log: EventLog, attribute: Attribute, coded: Input, coverage: AttributeCoverage
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The kind of each notice and its figures, the gravest first."""
    name, values = attribute.name, first_values(log, attribute)
    if coverage.too_blank(name, len(values), log):
        yield "field-blank", {"blank": log.case_count - len(values)}
    if coded.category and attribute.kind == "category":
        known, present = set(coded.category.values), values.cat.remove_unused_categories()
        unknown = [text for text in present.cat.categories if text not in known]
        absent = {simplified(text): text for text in known.difference(present.cat.categories)}
        for text in (text for text in unknown if simplified(text) in absent):
            spellings = {"now": text, "was": absent[simplified(text)]}
            taken_for = "unknown ones" if coded.category.row_of(text) is None else "the same"
            yield "field-respelled", spellings | {"taken_for": taken_for}
        new = int(values.isin(unknown).sum())
        if name in coverage.closed_lists and known and new >= max(_FEWEST_CASES, len(values) / 2):
            was = coded.category.values[:3]
            yield "field-unknown", {"cases": new, "now": unknown[:3], "was": was}
    coding = coded.number if attribute.kind == "number" else None
    if coding and coding.knots and len(values) >= _FEWEST_CASES:
        ramps = [1, RAMPS / 2, RAMPS - 1]
        low, usual, high = np.sinh(np.interp(ramps, coding.places, coding.knots))
        median = float(values.median())
        if 0 < high < median / _OTHER_UNIT or 0 < median < low / _OTHER_UNIT:
            yield "field-other-unit", {"now": median, "was": float(usual)}
    share = coverage.commonest.get(name, 1)
    varied = share <= _VARIED and share ** len(values) < _BY_CHANCE
    if len(values) >= _FEWEST_ALIKE and varied and values.nunique() == 1:
        yield "field-constant", {"value": str(values.iloc[0])}
