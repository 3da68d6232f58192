"""What the audit can see: attributes of known behaviour are planted in real logs and audited.

    python benchmarks/audit_power.py run results.csv
    python benchmarks/audit_power.py table results.csv

`run` adds to the file, so seeds and logs can be run in pieces. The logs are found through
PROCINV_DATA. Their own attributes are removed and their start times shuffled, but for one trial.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.preparation.build import prepare_examples
from procinv.reading.source import read_event_log
from procinv_datasets import planting
from procinv_datasets.assembly import with_attributes
from public_logs import log_path

LOGS = (
    "helpdesk",
    "bpic2020_request_for_payment",
    "bpic2020_international",
    "bpic2013_incidents",
    "bpic2012",
)
KINDS = ("category", "number")
SIZES = (300, 1_000, 2_000)
CHANGING = {
    "step": {"behaviour": "step"},
    "fade": {"behaviour": "fade"},
    "late-turn": {"behaviour": "late-turn"},
    "reversal": {"behaviour": "reversal"},
    "seasons": {"behaviour": "seasons"},
    "small step": {"agreement": (0.87, 0.83)},
    "weak step": {"agreement": (0.7, 0.6)},
}
QUIET = {"steady": {"behaviour": "steady"}, "noise": {"behaviour": "noise"}}
WEAK = {"weak steady": {"agreement": (0.65,)}}
BY_GROUP = {"groups": {"behaviour": "groups", "environment": "site"}}
GROUP_SIZE = 4
CROWD = 30
ALARMS = ("spurious", "leak")
CLEAR_CHANGES = ("step", "fade", "late-turn", "reversal", "seasons", "groups")
TURNS = ("late-turn", "reversal")
TOTALS = [
    ("own attributes", TURNS, ("spurious",)),
    ("whole", CLEAR_CHANGES, ("spurious",)),
    ("test log", ("paper",), ("spurious",)),
    ("1000", CLEAR_CHANGES, ("stable",)),
    *((setting, ("steady",), ("stable",)) for setting in ("whole", "crowd")),
    *((setting, tuple(QUIET), ALARMS) for setting in ("whole", "crowd", "cut off", "batches")),
]

Plantings = dict[str, dict]
Verdicts = Iterator[tuple[str, str, str, str]]


def planted(log: EventLog, plantings: Plantings, activity: str, seed: int, copies: int = 1):
    for label, how in plantings.items():
        for kind in KINDS:
            for copy in range(copies):
                name = f"{label}|{kind}|{copy}"
                log = planting.plant(log, name, kind=kind, activity=activity, seed=seed, **how)
    return log


def verdicts(setting: str, log: EventLog, test: EventLog | None = None, **options) -> Verdicts:
    held_out = None if test is None else Examples.from_log(test)
    prepared = prepare_examples(Examples.from_log(log), PrepareOptions(**options), test=held_out)
    for finding in audit_prepared(prepared).attributes:
        if "|" in finding.name:
            label, kind, _ = finding.name.split("|")
            yield setting, label, kind, finding.verdict


def by_behaviour(setting: str, log: EventLog, activity: str, seed: int) -> Verdicts:
    """Quiet attributes get a report of their own, as a longer one is stricter with each."""
    yield from verdicts(setting, planted(log, CHANGING | WEAK, activity, seed))
    yield from verdicts(setting, planted(log, QUIET, activity, seed))
    sites = np.random.default_rng(seed).choice(["north", "south"], log.case_count)
    log = with_attributes(log, {"site": pd.Categorical(sites)})
    yield from verdicts(setting, planted(log, BY_GROUP, activity, seed), environment="site")


def cut_off(log: EventLog) -> EventLog:
    """As exported when nine cases in ten had started."""
    early = log.times <= np.quantile(log.start_times, 0.9)
    lengths = np.add.reduceat(early.astype(np.int64), log.offsets[:-1])
    return log.take(np.flatnonzero(lengths), lengths[lengths > 0])


def in_batches(log: EventLog) -> EventLog:
    """The hardest grouping: identical cases, entered together, with no column to say so."""
    batches = log.take(np.repeat(np.arange(log.case_count // GROUP_SIZE), GROUP_SIZE))
    return replace(batches, case_ids=np.arange(batches.case_count).astype(str).astype(object))


def papers_set_up(log: EventLog, activity: str, seed: int) -> Verdicts:
    """0.8 and 0.9 mixed at random and unnamed; the cases at 0.1 in a test log."""
    random = np.random.default_rng(seed)
    sites = pd.Categorical(random.choice(["north", "south"], log.case_count))
    log = with_attributes(log, {"site": sites})
    is_test = random.random(log.case_count) < 0.2
    training, test = (log.take(np.flatnonzero(part)) for part in (~is_test, is_test))
    training = planted(training, {"paper": BY_GROUP["groups"]}, activity, seed)
    test = planted(test, {"paper": {"agreement": (0.1,)}}, activity, seed)
    yield from verdicts("test log", training, test, ignore=("site",))


def among_own(log: EventLog, activity: str, seed: int) -> Verdicts:
    """Neither the log's own attributes, which may tell the date, nor a twin may excuse a change."""
    log = planted(log, {how: CHANGING[how] for how in TURNS}, activity, seed)
    random = np.random.default_rng(seed)
    for name in [f"{how}|number|0" for how in TURNS]:
        twin = log.case_values[name] + random.normal(0, 5, log.case_count)
        log = with_attributes(log, {name.replace("|0", "|twin"): twin})
    yield from verdicts("own attributes", log)


def one_seed(log: EventLog, seed: int) -> Verdicts:
    activity = planting.telling_activity(log)
    yield from among_own(log, activity, seed)
    log = log.without([attribute.name for attribute in log.attributes])
    log = planting.shuffle_start_times(log, seed)
    log = log.take(np.random.default_rng([seed, 1]).permutation(log.case_count))
    yield from by_behaviour("whole", log, activity, seed)
    for size in SIZES:
        yield from by_behaviour(str(size), log.take(np.arange(size)), activity, seed)
    quiet = planted(log, QUIET, activity, seed)
    yield from verdicts("cut off", cut_off(quiet))
    yield from verdicts("batches", in_batches(quiet))
    yield from papers_set_up(log, activity, seed)
    crowd = planted(log, QUIET, activity, seed + 1, copies=CROWD // 4 + 1)
    yield from verdicts("crowd", crowd.without(list(crowd.case_values)[CROWD:]))


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--log", "logs", multiple=True, default=LOGS)
@click.option("--first-seed", default=1003)
@click.option("--seeds", default=7)
def run(results: Path, logs: tuple[str, ...], first_seed: int, seeds: int) -> None:
    """Plant, audit, and add each verdict to RESULTS."""
    for name in logs:
        path = log_path(name)
        log = read_event_log(path, ReadOptions(reader="stream"))
        for seed in range(first_seed, first_seed + seeds):
            rows = pd.DataFrame(one_seed(log, seed), columns=["setting", "how", "kind", "verdict"])
            rows = rows.assign(log=name, seed=seed)
            rows.to_csv(results, mode="a", header=not results.exists(), index=False)


def shares(rows: pd.DataFrame, *wanted: str) -> str:
    """A Markdown table of the share of `wanted` verdicts, as "category / number"."""
    hits = rows.verdict.isin(wanted).groupby([rows.how, rows.setting, rows.kind], sort=False).mean()
    cells = hits.map("{:.0%}".format).unstack(sort=False).agg(" / ".join, axis=1)
    grid = cells.unstack(sort=False).fillna("")
    lines = [["", *grid.columns], ["---"] * (len(grid.columns) + 1), *grid.itertuples()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@main.command()
@click.argument("results", type=click.Path(exists=True))
def table(results: str) -> None:
    """Print the tables of docs/audit.md."""
    rows = pd.read_csv(results, dtype=str)
    print(f"{len(rows):,} plantings; {len(rows.groupby(['log', 'seed']))} logs by seeds")
    by_size = rows[rows.setting.isin(["whole", *map(str, SIZES)])]
    for wanted in (ALARMS, ("stable",)):
        print(f"\nCalled {' or '.join(wanted)}\n\n{shares(by_size, *wanted)}")
    print()
    for setting, hows, wanted in TOTALS:
        hits = rows.verdict[(rows.setting == setting) & rows.how.isin(hows)].isin(wanted)
        print(f"{setting}: {', '.join(hows)}: {' or '.join(wanted)}: {hits.sum()} of {len(hits)}")
    crowds = rows[rows.setting == "crowd"]
    reports = crowds.verdict.isin(ALARMS).groupby([crowds.log, crowds.seed]).any()
    print(f"Reports on {CROWD} quiet attributes with an alarm: {reports.sum()} of {len(reports)}")


if __name__ == "__main__":
    main()
