"""Records and audits with chosen values, so that reports are tested without training."""

from dataclasses import replace
from itertools import cycle

from procinv.core.calls import Call
from procinv.core.hindsight import Hindsight
from procinv.core.log import Attribute, Schema
from procinv.core.notices import notice
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.training import TrainOptions
from procinv.core.verdicts import Audit, Effect, Evidence, Finding
from procinv.learning.evaluation.scores import (
    Backtest,
    Baselines,
    CalibrationBin,
    Confusion,
    Evaluation,
    Origin,
    PrefixScore,
)
from procinv.learning.targets.base import TargetScore
from procinv.learning.targets.in_use import ScoreInUse
from procinv.preparation.prepared import DataSummary
from procinv.reporting.report import build_report
from procinv.runs.record import Masks, RunRecord, TargetRecord

VERDICTS = {
    "amount": "stable",
    "channel": "spurious",
    "closed_on": "leak",
    "number": "identifier",
    "floor": "uninformative",
    "region": "inconclusive",
}
DATA = DataSummary(
    source="orders.xes",
    kind="log",
    cases=1000,
    events=8000,
    labels=9,
    train_cases=640,
    validation_cases=160,
    test_cases=200,
    open_cases=12,
    first_time="2023-01-02T08:00:00Z",
    last_time="2024-06-28T17:00:00Z",
    split="The latest-starting 20% of cases are held out.",
)
EVALUATION = Evaluation(
    scored_on="held-out",
    cases=200,
    examples=1600,
    accuracy=0.85,
    accuracy_interval=(0.83, 0.87),
    top3_accuracy=0.99,
    macro_f1=0.7,
    log_loss=0.4,
    calibration_error=0.02,
    by_prefix_length=tuple(PrefixScore(n, 200, 0.7 + n / 40, 0.6 + n / 40) for n in range(1, 9)),
    baselines=Baselines(majority=0.2, ngram=0.8),
    confusions=(Confusion("Block", "Pay", 90),),
    calibration=(CalibrationBin(0.55, 0.5, 400), CalibrationBin(0.97, 0.96, 1200)),
)
IN_USE = Backtest(
    14.0,
    (Origin("2024-05-06T00:00:00Z", 212, 131.5, 127, 3),),
    {
        "next-activity": ScoreInUse(200, "better", None, 0.6, "last activity", accuracy=0.74),
        "remaining-time": ScoreInUse(reason="The log is too short."),
        "outcome:late": ScoreInUse(
            150, "worse", None, 0.68, "age", auc=0.52, mean_probability=0.2, rate=0.07
        ),
    },
)


def finding(name, verdict):
    effects = tuple(
        Effect(
            period,
            250,
            effect,
            effect - 0.05,
            effect + 0.05,
            period == "2024 Q2",
            0.5 + effect,
            0.5,
            13,
            237,
        )
        for period, effect in {"2023 Q1": 0.31, "2023 Q3": 0.2, "2024 Q2": -0.12}.items()
    )
    evidence = Evidence(1000, "Check", f"{name} = web", "Pay", effects, held_out_gain=0.004)
    return Finding(name, "case", verdict, f"The reason for {name}.", evidence)


def audit_of(verdicts=VERDICTS, scope="all"):
    return Audit(scope, tuple(finding(name, verdict) for name, verdict in verdicts.items()))


def record_of(verdicts=VERDICTS, **changes):
    """A run of `erm` that reads every attribute, unless `changes` say otherwise."""
    record = RunRecord(
        created="2025-03-01T10:00:00.000000+00:00",
        procinv_version="0.1.0",
        options=TrainOptions(method="erm"),
        settings={},
        schema=Schema(),
        preparation=PrepareOptions(),
        data=DATA,
        data_fingerprint="0",
        attributes=tuple(Attribute(name, "case", "category") for name in verdicts),
        targets={"next-activity": TargetRecord(tuple(verdicts))},
        evaluation=EVALUATION,
        steps=400,
        seconds=3.0,
    )
    return changed(record, **changes)


def changed(record, **changes):
    """The fields of a target's record go to the next activity's."""
    own = {name: changes.pop(name) for name in vars(record.main) if name in changes}
    targets = {"next-activity": replace(record.main, **own)}
    return replace(record, targets=record.targets | targets | changes.pop("targets", {}), **changes)


def report_of(record, audit, name="run"):
    return build_report(name, changed(record, audit=audit))


def easp_record(masks, **changes):
    history = {name: (-1.0, mask / 2, mask) for name, mask in masks.items()}
    return record_of(
        masks,
        options=TrainOptions(method="easp", prefix=7),
        masks=Masks(True, 0.1, masks, (0, 200, 400), (-1.0, 0.2, 0.1), history),
        relies_on=tuple(name for name, mask in masks.items() if mask > -2.94),
        **changes,
    )


def audited_record(training_verdicts, **changes):
    """A run of `easp-audit` whose masks follow `training_verdicts`."""
    kept = [name for name, v in training_verdicts.items() if v in ("stable", "inconclusive")]
    masks = {name: 20.0 if name in kept else -20.0 for name in training_verdicts}
    values = {
        "options": TrainOptions(),
        "masks": Masks(False, 20.0, masks),
        "relies_on": tuple(kept),
        "training_audit": audit_of(training_verdicts, "training"),
    }
    return record_of(training_verdicts, **values | changes)


def leak(name, step=None, cost=0.05, **changes):
    hindsight = Hindsight(True, (step,) if step else ())
    return costing(name, "leak", cost, hindsight=hindsight, known_after=step, **changes)


def doubtful(name, cost=0.05, verdict="inconclusive", **changes):
    answer = Call("prepare", options={"known_in_time": ["known", name]})
    question = notice("open-question", answer, name=name, reason="It may be set by 'Pay'.")
    hindsight = Hindsight(False, ("Pay",), question=question)
    return costing(name, verdict, cost, hindsight=hindsight, warnings=(question,), **changes)


def costing(name, verdict, cost, **changes):
    found = finding(name, verdict)
    return replace(found, evidence=replace(found.evidence, cost=cost), **changes)


def wide_findings():
    """169 columns of a ticket system: every standing, many findings, and reasons of full length."""
    reason = (
        "After 'Check the request', with channel = web, 'Approve the request' came next 71% of the "
        "time from Jan 2023 to May 2023 and 38% from Aug 2024 to Dec 2024; otherwise 52% and 51%. "
        "Ask what changed around Jan 2024."
    )
    found = [leak(f"Task_{n}", "Work", 0.2 / (n + 1), family="Task_*") for n in range(15)]
    found += [leak(f"closing_field_{chr(97 + n)}", cost=n / 300) for n in range(20)]
    found += [doubtful(f"approval_flag_{chr(97 + n)}", n / 200) for n in range(20)]
    found += [costing(f"customer_field_{chr(97 + n)}", "spurious", n / 250) for n in range(20)]
    calm = cycle(["stable", "inconclusive", "uninformative", "identifier"])
    found += [finding(f"{'a_long_name_' * (n % 4)}x{n}y", next(calm)) for n in range(94)]
    return tuple(replace(item, reason=reason) for item in found)


def report_on(*findings, activity_names=None, **changes):
    """The report of a default run that obeyed these findings."""
    audit = Audit("all", findings, activity_names=activity_names or {})
    record = audited_record({item.name: item.verdict for item in findings})
    steps = {item.name: (item.known_after,) for item in findings if item.known_after}
    masks = replace(record.masks, attributes=record.masks.attributes | dict.fromkeys(steps, 20.0))
    obeying = {"known_after": steps, "relies_on": (*record.relies_on, *steps), "masks": masks}
    return report_of(changed(record, **obeying | changes), audit)


def forecasting_report(*findings):
    """With three forecasts, of which one beats its plain rule and one is worse."""
    scores = {
        "remaining-time": TargetScore(900, 6.14, mae_days=4.21, coverage=0.79),
        "outcome:late": TargetScore(900, 0.6, auc=0.712, mean_probability=0.2, rate=0.25),
    }
    audit = Audit("all", findings)
    return report_on(
        *findings,
        options=TrainOptions(target=("remaining-time",), outcome={"late": "Remind"}),
        evaluation=replace(EVALUATION, targets=scores, in_use=IN_USE),
        targets=dict.fromkeys(scores, TargetRecord((), audit, audit)),
    )
