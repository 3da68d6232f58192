"""Attributes that a run reads, and that a later file has in a form that the run cannot use."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from procinv.core.log import EventLog, Floats
from procinv.core.names import simplified
from procinv.core.notices import Notice, notice
from procinv.learning.features.coding import RAMPS, CategoryCoding, NumberCoding
from procinv.learning.features.encoder import SEQUENCE
from procinv.runs.attribute_coverage import first_values
from procinv.runs.trained import TrainedRun

_FEWEST_CASES, _FEWEST_ALIKE = 5, 30
_BY_CHANCE, _VARIED = 1e-4, 0.9
"""Rarer values than a tenth come in bursts, and may well be absent for a week."""
_OTHER_UNIT = 5
"""A median this many times beyond nearly all training values is more than drift."""


def broken_fields(run: TrainedRun, log: EventLog) -> dict[str, Notice]:
    """By attribute: that it is blank, spelled otherwise, constant, or in another unit."""
    reads = set(run.record.reads)
    inputs = {item.name: item for item in run.predictor.encoder.inputs if item.feature != SEQUENCE}
    found = {}
    for attribute in (item for item in log.attributes if item.name in reads & inputs.keys()):
        name, values = attribute.name, first_values(log, attribute)
        category, number = inputs[name].category, inputs[name].number
        problems = []
        if run.coverage.too_blank(name, len(values), log):
            problems.append(notice("field-blank", name=name, blank=log.case_count - len(values)))
        if category and attribute.kind == "category":
            problems += _of_category(name, values, category, name in run.coverage.closed_lists)
        if number and attribute.kind == "number":
            problems += _of_number(name, values.to_numpy(np.float64), number)
        share = run.coverage.commonest.get(name, 1)
        varied = share <= _VARIED and share ** len(values) < _BY_CHANCE
        if len(values) >= _FEWEST_ALIKE and varied and values.nunique() == 1:
            problems.append(notice("field-constant", name=name, value=str(values.iloc[0])))
        if problems:
            found[name] = problems[0]
    return found


def _of_category(
    name: str, values: pd.Series, coding: CategoryCoding, closed: bool
) -> Iterator[Notice]:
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
        yield notice("field-respelled", name=name, now=respelled[0], was=was)
    new = int(np.isin(codes, unknown).sum())
    if closed and known and new >= max(_FEWEST_CASES, len(codes) / 2):
        examples = [texts[code] for code in unknown[:3]]
        yield notice("field-unknown", name=name, cases=new, now=examples, was=coding.values[:3])


def _of_number(name: str, values: Floats, coding: NumberCoding) -> Iterator[Notice]:
    if len(values) < _FEWEST_CASES or not coding.knots:
        return
    low, usual, high = np.sinh(np.interp([1, RAMPS / 2, RAMPS - 1], coding.places, coding.knots))
    median = float(np.median(values))
    if 0 < high < median / _OTHER_UNIT or 0 < median < low / _OTHER_UNIT:
        yield notice("field-other-unit", name=name, now=median, was=float(usual))
