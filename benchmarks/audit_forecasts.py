"""What the audit can see of times and outcomes: attributes are planted in real logs and audited.

    python benchmarks/audit_forecasts.py [--log NAME ...] [--seeds N]

Each trial takes 4,000 cases of a log found through PROCINV_DATA, removes their attributes and
shuffles their start times. It is audited whole; cut off when the last case starts, which leaves
the latest cases open; and with those open cases left out, as in an export of closed cases.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import click
import numpy as np
import pandas as pd

from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.log import EventLog, Flags
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.learning.targets.next_time import NextTime
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime
from procinv.preparation.build import prepare_examples
from procinv.reading.source import read_event_log
from procinv_datasets import planting
from procinv_datasets.assembly import with_attributes
from public_logs import log_path

LOGS = ("helpdesk", "bpic2020_request_for_payment", "bpic2020_international", "bpic2012")
CASES = 4_000
TURNS = ("reversal", "late-turn")
WEAKENS = ("step", "fade")
QUIET = ("steady", "noise")
STRETCH = 1.5


def signal(log: EventLog, fact: Flags, behaviour: str, random: np.random.Generator) -> Flags:
    """A guess at `fact` that is right as often as the behaviour's schedule says."""
    return fact == (random.random(CASES) < planting.SCHEDULES[behaviour](planting.start_order(log)))


def with_signals(log: EventLog, fact: Flags, random: np.random.Generator) -> EventLog:
    for behaviour in (*TURNS, *WEAKENS, *QUIET):
        says = [signal(log, fact, behaviour, random) for _ in range(2)]
        labels = pd.Categorical(np.where(says[0], "high", "low"))
        log = with_attributes(log, {f"{behaviour}|category": labels})
        numbers = random.normal(100 + 30 * says[1], 10).round(2)
        log = with_attributes(log, {f"{behaviour}|number": numbers})
    return log


def with_causes(log: EventLog, random: np.random.Generator) -> EventLog:
    """Flags that stretch or shrink all waits of a case; some do the opposite from a date on."""
    factors, place = np.ones(CASES), planting.start_order(log)
    for behaviour, turn in (("steady", 1.0), ("reversal", 0.5), ("late-turn", 0.8)):
        flag = random.random(CASES) < 0.5
        factors *= np.where(flag == (place < turn), STRETCH, 1 / STRETCH)
        labels = pd.Categorical(np.where(flag, "high", "low"))
        log = with_attributes(log, {f"{behaviour}|cause": labels})
    starts = log.start_times[log.case_of_event]
    return replace(log, times=starts + (log.times - starts) * factors[log.case_of_event])


def exports(log: EventLog) -> Iterator[tuple[str, EventLog]]:
    early = log.times <= log.start_times.max()
    lengths = np.add.reduceat(early.astype(np.int64), log.offsets[:-1])
    yield "whole", log
    yield "cut off", log.take(np.arange(CASES), lengths)
    yield "closed only", log.take(np.flatnonzero(lengths == log.lengths))


def one_seed(log: EventLog, seed: int) -> Iterator[tuple]:
    random = np.random.default_rng(seed)
    log = planting.shuffle_start_times(log.take(random.permutation(log.case_count)[:CASES]), seed)
    activity, durations = planting.telling_activity(log), log.end_times - log.start_times
    caused, outcome = with_causes(log, random), Outcome("planted", activity)
    # A cause of the waits has no effect on the outcome, though it decides which outcomes are seen.
    unturned = caused.without(["reversal|cause", "late-turn|cause"])
    trials = [
        (with_signals(log, durations > np.median(durations), random), [RemainingTime()]),
        (caused, [RemainingTime(), NextTime()]),
        (with_signals(unturned, planting.contains(log, activity), random), [outcome]),
    ]
    for planted, targets in trials:
        for export, seen in exports(planted):
            prepared = prepare_examples(Examples.from_log(seen), PrepareOptions())
            for target in targets:
                for finding in audit_prepared(prepared, target=target).attributes:
                    yield export, target.name, *finding.name.split("|"), finding.verdict


@click.command()
@click.option("--log", "logs", multiple=True, default=LOGS)
@click.option("--first-seed", default=2000)
@click.option("--seeds", default=3)
def main(logs: tuple[str, ...], first_seed: int, seeds: int) -> None:
    """Print how many plantings were called spurious or a leak."""
    rows = []
    for name in logs:
        log = read_event_log(log_path(name), ReadOptions(reader="stream"))
        log = log.without([attribute.name for attribute in log.attributes])
        for seed in range(first_seed, first_seed + seeds):
            rows += one_seed(log, seed)
    found = pd.DataFrame(rows, columns=["export", "target", "behaviour", "kind", "verdict"])
    nature = dict.fromkeys(TURNS, "turns") | dict.fromkeys(WEAKENS, "weakens")
    found["nature"] = found.behaviour.map(nature).fillna("steady or noise")
    alarms = found.verdict.eq("spurious") | found.verdict.eq("leak") & found.behaviour.isin(QUIET)
    counts = alarms.groupby([found.nature, found.target, found.export], sort=False)
    table = counts.agg(lambda hits: f"{hits.sum()} of {len(hits)}").unstack().sort_index()
    click.echo(f"{table.to_string()}\n{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
