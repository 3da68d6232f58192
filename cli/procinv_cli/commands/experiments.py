"""Comparisons, planted attributes, the paper's experiments, and the data for them."""

import gzip
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.progress import Progress
from procinv.core.registry import METHODS
from procinv.core.wording import counted
from procinv_cli import flags, terminal
from procinv_cli.frame import Command, command

if TYPE_CHECKING:
    from procinv_datasets.catalogue import Dataset, LocalData

_FORMATS = (".xes", ".xes.gz", ".csv", ".csv.gz")


@command
@click.option(
    "--methods",
    "--method",
    metavar="A,B",
    help=f"Of {', '.join(METHODS)}.  [default: all]",
    **flags.with_commas(str),
)
@click.option(
    "--prefixes",
    "--prefix",
    metavar="N,M",
    help="How many events the model reads; 'all' is the whole case so far.  [default: all]",
    **flags.with_commas(lambda text: None if text == "all" else flags.COUNT(text)),
)
@flags.grid()
@flags.training(without="--method --prefix --seed --refit --target --outcome --outcome-if")
def compare(dir: str | None, **options: Any) -> None:
    """Compare methods over prefix lengths and seeds.

    Trains on the prepared data, and writes a table and a plot in DIR/compare. Each finished run is
    saved there, so the same command carries on after an interruption.
    """
    from procinv.comparison.grid import with_spread
    from procinv.workspace.outputs import check_outputs
    from procinv.workspace.storage import workspace_path

    folder = workspace_path(dir) / "compare"
    check_outputs(folder.glob("comparison.*"), folder.parent)
    comparison = procinv.compare(dir=dir, **options)
    paths = comparison.save(folder)
    terminal.warn(*comparison.notes)
    terminal.say(
        f"{comparison.source}: accuracy in %, mean ± standard deviation over "
        f"{counted(comparison.rows[0].seeds, 'seed')}."
    )
    rows = [
        (
            str(row.prefix or "all"),
            row.method,
            str(row.learner),
            with_spread(row.train_accuracy, row.train_std),
            with_spread(row.test_accuracy, row.test_std),
            with_spread(row.ngram_accuracy, None),
        )
        for row in comparison.rows
    ]
    scored_on = comparison.scored_on.capitalize()
    terminal.table(["Prefix", "Method", "Learner", "Training", scored_on, "n-gram"], rows)
    terminal.say(f"\nWrote {', '.join(map(str, paths))}")
    terminal.document(comparison)


@command
@click.argument("names", nargs=-1, metavar="[NAME]...")
@flags.grid()
@flags.training("--set")
def reproduce(names: tuple[str, ...], dir: str | None, **options: Any) -> None:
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

    folder = workspace_path(dir) / "reproduce"
    check_outputs(earlier_results(folder), folder.parent)
    reproduction = reproduce(*names, dir=dir, **options)
    save_reproduction(reproduction, folder)
    terminal.warn(*reproduction.notes)
    terminal.say("Accuracies are in %, as mean ± standard deviation over seeds.")
    for table in tables_of(reproduction):
        terminal.heading(table.title)
        terminal.table(table.columns, table.rows)
    terminal.say(f"\nThe tables as CSV and JSON, and the plots, are in {folder}")
    terminal.document(reproduction)


@command
@click.argument("log")
@flags.output("--out", "The new log: .xes or .csv, plain or .gz.", required=True)
@click.option("--name", default="planted", show_default=True, help="The attribute's name.")
@click.option(
    "--behaviour",
    "--behavior",
    metavar="NAME",
    default="paper",
    show_default=True,
    help="How often it agrees with 'this case contains the --target activity': steady (85%), "
    "noise (50%), step (90%, then 80%), fade (95% down to 70%), late-turn (85%, then 10% in the "
    "latest fifth), reversal (90%, then 10%), seasons (95% and 70% by turns), paper (90%, 80%, "
    "then 10%) or groups (90% and 80% by --environment). Or a leak: case-length, end-time or "
    "last-activity.",
)
@click.option(
    "--as",
    "kind",
    type=click.Choice(["category", "number"]),
    default="category",
    show_default=True,
    help="The attribute's kind.",
)
@flags.flag(
    "--target",
    "ACTIVITY",
    "The activity to foretell.  [default: the one that splits the cases most evenly]",
)
@flags.flag(
    "--agreement",
    "SHARE",
    "Your own schedule: repeat it, once for each equal stretch of cases in start order.",
    multiple=True,
    type=click.FloatRange(0, 1),
)
@flags.flag("--environment", "ATTR", "The grouping for --behaviour groups.")
@click.option(
    "--shuffle-starts",
    is_flag=True,
    help="First deal the start times out anew, so that the process itself does not drift.",
)
@click.option("--seed", default=0, show_default=True, metavar="N", type=click.IntRange(0))
@flags.reading(without="--kind --text --label")
def plant(
    log: str,
    out: Path,
    name: str,
    behaviour: str,
    kind: Any,
    target: str | None,
    agreement: tuple[float, ...],
    environment: str | None,
    shuffle_starts: bool,
    seed: int,
    dir: str | None,
    **options: Any,
) -> None:
    """Add an attribute of known behaviour to a log.

    Audit the new log to see what the audit can find in data of this size and shape.
    """
    from procinv.reporting.spreadsheet import to_csv
    from procinv.workspace.storage import write_file
    from procinv_datasets import planting
    from procinv_datasets.flat import event_rows
    from procinv_datasets.xes import write_xes

    if not out.name.lower().endswith(_FORMATS):
        raise ProcinvError(f"Cannot write {out.name}. End --out in one of {', '.join(_FORMATS)}.")
    schedule: dict[str, Any] = {"behaviour": behaviour, "agreement": agreement or None}
    planting.check_behaviour(**schedule, environment=environment)
    events = procinv.read_log(log, **options)
    terminal.warn(*events.warnings)
    if shuffle_starts:
        events = planting.shuffle_start_times(events, seed)
    if behaviour not in planting.LEAKS:
        target = target or planting.telling_activity(events)
    planted = planting.plant(
        events, name, kind=kind, activity=target, environment=environment, seed=seed, **schedule
    )
    if out.name.lower().endswith((".xes", ".xes.gz")):
        write_xes(planted, out)
    else:
        table = to_csv(event_rows(planted)).encode()
        write_file(out, gzip.compress(table, 3, mtime=0) if out.suffix.lower() == ".gz" else table)
    how = " then ".join(f"{share:.0%}" for share in agreement) or behaviour
    about = f", about whether a case contains '{target}'" if target else ""
    terminal.say(f"Wrote {out}: {planted.case_count:,} cases with '{name}' ({how}){about}.")
    terminal.aside("To see what the audit makes of it, prepare that file and run `procinv audit`.")
    facts = {"out": out, "name": name, "target": target, "cases": planted.case_count}
    terminal.document(facts | schedule)


@click.group
@flags.workspace
def datasets(dir: str | None) -> None:
    """List and download public data sets.

    Files are looked for in the folder that PROCINV_DATA names, then among the downloads. Those go
    to PROCINV_CACHE, else to your cache folder, and serve every workspace.
    """


@datasets.command("list", cls=Command)
def list_datasets(dir: str | None, progress: Progress) -> None:
    """Show each data set with its source, citation and terms."""
    from procinv_datasets.catalogue import catalogue, locate

    terminal.document({"datasets": [_shown(each, locate(each)) for each in catalogue().values()]})


@datasets.command("fetch", cls=Command)
@click.argument("name")
@click.option("--original", is_flag=True, help="Download it even if a sample is on this machine.")
def fetch_dataset(name: str, dir: str | None, **options: Any) -> None:
    """Download a data set unless it is on this machine, and say where it is."""
    from procinv_datasets.catalogue import dataset_named
    from procinv_datasets.downloads import fetch

    dataset, found = dataset_named(name), fetch(name, **options)
    terminal.document(_shown(dataset, found))
    if found.origin != dataset.files[0].origin:
        terminal.note(f"This is a {found.origin} copy. --original downloads the published data.")


def _shown(dataset: "Dataset", found: "LocalData | None") -> dict[str, Any]:
    """Show it in words, and return its document."""
    terminal.say(terminal.styled(dataset.name, "bold"), f"  {dataset.title}")
    lines = [("Source", dataset.source), ("Cite", dataset.citation), ("Terms", dataset.terms)]
    if found:
        lines += [("Data", found.origin), *(("File", str(path)) for path in found.paths)]
    else:
        lines.append(("File", f"not here: procinv datasets fetch {dataset.name}"))
    for label, text in lines:
        terminal.say(terminal.styled(f"  {label:7}", "dim"), text)
    terminal.say()
    keys = ("name", "kind", "title", "source", "citation", "terms")
    here = {"data": found and found.origin, "paths": found.paths if found else []}
    return {key: getattr(dataset, key) for key in keys} | {"available": bool(found)} | here
