"""The paper's experiments as cells: one method under one set of conditions on one benchmark."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from procinv.comparison.grid import Job
from procinv.core.options.training import TrainOptions
from procinv_datasets.paper.recipes import Settings, tuned_recipe
from procinv_datasets.paper.sources import PREFIXES, Benchmark, BenchmarkName
from procinv_datasets.paper.spurious import USUAL, Augmentation, Conditions

PaperMethod = Literal["erm", "irm", "irm5", "easp", "inv-erm"]

BENCHMARKS: tuple[BenchmarkName, ...] = get_args(BenchmarkName)
METHODS: tuple[PaperMethod, ...] = get_args(PaperMethod)

_SEGMENTATION_ERRORS = (0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
_ABLATIONS: dict[str, Settings] = {
    "whole": {},
    "no masks": {"masks": False},
    "no absolute value": {"absolute": "none"},
    "no scaling": {"scaling": 1.0},
}
_ABSOLUTES: dict[str, Settings] = {
    "all": {"absolute": "all"},
    "attributes": {"absolute": "attributes"},
    "sequence": {},
    "none": {"absolute": "none"},
}


@dataclass(frozen=True)
class Cell:
    benchmark: BenchmarkName
    method: PaperMethod
    prefix: int | None = None
    variant: str | None = None
    """The part of EASP that is changed, by `changes`."""
    changes: Settings = field(default_factory=dict)
    conditions: Conditions | None = None
    segmentation_error: float = 0.0

    @property
    def conditions_in_force(self) -> Conditions:
        return self.conditions or USUAL[self.benchmark]

    @property
    def trained_as(self) -> str:
        return "irm" if self.method == "irm5" else self.method

    def job(self, benchmark: Benchmark, seed: int, overrides: Settings) -> Job:
        """What a method cannot see is left out of its job, so that cells can share it."""
        method = self.trained_as
        settings = tuned_recipe(self.benchmark, method) | overrides | self.changes
        conditions = self.conditions_in_force
        if method == "irm":
            settings["segmentation_error"] = self.segmentation_error
        if method == "inv-erm":
            conditions = Conditions(USUAL[self.benchmark].agreements, conditions.label_noise)
        options = TrainOptions(method, self.prefix, seed=seed, device="cpu", settings=settings)
        return Job(benchmark.data, options, Augmentation(self.benchmark, conditions, seed))


def usual_prefix(benchmark: BenchmarkName) -> int | None:
    """What a process benchmark is run at, outside Figure 2."""
    return 7 if benchmark in PREFIXES else None


def _every_method(
    benchmark: BenchmarkName, prefix: int | None = None, conditions: Conditions | None = None
) -> Iterator[Cell]:
    for method in METHODS:
        error = 0.05 if method == "irm5" else 0.0
        yield Cell(benchmark, method, prefix, conditions=conditions, segmentation_error=error)


def _main(benchmark: BenchmarkName) -> list[Cell]:
    return [cell for n in PREFIXES.get(benchmark, [None]) for cell in _every_method(benchmark, n)]


def _easp_variants(variants: dict[str, Settings]) -> list[Cell]:
    return [
        Cell(benchmark, "easp", usual_prefix(benchmark), name, changes)
        for benchmark in BENCHMARKS
        for name, changes in variants.items()
    ]


def _spread_evenly(environments: int) -> Conditions:
    agreements = np.linspace(0.7, 0.9, environments).round(4)
    return Conditions(tuple(agreements.tolist()), USUAL["sst2"].label_noise)


EXPERIMENTS: dict[str, list[Cell]] = {
    **{benchmark: _main(benchmark) for benchmark in BENCHMARKS},
    "segmentation": [
        Cell("sst2", method, segmentation_error=error)
        for error in _SEGMENTATION_ERRORS
        for method in METHODS
        if method in ("erm", "irm", "easp")
    ],
    "ablation": _easp_variants(_ABLATIONS),
    "absolute": _easp_variants(_ABSOLUTES),
    "unpredictive": list(_every_method("sst2", conditions=Conditions(label_noise=0.5))),
    "weak": list(_every_method("sst2", conditions=Conditions((0.6, 0.7), label_noise=0.25))),
    "environments": [
        cell
        for count in (2, 4, 6, 8)
        for cell in _every_method("sst2", conditions=_spread_evenly(count))
    ],
}
