"""`procinv compare`."""

from collections.abc import Iterable
from typing import Any

import click

from procinv.core.registry import METHODS
from procinv.core.wording import counted
from procinv_cli import flags, terminal


def _listed(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> list[str]:
    return [item.strip() for text in given for item in text.split(",")]


def _lengths(ctx: click.Context, param: click.Parameter, given: Iterable[str]) -> list[int | None]:
    length = click.IntRange(1)
    return [
        None if item == "all" else length(item, param, ctx) for item in _listed(ctx, param, given)
    ]


@flags.command("compare")
@click.option(
    "--methods",
    "--method",
    metavar="A,B",
    multiple=True,
    callback=_listed,
    help=f"Of {', '.join(METHODS)}.  [default: all]",
)
@click.option(
    "--prefixes",
    "--prefix",
    metavar="N,M",
    multiple=True,
    callback=_lengths,
    help="How many events the model reads; 'all' is the whole case so far.  [default: all]",
)
@flags.grid()
@flags.training(
    without=["--method", "--prefix", "--seed", "--refit", "--target", "--outcome", "--outcome-if"]
)
@flags.workspace
@flags.as_json
def command(workspace: str | None, as_json: bool, **options: Any) -> None:
    """Compare methods over prefix lengths and seeds.

    Trains on the prepared data, and writes a table and a plot in DIR/compare. Each finished run is
    saved there, so the same command carries on after an interruption.
    """
    from procinv.comparison.grid import with_spread
    from procinv.comparison.methods import compare
    from procinv.workspace.outputs import check_outputs
    from procinv.workspace.storage import workspace_path

    folder = workspace_path(workspace) / "compare"
    check_outputs(folder.glob("comparison.*"), folder.parent)
    with terminal.progress() as progress:
        comparison = compare(dir=workspace, progress=progress, **options)
    paths = comparison.save(folder)
    terminal.warn(*comparison.notes)
    if as_json:
        terminal.print_json(comparison)
        return
    terminal.say(
        f"{comparison.source}: accuracy in %, mean ± standard deviation over "
        f"{counted(comparison.rows[0].seeds, 'seed')}."
    )
    numbers = ["Training", comparison.scored_on.capitalize(), "n-gram"]
    terminal.table(
        ["Prefix", "Method", "Learner", *numbers],
        [
            [
                str(row.prefix or "all"),
                row.method,
                str(row.learner),
                with_spread(row.train_accuracy, row.train_std),
                with_spread(row.test_accuracy, row.test_std),
                with_spread(row.ngram_accuracy, None),
            ]
            for row in comparison.rows
        ],
        right=numbers,
    )
    terminal.say(f"\nWrote {', '.join(map(str, paths))}")
