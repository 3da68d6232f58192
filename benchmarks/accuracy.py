"""procinv beside its peers, with the latest fifth of each log's cases held out.

PROCINV_DATA=FOLDER python benchmarks/accuracy.py
"""

import numpy as np

import harness
from peers import boosting
from procinv.core.options.training import TrainOptions
from procinv.learning.evaluation.baselines import Ngram
from procinv.preparation.prepared import Part
from procinv.runs.training import train_run

DEFAULT, BOOSTED = "procinv", "LightGBM"
METHODS = ("easp-audit", "erm", "inv-erm")
"""Each on the LSTM alone."""


def work(name: str, model: str, seed: int) -> harness.Result:
    prepared = harness.prepared_log(name)
    if model == "n-gram":
        training, held_out = (
            prepared.select(Part.TRAIN, Part.VALIDATION),
            prepared.select(Part.TEST),
        )
        ngram = Ngram.fit(training, tuple(training.labels.categories), training.labelled)
        return {"hits": harness.packed(ngram.predict(held_out.log) == held_out.labels.codes)}
    if model == BOOSTED:
        return {"hits": harness.packed(boosting.held_out_hits(prepared))}
    chosen = {} if model == DEFAULT else {"method": model, "learner": "lstm"}
    run = train_run(prepared, TrainOptions(seed=seed, **chosen))
    return {
        "hits": harness.packed(harness.held_out_hits(run, prepared)),
        "calibration": run.record.evaluation.calibration_error,
    }


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    flags = parser.parse_args()
    logs = {name: harness.prepared_log(name) for name in harness.LOGS}
    jobs = [(name, peer, 0) for name in logs for peer in ("n-gram", BOOSTED)]
    jobs += [
        (name, model, seed)
        for seed in range(flags.seeds)
        for model in (DEFAULT, *METHODS)
        for name in logs
    ]
    results = harness.run_jobs(work, jobs, flags)

    def runs_of(name: str, model: str) -> list[harness.Result]:
        return [result for job, result in results.items() if job[:2] == (name, model)]

    def table(ours: str, shown: tuple[str, ...], rivals: tuple[str, ...]) -> list[list[str]]:
        rows, leads = [], []
        for name, prepared in logs.items():
            hits = {model: harness.mean_hits(runs_of(name, model)) for model in shown}
            best = max((hits[rival] for rival in rivals), key=np.mean)
            points, margin = harness.lead(hits[ours], best, prepared)
            scores = (f"{100 * hits[model].mean():.1f}" for model in shown)
            rows.append([name, *scores, f"{points:+.1f} ± {margin:.1f}"])
            leads.append(points)
        return [*rows, ["Mean", *[""] * len(shown), f"**{np.mean(leads):+.2f}**"]]

    peers = ("n-gram", BOOSTED, DEFAULT)
    errors = [np.mean([run["calibration"] for run in runs_of(name, DEFAULT)]) for name in logs]
    cells = [*(f"{error:.3f}" for error in errors), ""]
    rows = [
        [*row, cell] for row, cell in zip(table(DEFAULT, peers, (BOOSTED,)), cells, strict=True)
    ]
    harness.publish("peers", ["Log", *peers, f"Lead over {BOOSTED}", "Calibration error"], rows)
    heading = ["Log", *METHODS, "Lead over the better of the two"]
    harness.publish("methods", heading, table(METHODS[0], METHODS, METHODS[1:]))


if __name__ == "__main__":
    main()
