"""The methods on real logs with their start times shuffled and attributes planted.

PROCINV_DATA=FOLDER python benchmarks/planted.py
"""

from itertools import product

import numpy as np

import harness
from procinv.core.options.training import TrainOptions
from procinv.runs.training import train_run
from procinv_datasets.planting import plant, shuffle_start_times

LOGS = ("Helpdesk", "BPIC 2020 payments")
KINDS = ("category", "number")
PREFIXES = (None, 7)
MASK_SEEDS = range(5)
AUDIT_SEEDS = range(3)


def work(name: str, seed: int, kind: str, prefix: int | None, method: str) -> harness.Result:
    log = shuffle_start_times(harness.prepared_log(name).examples.log, seed)
    planted = {"turning": "paper", "noise": "noise"}
    options = TrainOptions(method, prefix, seed=seed, learner="lstm")
    if method in ("easp-audit", "told"):
        log = log.without([item.name for item in log.attributes])
        planted["steady"] = "steady"
    if method == "told":
        options = TrainOptions("inv-erm", drop=("turning", "noise"), seed=seed)
    for index, (attribute, behaviour) in enumerate(planted.items()):
        log = plant(log, attribute, behaviour=behaviour, kind=kind, seed=10 * seed + index)
    record = train_run(harness.split(log), options).record
    return {
        "accuracy": 100 * record.evaluation.accuracy,
        "masks": record.masks and record.masks.attributes,
        "relies_on": record.relies_on,
    }


def mask_jobs(name: str, kind: str, prefix: int | None, method: str) -> list[harness.Job]:
    """Inv-ERM reads no case attribute, so one run serves both kinds."""
    kind = KINDS[0] if method == "inv-erm" else kind
    return [(name, seed, kind, prefix, method) for seed in MASK_SEEDS]


def audit_jobs(name: str, kind: str, method: str) -> list[harness.Job]:
    return [(name, seed, kind, None, method) for seed in AUDIT_SEEDS]


def main() -> None:
    flags = harness.parser(__doc__).parse_args()
    settings, methods = list(product(LOGS, KINDS, PREFIXES)), ("erm", "inv-erm", "easp")
    jobs = [job for each in settings for method in methods for job in mask_jobs(*each, method)]
    jobs += [
        job for each in product(LOGS, KINDS, ("easp-audit", "told")) for job in audit_jobs(*each)
    ]
    results = harness.run_jobs(work, sorted(jobs, key=lambda job: job[1]), flags)

    def accuracies(chosen: list[harness.Job]) -> np.ndarray:
        return np.array([results[job]["accuracy"] for job in chosen])

    rows = []
    for name, kind, prefix in settings:
        erm, inv_erm, easp = (accuracies(mask_jobs(name, kind, prefix, each)) for each in methods)
        runs = [results[job] for job in mask_jobs(name, kind, prefix, "easp")]
        turning, noise = (
            np.array([run["masks"][key] for run in runs]) for key in ("turning", "noise")
        )
        shut = np.array(["turning" not in run["relies_on"] for run in runs]) & (turning < noise)
        means = [f"{values.mean():.1f}" for values in (erm, inv_erm, easp)]
        worst, masks = (easp - inv_erm).min(), f"{turning.mean():.1f}, {noise.mean():.1f}"
        rows.append(
            [
                name,
                kind,
                prefix or "",
                *means,
                f"{worst:+.1f}",
                masks,
                f"{shut.sum()} of {len(shut)}",
            ]
        )
    heading = ["Log", "Planted", "Prefix", *methods, "easp less inv-erm, worst seed"]
    harness.publish(
        "masks", [*heading, "Masks: turning, noise", "Suppressed, and below noise"], rows
    )

    rows = []
    for name, kind in product(LOGS, KINDS):
        audited, told = (
            accuracies(audit_jobs(name, kind, each)) for each in ("easp-audit", "told")
        )
        right = [
            results[job]["relies_on"] == ["steady"] for job in audit_jobs(name, kind, "easp-audit")
        ]
        rows.append(
            [
                name,
                kind,
                f"{audited.mean():.1f}",
                f"{told.mean():.1f}",
                f"{sum(right)} of {len(right)}",
            ]
        )
    heading = [
        "Log",
        "Planted",
        "easp-audit",
        "Given just the steady one",
        "Kept just the steady one",
    ]
    harness.publish("audited", heading, rows)


if __name__ == "__main__":
    main()
