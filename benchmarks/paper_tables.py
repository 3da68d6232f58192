"""Fill docs/paper.md's tables, and draw its figures, from what `procinv reproduce` wrote.

    python benchmarks/paper_tables.py procinv-out/reproduce

The results are copied to docs/paper/, and an experiment that the folder lacks keeps those there.
"""

import sys
from pathlib import Path

from doc_tables import fill, markdown
from procinv.comparison.plots import to_png
from procinv.workspace.storage import read_document, write_document, write_file
from procinv_datasets.paper.experiments import BENCHMARKS, EXPERIMENTS
from procinv_datasets.paper.figures import figures_of
from procinv_datasets.paper.recipes import tuned_changes, tuned_recipe
from procinv_datasets.paper.reproduction import Reproduction
from procinv_datasets.paper.tables import Table, results_table, sizes_table

DOCS = Path(__file__).parents[1] / "docs"
FIGURES = ("bpic2018", "bpic2019", "segmentation")
TUNED = (
    "batch_size",
    "learning_rate",
    "l1",
    "l2",
    "penalty",
    "penalty_start",
    "attribute_pace",
    "averaging",
)


def settings_table() -> Table:
    rows = []
    for name in BENCHMARKS:
        for method in tuned_changes()[name]:
            recipe = tuned_recipe(name, method)
            values = (f"{recipe[key]:g}" if key in recipe else "" for key in TUNED)
            rows.append((f"{name}, {method}", *values))
    return Table("The chosen settings", ("", *(f"`{key}`" for key in TUNED)), tuple(rows))


def main(folder: Path) -> None:
    tables, sizes = {"settings": settings_table()}, {}
    for name in EXPERIMENTS:
        fresh, kept = folder / f"{name}.json", DOCS / "paper" / f"{name}.json"
        result = read_document(fresh if fresh.exists() else kept, Reproduction)
        if result.settings:
            sys.exit(f"{fresh} was made with --set. The page shows the recipes as they are.")
        write_document(kept, result)
        tables[name] = results_table(result.rows)
        sizes |= {size.benchmark: size for size in result.datasets}
        if name in FIGURES:
            for stem, figure in figures_of(result.rows).items():
                write_file(DOCS / "paper" / f"{stem}.png", to_png(figure))
    tables["sizes"] = sizes_table(list(sizes.values()))
    for name, table in tables.items():
        fill(DOCS / "paper.md", name, f"**{table.title}**\n\n{markdown(table.columns, table.rows)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
