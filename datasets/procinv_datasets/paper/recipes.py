"""The settings that each method is trained with on each benchmark."""

import tomllib
from functools import cache
from importlib.resources import files

import msgspec

from procinv.core.options.training import SettingValue
from procinv_datasets.paper.sources import BenchmarkName

Settings = dict[str, SettingValue]

_APPENDIX = tomllib.loads(files(__package__).joinpath("appendix.toml").read_text("utf-8"))


def appendix_recipe(benchmark: BenchmarkName, method: str) -> Settings:
    """The paper's appendix, but for the batch sizes. The search starts from here."""
    role = method if method in ("irm", "easp") else "erm"
    rate, weight = _APPENDIX["rates"][benchmark][role]
    regulariser = "l1" if role == "easp" else "l2"
    settings: Settings = _APPENDIX["plain"] | _APPENDIX["networks"][benchmark]
    settings |= {"learning_rate": rate, regulariser: weight}
    if role != "erm":
        penalty, start = (7500.0, 100) if benchmark in ("sst2", "agnews") else (10.0, 5)
        settings |= {"penalty": penalty, "penalty_start": start, "split_penalty": True}
    if role == "easp":
        settings |= {"scaling": 10.0, "warm_up": 50, "mean_rate": 0.01, "variance_memory": 0.99}
    return settings


def tuned_recipe(benchmark: BenchmarkName, method: str) -> Settings:
    return appendix_recipe(benchmark, method) | tuned_changes()[benchmark][method]


@cache
def tuned_changes() -> dict[BenchmarkName, dict[str, Settings]]:
    """What benchmarks/paper_tuning.py chose, as changes to the appendix."""
    stored = files(__package__).joinpath("tuned.json").read_bytes()
    return msgspec.json.decode(stored, type=dict[BenchmarkName, dict[str, Settings]])
