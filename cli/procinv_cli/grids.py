"""The options that `compare` and `reproduce` share."""

import click

from procinv_cli.flags import Callback

_OPTIONS = (
    click.option(
        "--seeds",
        metavar="N",
        type=click.IntRange(1),
        default=3,
        help="The number of runs behind each figure.  [default: 3]",
    ),
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1),
        help="Local processes to train in.  [default: one a core, up to 8]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster instead."),
)


def options(callback: Callback) -> Callback:
    for option in reversed(_OPTIONS):
        callback = option(callback)
    return callback
