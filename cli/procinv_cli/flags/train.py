"""The flags of `TrainOptions`."""

from collections.abc import Mapping
from typing import Any

import click

from procinv.core.options import training as options
from procinv.core.registry import LEARNERS, METHODS, TARGETS, Entry
from procinv_cli.flags.specs import SEED, choice, definitions, pairs, repeated, switch, value


def _registered(entries: Mapping[str, Entry], ending: str) -> dict[str, Any]:
    described = "; ".join(f"{name} is {entry.summary}" for name, entry in entries.items())
    return {"type": click.Choice(entries), "help": f"{described}.  {ending}"}


FLAGS = {
    "--method": _registered(METHODS, "[default: easp-audit]"),
    "--learner": _registered(LEARNERS, "[default: blend for easp-audit, else lstm]"),
    "--target": _registered(TARGETS, "Forecast this too. Repeatable.") | {"multiple": True},
    "--outcome": repeated(
        "NAME=PATTERN",
        "Forecast too whether an activity that matches, such as 'Reject*', is still to come.",
        callback=definitions,
    ),
    "--outcome-if": repeated(
        "NAME=ATTR==VALUE",
        "Forecast too whether this will hold of the attribute's last value; also !=, >, >=, <, <=.",
        callback=definitions,
    ),
    "--prefix": value(
        "N",
        "Read a case's last N events.  [default: the whole case so far]",
        type=click.IntRange(1),
    ),
    "--windows": choice(
        options.Windows,
        "Make an example of every position, only of those with N events behind them, or only of "
        "each case's first N events.  [default: all]",
    ),
    "--drop": repeated("ATTR", "Hide this attribute, or those that match 'Task_*'."),
    "--keep": repeated("ATTR", "Read this attribute throughout, whatever its verdict."),
    "--since": value("DATE", "Learn only from the cases that start on or after this date."),
    "--refit": switch("After scoring, fit again on all cases, and predict with that fit."),
    "--seed": SEED,
    "--device": choice(options.Device, "Where to train.  [default: auto]"),
    "--set": repeated("KEY=VALUE", "Change one of the method's settings.", callback=pairs),
}
