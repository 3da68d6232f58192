"""How often `monitor` names an attribute that has turned, and how often it cries wolf.

    PROCINV_DATA=FOLDER python benchmarks/monitoring.py LOG [--trials 100] [--method easp-audit]

The log's start times are shuffled, so that nothing changes but what is planted, and its own
attributes stay. The earlier cases get a planted attribute of agreement 0.9, and one run is trained
on them. Each trial then draws new cases from the later ones, plants the attribute in them again at
a given agreement, and monitors them.
"""

from tempfile import TemporaryDirectory

import click
import numpy as np

import procinv
from procinv_datasets import planting
from public_logs import log_path

PLANTED = "planted"
LATER_SHARE = 0.4


def alarms(run, later, *, agreement, cases, trials, **how):
    """The trials that name the planted attribute, and those that name any attribute wrongly."""
    named = wrong = 0
    for trial in range(trials):
        drawn = np.random.default_rng(trial).choice(later.case_count, cases, replace=False)
        new = planting.plant(
            later.take(drawn), PLANTED, agreement=[agreement], seed=trial + 1, **how
        )
        changed = set(run.monitor(new).changed)
        named += PLANTED in changed
        wrong += bool(changed if agreement == 0.9 else changed - {PLANTED})
    return named, wrong


@click.command(help=__doc__)
@click.argument("name")
@click.option("--trials", default=100)
@click.option("--cases", default=1000)
@click.option("--kind", type=click.Choice(["category", "number"]), default="category")
@click.option("--method", default="easp-audit")
@click.option("--agreement", "agreements", type=float, multiple=True, default=[0.9, 0.3])
@click.option("--report/--no-report", default=True)
def main(name, trials, cases, kind, method, agreements, report):
    path = log_path(name)
    log = planting.shuffle_start_times(procinv.read_log(path, reader="stream"))
    how = {"kind": kind, "activity": planting.telling_activity(log)}
    is_later = planting.start_order(log) >= 1 - LATER_SHARE
    earlier, later = (log.take(np.flatnonzero(side)) for side in (~is_later, is_later))
    with TemporaryDirectory() as workspace:
        planted = planting.plant(earlier, PLANTED, agreement=[0.9], **how)
        run = procinv.train(procinv.prepare(planted, dir=workspace), method=method, report=report)
        print("| Log | Kind | Method | Attributes | Agreement now | Named | False alarm |")
        for agreement in agreements:
            named, wrong = alarms(
                run, later, agreement=agreement, cases=cases, trials=trials, **how
            )
            cells = name, kind, method, len(run.record.relies_on), agreement, named, wrong
            print("| " + " | ".join(map(str, cells)) + f" | of {trials}", flush=True)


if __name__ == "__main__":
    main()
