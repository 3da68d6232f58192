"""Fields of known nature planted in public logs, and what the search for hindsight makes of them.

python benchmarks/leakage_planted.py [--seed N]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import procinv
from doc_tables import fill, markdown
from procinv.auditing.leakage.search import find_leakage
from procinv.core.examples import Examples
from procinv.core.hindsight import Hindsight, first_known
from procinv.core.log import EventLog, Flags, Kind
from procinv.preparation.open_cases import learn_endings, still_open
from procinv_datasets.assembly import with_attributes
from procinv_datasets.planting import contains
from public_logs import log_path

PAGE = Path(__file__).parent.parent / "docs" / "leakage.md"
LOGS = (
    "helpdesk",
    "sepsis",
    "receipt",
    "bpic2012",
    "bpic2013_incidents",
    "bpic2013_closed_problems",
    "bpic2015_1",
    "bpic2020_prepaid",
    "bpic2020_request_for_payment",
    "bpic2020_international",
)
STEPS_PER_LOG = 6
NOISE = 0.03
FEWEST_WAITING = 20

Planting = tuple[str, Kind, Any]
Outcome = tuple[Hindsight | None, bool]
"""What was found, and whether it names the right step."""


def steps_of(log: EventLog, random: np.random.Generator) -> list[str]:
    """Activities that 3% to 97% of the cases have, and that seldom open a case."""
    usable = []
    for name in log.activities.categories:
        first = first_known(log, [name])
        has = first < log.lengths
        if 0.03 <= has.mean() <= 0.97:
            at_start = log.times[log.offsets[:-1][has] + first[has]] == log.start_times[has]
            usable += [name] if at_start.mean() < 0.5 else []
    return [str(name) for name in random.permutation(usable)[:STEPS_PER_LOG]]


def filled_by_step(has: Flags, random: np.random.Generator) -> Iterator[Planting]:
    def noisy() -> Flags:
        return has ^ (random.random(len(has)) < NOISE)

    amounts = random.lognormal(5, 1, len(has)).round(2)
    codes = random.choice(["repaired", "replaced", "refunded", "advised"], len(has))
    numbers = np.char.add("R-", random.permutation(len(has)).astype(str))
    yield "A code, empty before", "category", np.where(noisy(), codes, None)
    yield "An amount, zero before", "number", np.where(noisy(), amounts, 0)
    yield "A code, `UNKNOWN` before", "category", np.where(noisy(), codes, "UNKNOWN")
    yield "An identifier, `offen` before", "category", np.where(noisy(), numbers, "offen")


def honest(has: Flags, random: np.random.Generator) -> Iterator[Planting]:
    count = len(has)
    kinds = np.where(has, random.choice(list("ABC"), count), random.choice(list("DE"), count))
    amounts = random.lognormal(5, 1, count).round(2)
    yield "Two values that decide the step", "category", np.where(has, "express", "regular")
    yield "Five values that decide it", "category", kinds
    yield "A number that decides it", "number", np.where(has, 1000 + amounts, amounts % 1000)
    for with_it, without in ((0.1, 0.5), (0.2, 0.8)):
        missing = random.random(count) < np.where(has, with_it, without)
        label = f"Missing in {with_it:.0%} of the cases with the step, {without:.0%} without"
        yield label, "number", np.where(missing, np.nan, random.normal(50, 10, count))


def judged(log: EventLog, step: str, plantings: list[Planting]) -> dict[str, Outcome]:
    for label, kind, values in plantings:
        column = pd.Categorical(values) if kind == "category" else values
        log = with_attributes(log, {label: column})
    found = find_leakage(Examples.from_log(log, still_open(log, learn_endings(log))))
    outcomes = {}
    for label, _, _ in plantings:
        hindsight = found[label].hindsight if label in found else None
        named = hindsight.steps[:1] if hindsight else ()
        outcomes[label] = hindsight, bool(named) and go_together(log, named[0], step)
    return outcomes


def go_together(log: EventLog, first: str, second: str) -> bool:
    """The same activity, or two that the same cases have, but for 2% of the rarer side."""
    has = contains(log, second)
    return bool(np.sum(contains(log, first) != has) <= 0.02 * min(has.sum(), (~has).sum()))


def flags_with_open_cases(log: EventLog, step: str) -> dict[str, Outcome]:
    """The log as it stood when four cases in five had started, if enough then await the step."""
    moment = np.sort(log.start_times)[4 * log.case_count // 5]
    lengths = np.add.reduceat(log.times <= moment, log.offsets[:-1], dtype=np.int64)
    cases = np.flatnonzero(lengths)
    cut = log.take(cases, lengths[cases])
    will_have, has = contains(log, step)[cases], contains(cut, step)
    enough = "20 or more" if np.sum(will_have & ~has) >= FEWEST_WAITING else "under 20"
    flags = {"A flag that the step sets": has, "A flag set in advance": will_have}
    return judged(
        cut,
        step,
        [
            (f"{label}; {enough} cases await it", "boolean", pd.array(values, dtype="boolean"))
            for label, values in flags.items()
        ],
    )


def row(label: str, outcomes: list[Outcome]) -> list[object]:
    leaks = [right for found, right in outcomes if found and found.certain]
    questions = sum(bool(found and not found.certain) for found, _ in outcomes)
    return [label, len(outcomes), len(leaks), sum(leaks) if leaks else "", questions]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2)
    random = np.random.default_rng(parser.parse_args().seed)
    results = defaultdict(list)
    for name in LOGS:
        log = procinv.read_log(log_path(name))
        log = log.without([attribute.name for attribute in log.attributes])
        for step in steps_of(log, random):
            has = contains(log, step)
            outcomes = judged(log, step, [*filled_by_step(has, random), *honest(has, random)])
            for label, outcome in (outcomes | flags_with_open_cases(log, step)).items():
                results[label].append(outcome)
    heading = ["Planted", "Plantings", "`leak`", "With the right step", "A question"]
    table = markdown(heading, [row(label, outcomes) for label, outcomes in results.items()])
    print(table)
    fill(PAGE, "planted", table)


if __name__ == "__main__":
    main()
