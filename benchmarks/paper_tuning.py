"""Search the settings for the paper's benchmarks, and record the trials and the choice.

    python benchmarks/paper_tuning.py

It reads the data through PROCINV_DATA, and resumes from the workspace that PROCINV_DIR names.
"""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from procinv.comparison.grid import Grid
from procinv.storage import workspace_path, write_file
from procinv_datasets.paper.experiments import BENCHMARKS
from procinv_datasets.paper.sources import load_benchmark
from procinv_datasets.paper.tuning import best_changes, search, with_shuffled_environments

ROOT = Path(__file__).parents[1]


def main() -> None:
    grid = Grid(workspace_path(None) / "reproduce" / "finished")
    benchmarks = [load_benchmark(name) for name in BENCHMARKS]
    trials = search(benchmarks, grid)
    controls = with_shuffled_environments(benchmarks, trials, grid)
    table = pd.json_normalize([asdict(trial) for trial in trials + controls])
    table = table.round({"accuracy": 4, "train_accuracy": 4})
    write_file(ROOT / "docs/paper/tuning.csv", table.to_csv(index=False))
    chosen = json.dumps(best_changes(trials), indent=2)
    write_file(ROOT / "datasets/procinv_datasets/paper/tuned.json", chosen + "\n")
    print(table.to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
