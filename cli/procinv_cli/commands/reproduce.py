"""`procinv reproduce`."""

from typing import Any

import click

from procinv_cli import flags, terminal
from procinv_cli.flags import train

_SET_BY_THE_PAPER = train.FLAGS.keys() - {"--set"}


@flags.command("reproduce")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@flags.grid()
@flags.training(without=_SET_BY_THE_PAPER)
@flags.workspace
@flags.as_json
def command(names: tuple[str, ...], workspace: str | None, as_json: bool, **options: Any) -> None:
    """Run the EASP paper's experiments, ours beside theirs.

    \b
    NAME, by default all of them:
      sst2, agnews, har      Tables 3 and 4
      bpic2018, bpic2019     Figure 2
      ablation, absolute     Tables 5 and 6, on all five benchmarks
      segmentation           Figures 1 and 3
      unpredictive, weak     Tables 7 and 8
      environments           Table 9

    The data come from `procinv datasets`. Tables and plots are written in DIR/reproduce. Each
    finished run is saved there, so the same command carries on after an interruption.
    """
    from procinv.workspace.outputs import check_outputs
    from procinv.workspace.storage import workspace_path
    from procinv_datasets.paper.files import earlier_results, save_reproduction
    from procinv_datasets.paper.reproduction import reproduce
    from procinv_datasets.paper.tables import tables_of

    folder = workspace_path(workspace) / "reproduce"
    check_outputs(earlier_results(folder), folder.parent)
    with terminal.progress() as progress:
        reproduction = reproduce(*names, dir=workspace, progress=progress, **options)
    save_reproduction(reproduction, folder)
    terminal.warn(*reproduction.notes)
    if as_json:
        terminal.print_json(reproduction)
        return
    terminal.say("Accuracies are in %, as mean ± standard deviation over seeds.")
    for table in tables_of(reproduction):
        terminal.heading(table.title)
        terminal.table(table.columns, table.rows, right=table.columns[1:])
    terminal.say(f"\nThe tables as CSV and JSON, and the plots, are in {folder}")
