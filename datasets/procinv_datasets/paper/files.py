"""Results on disk: for each experiment a CSV, a JSON document and its plots."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd

from procinv.comparison.plots import to_png
from procinv.reporting.spreadsheet import to_csv
from procinv.workspace.storage import write_document, write_file
from procinv_datasets.paper.experiments import EXPERIMENTS
from procinv_datasets.paper.figures import figures_of
from procinv_datasets.paper.reproduction import Reproduction


def earlier_results(folder: Path) -> list[Path]:
    """The files in `folder` that `save_reproduction` may replace."""
    ours = ("datasets", *EXPERIMENTS)
    return [path for path in folder.glob("*.*") if path.stem.split("-")[0] in ours]


def save_reproduction(reproduction: Reproduction, folder: Path) -> None:
    write_file(folder / "datasets.csv", to_csv(pd.DataFrame(map(asdict, reproduction.datasets))))
    for experiment in reproduction.experiments:
        part = reproduction.only(experiment)
        write_file(folder / f"{experiment}.csv", to_csv(part.table))
        write_document(folder / f"{experiment}.json", part)
        for name, figure in figures_of(part.rows).items():
            write_file(folder / f"{name}.png", to_png(figure))
