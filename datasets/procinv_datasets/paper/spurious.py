"""The spurious attributes of the paper's sections 4.3 to 4.5, added to a benchmark's data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from procinv.core.log import Ints
from procinv.preparation.prepared import Part, Prepared
from procinv_datasets.assembly import with_attributes
from procinv_datasets.paper.sources import PREFIXES, BenchmarkName

TEST_AGREEMENT = 0.1

_Values = Callable[[Ints, Generator], Any]
"""An attribute's values, from the class or family that it points to in each case."""


def _one_of(*names: str) -> _Values:
    return lambda pointed, _: np.array(names)[pointed]


def _within(*ranges: tuple[float, float]) -> _Values:
    return lambda pointed, rng: rng.uniform(*np.array(ranges)[pointed].T)


def _in_unit_interval(pointed: Ints, _: Generator) -> Any:
    return pointed / pointed.max()


ATTRIBUTES: dict[BenchmarkName, dict[str, _Values]] = {
    "sst2": {"punctuation": _one_of(".", "!")},
    "agnews": {"punctuation": _one_of(".", "!", "@", "^")},
    "har": {"colour": _in_unit_interval, "sensor type": _in_unit_interval},
    "bpic2018": {"area": _within((5250, 10_000), (500, 5250))},
    "bpic2019": {
        "item type": _one_of("I1", "I2"),
        "valuation": _within((50_000, 100_000), (500, 5000)),
    },
}


@dataclass(frozen=True)
class Conditions:
    agreements: tuple[float, ...] = (0.8, 0.9)
    """In each training environment, how often an attribute points to the truth."""
    label_noise: float = 0.0


USUAL: dict[BenchmarkName, Conditions] = {
    "sst2": Conditions(label_noise=0.25),
    "agnews": Conditions(),
    "har": Conditions(),
    "bpic2018": Conditions((0.85, 0.9, 0.95)),
    "bpic2019": Conditions(),
}


@dataclass(frozen=True)
class Augmentation:
    """Draws the label noise, the environments and the attributes of one run."""

    benchmark: BenchmarkName
    conditions: Conditions
    seed: int
    tuning: bool = False
    """Drop the test cases, and score on the validation cases with the attributes at chance."""

    def __call__(self, data: Prepared) -> Prepared:
        if self.tuning:
            data = _validation_as_test(data)
        rng = np.random.default_rng(self.seed)
        examples, test = data.examples, data.parts == Part.TEST
        last = examples.log.offsets[1:] - 1
        codes, classes = examples.labels.codes.copy(), len(examples.labels.categories)
        codes[last] = _mistaken(codes[last], classes, self.conditions.label_noise, rng)

        truth = codes[last].astype(np.int64)
        if self.benchmark in PREFIXES:
            truth, classes = np.minimum(truth, 1), 2
        environments = self._environments(data, rng)
        agreement = np.array([*self.conditions.agreements, TEST_AGREEMENT])[environments]
        columns = {}
        for name, values in ATTRIBUTES[self.benchmark].items():
            pointed = _mistaken(truth, classes, 1 - agreement, rng, self.benchmark == "har")
            if self.tuning:
                pointed[test] = rng.integers(classes, size=test.sum())
            columns[name] = values(pointed, rng)
        augmented = replace(
            examples,
            log=with_attributes(examples.log, columns),
            labels=pd.Categorical.from_codes(codes, dtype=examples.labels.dtype),
            environments=pd.Categorical(environments.astype(str)),
        )
        return replace(data, examples=augmented, fingerprint=f"{data.fingerprint} {self}")

    def _environments(self, data: Prepared, rng: Generator) -> Ints:
        """The data's own, else equal ones at random. The test cases form the last."""
        count, training = len(self.conditions.agreements), data.parts != Part.TEST
        own = data.examples.environments
        environments = np.full(len(training), count)
        environments[training] = (
            rng.permutation(int(training.sum())) % count if own is None else own.codes[training]
        )
        return environments


def _mistaken(
    truth: Any, classes: int, chance: Any, rng: Generator, next_only: bool = False
) -> Ints:
    """Each class, or with that `chance` another one: any, or only the next."""
    shift = 1 if next_only else rng.integers(1, classes, len(truth))
    return np.asarray((truth + shift * (rng.random(len(truth)) < chance)) % classes)


def _validation_as_test(data: Prepared) -> Prepared:
    parts = data.parts[data.parts != Part.TEST]
    return replace(
        data,
        examples=data.select(Part.TRAIN, Part.VALIDATION),
        parts=np.where(parts == Part.VALIDATION, Part.TEST, Part.TRAIN).astype(np.int8),
    )
