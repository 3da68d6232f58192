"""Outcomes under Teinemaa et al.'s protocol, beside LightGBM.

PROCINV_DATA=FOLDER python benchmarks/outcomes.py
"""

import numpy as np

import harness
from peers import boosting
from procinv.core.log import Flags, Floats, Ints
from procinv.core.options.training import TrainOptions
from procinv.learning.targets.outcome import Outcome, auc
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.prediction import predict_table
from procinv.runs.training import train_run

OUTCOMES = {
    "BPIC 2012": {"accepted": "O_ACCEPTED", "declined": "O_DECLINED", "cancelled": "A_CANCELLED"},
    "Sepsis": {
        "intensive care": "Admission IC",
        "release A": "Release A",
        "return to the ER": "Return ER",
    },
}
POPULATION = {
    "BPIC 2012": ("O_*", ("O_ACCEPTED", "O_DECLINED", "O_CANCELLED")),
    "Sepsis": ("Release *", ("Release *",)),
}
"""A case takes part if its last activity of the first kind is a decision of the second."""
LONGEST_PREFIX = 40


def prepared_for(name: str) -> Prepared:
    log = harness.prepared_log(name).examples.log
    kind, decisions = POPULATION[name]
    events = np.flatnonzero(Outcome("", kind).matches(log))
    last = events[np.diff(log.case_of_event[events], append=-1) != 0]
    decided = np.any([Outcome("", it).matches(log)[last] for it in decisions], axis=0)
    cases = log.case_of_event[last[decided]]
    return harness.split(log.take(cases), split="strict")


def compared(prepared: Prepared, outcomes: dict[str, str]) -> harness.Result:
    examples, log = prepared.examples, prepared.examples.log
    run = train_run(prepared, TrainOptions(outcome=outcomes))
    table, features = predict_table(run, examples, every_prefix=True), boosting.features(log)
    parts = prepared.parts[log.case_of_event]
    uncut = log.positions < prepared.usable_lengths[log.case_of_event]
    result = {}
    for name, pattern in outcomes.items():
        target = Outcome(name, pattern)
        came = target.truth(examples).values > 0
        asked = target.evaluation_mask(examples) & (log.positions < LONGEST_PREFIX) & uncut
        test = asked & (parts == Part.TEST)
        ours = table[target.name].to_numpy()[test]
        theirs = boosting.probabilities(features[asked], came[asked].astype(int), parts[asked])
        result[name] = {
            "LightGBM": auc_by_length(came[test], theirs, log.positions[test]),
            "procinv": auc_by_length(came[test], ours, log.positions[test]),
            "Mean probability": float(ours.mean()),
            "True rate": float(came[test].mean()),
        }
    return result


def auc_by_length(came: Flags, chances: Floats, lengths: Ints) -> float:
    """The mean over prefix lengths, weighted by their examples."""
    groups = [lengths == length for length in np.unique(lengths)]
    scores = [(auc(came[group], chances[group]), group.sum()) for group in groups]
    values, sizes = zip(
        *((score, size) for score, size in scores if score is not None), strict=True
    )
    return float(np.average(values, weights=sizes))


def work(name: str) -> harness.Result:
    return compared(prepared_for(name), OUTCOMES[name])


def main() -> None:
    jobs = [(name,) for name in OUTCOMES if harness.prepared_log(name)]
    results = harness.run_jobs(work, jobs, harness.parser(__doc__).parse_args())
    scores = {
        f"{name}, {outcome}": each
        for (name,), result in results.items()
        for outcome, each in result.items()
    }
    rows = [[name, *(f"{value:.3f}" for value in each.values())] for name, each in scores.items()]
    means = (np.mean([each[who] for each in scores.values()]) for who in ("LightGBM", "procinv"))
    rows.append(["Mean", *(f"**{mean:.3f}**" for mean in means), "", ""])
    harness.publish("outcomes", ["Outcome", *next(iter(scores.values()))], rows)


if __name__ == "__main__":
    main()
