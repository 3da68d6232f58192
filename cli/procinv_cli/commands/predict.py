"""`procinv predict`"""

from pathlib import Path
from typing import Any

import click

import procinv
from procinv_cli import flags, terminal


@flags.command("predict")
@click.argument("log")
@flags.run
@click.option("--open-only", is_flag=True, help="Only the cases that have not ended.")
@click.option("--every-prefix", is_flag=True, help="A row for every event, not only the last.")
@click.option(
    "--top", type=click.IntRange(1), default=1, metavar="K", help="Give the K likeliest answers."
)
@click.option("--explain", is_flag=True, help="Name the attributes that moved each prediction.")
@flags.allow_missing
@flags.output("--out", "FILE.csv|FILE.parquet", "Write the table to this file instead of stdout.")
@flags.reading()
@flags.workspace
@flags.as_json
def command(
    log: str,
    run_name: str | None,
    out: Path | None,
    workspace: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Give the run's forecasts for each case, as CSV.

    Every case of LOG is taken as still running. With a run on texts or sensor windows, it predicts
    their labels.
    """
    from procinv.reporting.spreadsheet import to_csv, write_table

    with terminal.progress() as progress:
        run = procinv.load_run(run_name, dir=workspace)
        table = run.predict(log, progress=progress, **options)
    terminal.warn(*table.attrs["warnings"])
    if out:
        write_table(out, table)
        terminal.note(f"Wrote {len(table):,} predictions to {out}")
    if as_json:
        terminal.print_json({"run": run.name, "predictions": table.to_dict("records")})
    elif not out:
        terminal.print_data(to_csv(table).encode())
