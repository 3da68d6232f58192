"""The flags of `PrepareOptions`."""

from collections.abc import Iterable

import click

from procinv.core.options import preparing as options
from procinv_cli.flags.specs import SEED, choice, pairs, repeated, value


def _values_by_name(
    ctx: click.Context, param: click.Parameter, given: Iterable[str]
) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for text in given:
        for name, wanted in pairs(ctx, param, [text]).items():
            found.setdefault(name, []).append(wanted)
    return found


FLAGS = {
    "--split": choice(
        options.Split,
        "time holds out the latest-starting cases; strict also cuts training cases where the "
        "held-out period starts.  [default: time]",
    ),
    "--test-share": value(
        "SHARE", "The share of cases held out; 0 trains on all.  [default: 0.2]", type=float
    ),
    "--test-log": value("FILE", "Take the held-out cases from this file."),
    "--environment": value("ATTR", "A known grouping, such as a department. It is no input."),
    "--ignore": repeated("ATTR", "Leave this attribute out altogether; 'Task_*' names many."),
    "--group": value("ATTR", "Cases with one value belong together and are never split apart."),
    "--known-after": repeated(
        "ATTR=ACTIVITY",
        "Hide the attribute until that activity; ATTR takes wildcards.",
        callback=pairs,
    ),
    "--known-in-time": repeated(
        "ATTR", "Answers a question of the audit: the value was there from the case's start."
    ),
    "--until": repeated(
        "ACTIVITY", "A case is done at its first such event. Forecasts, lists and scores end there."
    ),
    "--open-cases": choice(
        options.OpenCases, "auto finds the cases cut off by the export.  [default: auto]"
    ),
    "--end-activity": repeated("NAME", "An activity that ends a case; other cases are open."),
    "--open-when": repeated(
        "ATTR=VALUE",
        "A case is open if this is its latest value; ATTR= means none. ATTR is no input.",
        callback=_values_by_name,
    ),
    "--deadline": repeated(
        "TIME|ATTR|ATTR=VALUE:TIME",
        "A time from the case's start (90m, 36h, 30d, 6w), a date attribute, or a time for some "
        "cases. The first that fits a case holds, and a bare time for the rest.",
    ),
    "--working-hours": value("HOURS", "Deadlines count only these, such as 'Mon-Fri 08:00-16:00'."),
    "--holidays": repeated("CODE|FILE", "A region, such as DE or US-NY, or a file of dates."),
    "--pause": repeated("ACTIVITY", "The deadline's clock stops from such an event to the next."),
    "--by": repeated("ATTR", "Show this attribute in the worklist, with totals by it."),
    "--vectors": value("FILE", "Word vectors in GloVe format, for --kind text."),
    "--seed": SEED,
}
