"""The targets that options ask for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from procinv.core.options.training import TrainOptions
from procinv.core.registry import TARGETS, implementation
from procinv.learning.targets.base import Target
from procinv.learning.targets.next_activity import NextActivity
from procinv.learning.targets.outcome import Outcome
from procinv.learning.targets.remaining_time import RemainingTime


def targets_named(names: Iterable[str], outcomes: Mapping[str, str]) -> list[Target]:
    """In the registry's order, whatever the order of the flags, and the outcomes last."""
    asked = {name: implementation("target", name, TARGETS)() for name in names}
    named = [asked[name] for name in TARGETS if name in asked]
    return [*named, *(Outcome(name, pattern) for name, pattern in outcomes.items())]


def targets_of(options: TrainOptions) -> list[Target]:
    """The next activity first."""
    return [NextActivity(), *targets_named(options.target, options.outcome)]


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
