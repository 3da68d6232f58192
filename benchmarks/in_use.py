"""Whether the figures in use come true: real logs as of past days, against what then happened.

PROCINV_DATA=FOLDER python benchmarks/in_use.py

The days are those by which 50, 60, 70 and 80% of a log's cases had begun. Open cases are guessed.
The truth is taken from the whole log, where a case ends with its last event.
"""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import harness
import procinv
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import TrainOptions
from procinv.core.point_in_time import log_as_of
from procinv.core.times import DAY
from procinv.learning.landmarking.flow import Flow
from procinv.learning.landmarking.landmarks import fit_landmarks
from procinv.learning.targets.outcome import Outcome, auc
from procinv.preparation.build import prepare_examples
from procinv.preparation.prepared import Prepared
from procinv.runs.in_use import with_landmarks
from procinv.runs.trained import TrainedRun
from procinv.runs.training import train_run
from procinv_datasets.assembly import with_attributes

INCIDENTS, SAMPLE = "UCI incidents", "BPIC 2019 sample"
OUTCOMES = {
    "Helpdesk": "Wait",
    "BPIC 2020 prepaid": "*REJECTED*",
    "BPIC 2020 payments": "*REJECTED*",
    "BPIC 2015, municipality 1": "08_AWB45_020_1",
    INCIDENTS: "Awaiting User*",
    "Sepsis": "Release A",
    SAMPLE: "9",
    "BPIC 2012": "A_APPROVED*",
    "BPIC 2020 international": "*REJECTED*",
}
BEGUN = (50, 60, 70, 80)
MOST_CASES = 7000
HORIZONS = (7, 28)
SEEDS = range(20)


@cache
def honest_log(name: str) -> EventLog:
    folder = Path(os.environ["PROCINV_DATA"])
    if name != INCIDENTS:
        sample = folder / "logs/bpic2019_sample.csv.gz"
        log = (
            procinv.read_log(sample) if name == SAMPLE else harness.prepared_log(name).examples.log
        )
        return log.take(np.sort(np.random.default_rng(0).permutation(log.case_count)[:MOST_CASES]))
    roles = {"case": "number", "activity": "ident_state", "timestamp": "sys_updated_at"}
    log = procinv.read_log(folder / "exports/uci_incidents.zip", **roles)
    return log.without(["resolved_at", "closed_at", "resolved_by", "closed_code"])


def as_of(log: EventLog, percent: int) -> tuple[Prepared, np.datetime64]:
    day = np.sort(log.start_times)[log.case_count * percent // 100].astype("M8[D]").astype("M8[us]")
    return prepare_examples(Examples.from_log(log_as_of(log, day)), PrepareOptions()), day


def trained(prepared: Prepared, **options: object) -> TrainedRun:
    """With its backtest, but without the rest of a report."""
    run = train_run(prepared, TrainOptions(learner="boosting", **options), landmarks=False)
    return with_landmarks(run, prepared, True, lambda *_: None)


def replayed(name: str, percent: int) -> harness.Result:
    log, outcome = honest_log(name), Outcome("it", OUTCOMES[name])
    prepared, day = as_of(log, percent)
    run = trained(prepared, target=("remaining-time",), outcome={"it": outcome.pattern})
    now, in_use = run.from_now(prepared.examples, day), run.record.evaluation.in_use
    listed = pd.Index(log.case_ids).get_indexer(now.whole.log.case_ids[now.cases])
    days, cap = ((log.end_times - day) / DAY)[listed].clip(min=0), in_use.horizon_days
    running, days = now.take(np.flatnonzero(days)), days[days > 0]
    median, low, high = running.remaining().interval()
    corrected = replace(running, landmarks=None, answered_by={}).remaining()
    score = in_use.targets["remaining-time"]
    printed = score.baseline if score.answered_by_baseline else score.mae_days
    result = {
        "open": len(listed),
        "horizon": cap,
        "ended": 1 - len(days) / len(listed),
        "printed": printed or np.nan,
        "true": np.abs(median.clip(max=cap) - days.clip(max=cap)).mean(),
        "coverage": np.mean((low <= days) & (days <= high)),
    }
    chances = [running.remaining().within(horizon) for horizon in HORIZONS]
    spreads = [np.sqrt((chance * (1 - chance)).sum()) / len(days) for chance in chances]
    result["luck"] = np.sqrt(2 / np.pi) * np.mean(spreads)
    seen = running.whole.log.lengths[running.cases]
    following = log.activities[
        log.offsets[pd.Index(log.case_ids).get_indexer(running.case_ids)] + seen
    ]
    score = in_use.targets["next-activity"]
    result["next printed"] = (
        score.baseline if score.answered_by_baseline else score.accuracy
    ) or np.nan
    result["next true"] = np.mean(running.columns()["prediction"] == np.asarray(following))
    for key, said in {"": running.remaining(), " before": corrected}.items():
        pairs = [(days <= horizon, said.within(horizon)) for horizon in HORIZONS]
        result[f"off{key}"] = np.mean([abs(done.mean() - chance.mean()) for done, chance in pairs])
        result[f"auc{key}"] = pd.Series([auc(*pair) for pair in pairs], dtype=float).mean()

    came = np.logical_or.reduceat(outcome.matches(log) & (log.times > day), log.offsets[:-1])[
        listed
    ]
    starts = now.whole.log.start_times
    clocks = {"month": starts.astype("M8[M]").astype(str), "serial": starts.argsort().argsort()}
    timed = with_attributes(now.whole.log, clocks)
    timed, reads = replace(now.whole, log=timed), (*now.reads(outcome.name), "month", "serial")
    tracking = fit_landmarks(timed, [(outcome, reads)], {}, run.record.options)
    for key, each in {"": now, " with time": replace(now, whole=timed, landmarks=tracking)}.items():
        result[f"outcome{key}"] = abs(
            each.residual_forecast(outcome.name).chance.mean() - came.mean()
        )

    flow = Flow(now)
    weeks, ahead = flow.weeks(4), np.ceil((log.end_times - day) / DAY / 7)
    finished = np.array([(ahead == week).sum() for week in (1, 2, 3, 4)])
    for count in (1, 4):
        result[f"weeks {count}"] = abs((weeks["finished"] - finished)[:count].sum())
        result[f"rate {count}"] = abs((flow.recent_rate - finished)[:count].sum())
    held = (weeks["finished_low"] <= finished) & (finished <= weeks["finished_high"])
    return {key: float(value) for key, value in (result | {"weeks held": held.mean()}).items()}


def planted(seed: int) -> harness.Result:
    """Two simulated outcomes in a real log: a coin toss, and one that comes 7 times in 10 with a
    simulated flag, else 3 times."""
    log, random = honest_log("BPIC 2020 prepaid"), np.random.default_rng(seed)
    log = log.without([item.name for item in log.attributes])
    flag, toss, draw = random.random((3, log.case_count))
    values = {
        "flag": flag < 0.5,
        "toss": toss < 0.5,
        "effect": draw < np.where(flag < 0.5, 0.7, 0.3),
    }
    log = with_attributes(log, {name: np.where(values[name], "yes", "no") for name in values})
    outcomes = {"toss": "toss==yes", "effect": "effect==yes"}
    run = trained(as_of(log, 70)[0], method="erm", outcome_if=outcomes, settings={"rounds": 1})
    return {
        name: run.record.evaluation.in_use.targets[f"outcome:{name}"].skill for name in outcomes
    }


def work(name: str, number: int) -> harness.Result:
    return planted(number) if name == "planted" else replayed(name, number)


def summary(days: pd.DataFrame) -> dict[str, float]:
    """Of some logs' days. Each log counts alike, and ratios have a geometric mean."""
    logs = days.assign(factor=np.abs(np.log(days["true"] / days["printed"]))).groupby("log").mean()
    ratios = {
        f"ratio {n}": np.exp(np.log(logs[f"weeks {n}"] / logs[f"rate {n}"]).mean()) for n in (1, 4)
    }
    return logs.mean().to_dict() | ratios | {"factor": np.exp(logs["factor"].mean())}


def main() -> None:
    flags = harness.parser(__doc__).parse_args()
    jobs = [(name, percent) for name in OUTCOMES for percent in BEGUN if honest_log(name)]
    results = harness.run_jobs(work, jobs + [("planted", seed) for seed in SEEDS], flags)
    days = pd.DataFrame([{"log": job[0], **results[job]} for job in jobs])
    groups = {name: days[days["log"] == name] for name in OUTCOMES} | {"**All**": days}
    tables = {
        "in-use": {
            "Listed": "{open:,.0f}",
            "Had ended": "{ended:.0%}",
            "Horizon": "{horizon:.0f}",
            "Printed error": "{printed:.1f}",
            "True error": "{true:.1f}",
            "Factor": "{factor:.2f}",
            "Coverage": "{coverage:.0%}",
            "Next activity": "{next printed:.0%} ({next true:.0%})",
        },
        "chances": {
            "Chance off by": "{off:.1%} ({off before:.1%})",
            "By luck alone": "{luck:.1%}",
            "Its AUC": "{auc:.2f} ({auc before:.2f})",
            "Outcome off by": "{outcome:.3f} ({outcome with time:.3f})",
        },
        "backlog": {
            "Next week": "{ratio 1:.2f}",
            "Four weeks": "{ratio 4:.2f}",
            "Coverage": "{weeks held:.0%}",
        },
    }
    for table, columns in tables.items():
        rows = [
            [name, *(text.format_map(summary(own)) for text in columns.values())]
            for name, own in groups.items()
        ]
        harness.publish(table, ["Log", *columns], rows)
    skills = pd.DataFrame(results["planted", seed] for seed in SEEDS)
    rows = [[name, (skills[name] == "better").sum(), len(SEEDS)] for name in skills]
    harness.publish("skill", ["Outcome", "Called better", "Seeds"], rows)


if __name__ == "__main__":
    main()
