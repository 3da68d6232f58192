"""`procinv datasets list` and `procinv datasets fetch`."""

from typing import TYPE_CHECKING, Any

import click

from procinv_cli import flags, terminal

if TYPE_CHECKING:
    from procinv_datasets.catalogue import Dataset, LocalData


@click.group("datasets")
@flags.workspace
def command(workspace: str | None) -> None:
    """List and download public data sets.

    Files are looked for in the folder that PROCINV_DATA names, then among the downloads. Those go
    to PROCINV_CACHE, else to your cache folder, and serve every workspace.
    """


@command.command("list")
@flags.workspace
@flags.as_json
def list_datasets(workspace: str | None, as_json: bool) -> None:
    """Show each data set with its source, citation and terms."""
    from procinv_datasets.catalogue import catalogue, locate

    entries = [(dataset, locate(dataset)) for dataset in catalogue().values()]
    if as_json:
        terminal.print_json({"datasets": [_document(*entry) for entry in entries]})
        return
    for dataset, found in entries:
        _describe(dataset, found)


@command.command("fetch")
@click.argument("name")
@click.option("--original", is_flag=True, help="Download it even if a sample is on this machine.")
@flags.workspace
@flags.as_json
def fetch_dataset(name: str, original: bool, workspace: str | None, as_json: bool) -> None:
    """Download a data set unless it is on this machine, and say where it is."""
    from procinv_datasets.catalogue import dataset_named
    from procinv_datasets.downloads import fetch

    dataset = dataset_named(name)
    with terminal.progress() as progress:
        found = fetch(name, original=original, progress=progress)
    if as_json:
        terminal.print_json(_document(dataset, found))
    else:
        _describe(dataset, found)
    if found.origin != dataset.files[0].origin:
        terminal.note(f"This is a {found.origin} copy. --original downloads the published data.")


def _document(dataset: "Dataset", found: "LocalData | None") -> dict[str, Any]:
    keys = ("name", "kind", "title", "source", "citation", "terms")
    return {
        **{key: getattr(dataset, key) for key in keys},
        "available": found is not None,
        "data": found and found.origin,
        "paths": found.paths if found else [],
    }


def _describe(dataset: "Dataset", found: "LocalData | None") -> None:
    terminal.say(terminal.styled(dataset.name, "bold"), f"  {dataset.title}")
    lines = [("Source", dataset.source), ("Cite", dataset.citation), ("Terms", dataset.terms)]
    if found:
        lines += [("Data", found.origin), *(("File", str(path)) for path in found.paths)]
    else:
        lines.append(("File", f"not here: procinv datasets fetch {dataset.name}"))
    for label, text in lines:
        terminal.say(terminal.styled(f"  {label:7}", "dim"), text)
    terminal.say()
