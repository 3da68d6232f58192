"""The targets that options ask for."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.options.training import TrainOptions
from procinv.core.registry import TARGETS, implementation
from procinv.learning.targets.base import Target
from procinv.learning.targets.column_outcome import ColumnOutcome
from procinv.learning.targets.next_activity import NextActivity
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime


def targets_of(options: TrainOptions) -> list[Target]:
    """The next activity, the others in the registry's order, and the outcomes last."""
    if twice := options.outcome.keys() & options.outcome_if.keys():
        raise ProcinvError(f"Two outcomes are called '{min(twice)}'. Give each a name of its own.")
    asked = {name: implementation("target", name, TARGETS)() for name in options.target}
    return [
        NextActivity(),
        *(asked[name] for name in TARGETS if name in asked),
        *starmap(Outcome, options.outcome.items()),
        *starmap(ColumnOutcome, options.outcome_if.items()),
    ]


def agreeing(targets: Iterable[Target], columns: dict[str, Any]) -> dict[str, Any]:
    """The columns of several targets, changed where they contradict each other."""
    return columns | {
        name: np.minimum(columns[name], columns[bound])
        for target in targets
        for name, bound in target.at_most.items()
        if name in columns and bound in columns
    }


def backtested_targets(options: TrainOptions) -> list[Target]:
    """With the remaining time, asked for or not, since deadlines and the backlog rest on it."""
    with_time = replace(options, target=(*options.target, RemainingTime.name))
    return [target for target in targets_of(with_time) if target.backtested]
