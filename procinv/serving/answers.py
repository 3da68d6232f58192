"""From a request's cases to their predictions, through the code behind `predict`."""

from dataclasses import replace
from typing import Any

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.log import Floats
from procinv.core.wording import quoted
from procinv.preparation.rules import apply_rules
from procinv.reading.retyping import read_records
from procinv.runs.later_files import cautions, lacking_in
from procinv.runs.prediction import predict_table
from procinv.runs.trained import TrainedRun
from procinv.serving.decoding import Record
from procinv.serving.fields import keep_attributes
from procinv.serving.messages import Answer, Question, bad_field

_NULL: Any = None  # pandas takes it, though its stubs do not


def answer(run: TrainedRun, question: Question[Any], cases: list[Record]) -> Answer:
    if not cases:
        return Answer(predictions=[])
    # Each column costs time, so only those that the model reads are made.
    read = {item.name for item in run.predictor.encoder.varying}
    unknown = keep_attributes(cases, run.record.schema, read)
    try:
        examples = apply_rules(_examples(run, cases), run.record.preparation)
    except ProcinvError as error:
        raise bad_field("cases", str(error)) from None
    skip = () if question.suffix else ("suffix",)
    table = predict_table(run, examples, top=question.top, explain=question.explain, skip=skip)
    warnings = list(map(str, cautions(run, examples.log)))
    warnings += [f"The run knows no attribute {quoted(unknown)}."] * bool(unknown)
    if lacking := lacking_in(run, examples.log):
        warnings.append(f"The run relies on {lacking}, which the request lacks.")
    table = table.drop(columns=["last_activity", "last_time"], errors="ignore")
    names, rows = list(table), table.to_numpy(dtype=object, na_value=_NULL).tolist()
    predictions: list[Any] = [dict(zip(names, row, strict=True)) for row in rows]
    return Answer(predictions, warnings)


def _examples(run: TrainedRun, cases: list[Record]) -> Examples:
    kind, schema = run.record.data.kind, run.record.schema
    if kind == "log":
        return Examples.from_log(read_records(cases, schema))
    one_event = [
        case | {"events": [{"activity": kind, "timestamp": case.get("timestamp")}]}
        for case in cases
    ]
    log = read_records(one_event, schema)
    no_activities = log.activities.rename_categories({kind: ""})
    examples = Examples.from_log(replace(log, activities=no_activities))
    if kind == "text":
        return replace(examples, texts=np.array([case["text"] for case in cases], dtype=object))
    return replace(examples, windows=_windows(cases, run.predictor.encoder.content_rows))


def _windows(cases: list[Record], channels: int) -> Floats:
    steps = len(cases[0]["window"])
    for at, case in enumerate(cases):
        window = case["window"]
        if len(window) != steps or any(len(step) != channels for step in window):
            raise bad_field(
                f"cases[{at}].window",
                f"Give each step {channels} channels, and every window the same number of steps.",
            )
        if not np.abs(window).max() <= np.finfo(np.float32).max:
            raise bad_field(f"cases[{at}].window", "A reading is too large, or no number.")
    return np.array([case["window"] for case in cases], dtype=np.float32)
