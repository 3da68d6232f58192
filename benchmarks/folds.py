"""The next activity and the suffix on the published folds, beside the best published figures.

PROCINV_DATA=FOLDER python benchmarks/folds.py
"""

from dataclasses import replace

import numpy as np
from rapidfuzz.distance import DamerauLevenshtein

import harness
from peers.ngram_suffix import END, NgramSuffix
from procinv.core.log import EventLog
from procinv.core.options.training import TrainOptions
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.prediction import predict_table
from procinv.runs.training import train_run
from published_folds import FOLDS, LEFT_OUT, parts_of

PUBLISHED = {
    "Helpdesk": (85.20, 0.911),
    "Sepsis": (65.59, 0.429),
    "Receipt": (87.66, 0.847),
    "BPIC 2012": (87.08, 0.406),
    "BPIC 2013 closed problems": (67.53, 0.693),
    "BPIC 2013 incidents": (77.72, 0.623),
}
"""The best accuracy, and the best similarity of suffixes."""


def fold_of(name: str, fold: int) -> Prepared:
    log = harness.prepared_log(name).examples.log
    parts = parts_of(log.case_ids, fold)
    kept = np.flatnonzero(parts != LEFT_OUT)
    return replace(harness.split(log.take(kept), split="random"), parts=parts[kept])


def work(name: str, fold: int) -> harness.Result:
    prepared = fold_of(name, fold)
    run = train_run(prepared, TrainOptions(seed=fold, target=("suffix",)))
    test = prepared.select(Part.TEST)
    letters = {label: chr(0x100 + at) for at, label in enumerate(test.log.activities.categories)}
    traces = spelled(test.log)
    peer = NgramSuffix(spelled(prepared.select(Part.TRAIN, Part.VALIDATION).log))
    suffixes = predict_table(run, test, every_prefix=True)["suffix"]
    ours = ["".join(map(letters.get, suffix)) for suffix in suffixes]
    theirs = [peer.suffix(trace[:seen]) for trace in traces for seen in range(1, len(trace) + 1)]
    # procinv forecasts only after an event, so before the first both give the n-gram's answer.
    at_start = [similarity(peer.suffix("") + END, trace + END) for trace in traces]
    actual = [trace[seen:] for trace in traces for seen in range(1, len(trace) + 1)]
    scores = run.record.evaluation
    result = {"accuracy": 100 * scores.accuracy, "calibration": scores.calibration_error}
    for who, told in (("ours", ours), ("n-gram", theirs)):
        pairs = list(zip(told, actual, strict=True))
        ended = [similarity(said + END, true + END) for said, true in pairs]
        result[f"{who} with end"] = float(np.mean(at_start + ended))
        result[who] = float(np.mean([similarity(said, true) for said, true in pairs if true]))
    return result


def spelled(log: EventLog) -> list[str]:
    traces = np.split(log.activities.codes.astype(int) + 0x100, log.offsets[1:-1])
    return ["".join(map(chr, trace)) for trace in traces]


def similarity(first: str, second: str) -> float:
    return DamerauLevenshtein.normalized_similarity(first, second)


def main() -> None:
    flags = harness.parser(__doc__).parse_args()
    logs = [name for name in PUBLISHED if harness.prepared_log(name)]
    results = harness.run_jobs(work, [(it, fold) for fold in range(FOLDS) for it in logs], flags)
    accuracies, suffixes, leads = [], [], []
    for name, (accuracy, record) in PUBLISHED.items():
        folds = [result for job, result in results.items() if job[0] == name]
        mean = {key: np.mean([fold[key] for fold in folds]) for key in folds[0]}
        spread = np.std([fold["accuracy"] for fold in folds], ddof=1)
        leads.append(
            [
                mean["accuracy"] - accuracy,
                mean["ours with end"] - mean["n-gram with end"],
                mean["ours"] - mean["n-gram"],
            ]
        )
        ours = f"{mean['accuracy']:.2f} ± {spread:.2f}"
        accuracies.append(
            [name, f"{accuracy:.2f}", ours, f"{leads[-1][0]:+.2f}", f"{mean['calibration']:.3f}"]
        )
        keys = ("n-gram with end", "ours with end", "n-gram", "ours")
        suffixes.append([name, f"{record:.3f}", *(f"{mean[key]:.3f}" for key in keys)])
    points, with_end, without = np.mean(leads, axis=0)
    heading = ["Log", "Best published", "procinv", "Lead", "Calibration error"]
    harness.publish("folds", heading, [*accuracies, ["Mean", "", "", f"**{points:+.2f}**", ""]])
    heading = ["Log", "Best published", "n-gram, A", "procinv, A", "n-gram, B", "procinv, B"]
    last = ["Mean lead", "", "", f"**{with_end:+.3f}**", "", f"**{without:+.3f}**"]
    harness.publish("suffix", heading, [*suffixes, last])


if __name__ == "__main__":
    main()
