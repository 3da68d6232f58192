"""What hindsight costs on running cases, for a model that reads it and for the default.

PROCINV_DATA=FOLDER python benchmarks/running_cases.py
"""

from dataclasses import replace

import numpy as np

import harness
from procinv.auditing.stored import audit_prepared
from procinv.core.options.training import TrainOptions
from procinv.core.point_in_time import log_as_of
from procinv.preparation.prepared import Part
from procinv.runs.training import train_run

LOGS = ("Sepsis", "Receipt", "BPIC 2020 prepaid", "BPIC 2020 payments", "BPIC 2020 international")
MODELS = ("erm", "default", "told")


def work(name: str, model: str) -> harness.Result:
    prepared, withheld = harness.whole_log(name), harness.hindsight_in(name)
    findings = audit_prepared(prepared).attributes
    found = {it.name: it.hindsight for it in findings if it.name in withheld and it.hindsight}
    held_out = prepared.select(Part.TEST)
    running = replace(held_out, log=log_as_of(held_out.log, written=found))
    if model == "told":
        prepared = harness.prepared_log(name)
    run = train_run(prepared, TrainOptions("erm") if model == "erm" else TrainOptions())
    scores = run.score(running, "log")
    bins = scores.calibration
    confidence = np.average([it.confidence for it in bins], weights=[it.examples for it in bins])
    return {
        "held out": run.record.evaluation.accuracy,
        "running": scores.accuracy,
        "confidence": float(confidence),
    }


def main() -> None:
    jobs = [(name, model) for name in LOGS if harness.prepared_log(name) for model in MODELS]
    results = harness.run_jobs(work, jobs, harness.parser(__doc__).parse_args())
    columns = {
        "erm, as exported": ("erm", "held out"),
        "erm, running": ("erm", "running"),
        "Its confidence": ("erm", "confidence"),
        "Default, running": ("default", "running"),
        "Its confidence ": ("default", "confidence"),
        "Told, running": ("told", "running"),
    }
    rows = [
        [name, *(f"{100 * results[name, model][key]:.1f}" for model, key in columns.values())]
        for name in LOGS
    ]
    harness.publish("running", ["Log", *map(str.strip, columns)], rows)


if __name__ == "__main__":
    main()
