"""The targets that options ask for."""

from collections.abc import Iterable, Mapping

from procinv.core.options.training import TrainOptions
from procinv.core.registry import TARGETS, implementation
from procinv.learning.targets.base import Target
from procinv.learning.targets.next_activity import NextActivity
from procinv.learning.targets.outcome import Outcome


def targets_named(names: Iterable[str], outcomes: Mapping[str, str]) -> list[Target]:
    """In the registry's order, whatever the order of the flags, and the outcomes last."""
    asked = {name: implementation("target", name, TARGETS)() for name in names}
    named = [asked[name] for name in TARGETS if name in asked]
    return [*named, *(Outcome(name, pattern) for name, pattern in outcomes.items())]


def targets_of(options: TrainOptions) -> list[Target]:
    """The next activity first."""
    return [NextActivity(), *targets_named(options.target, options.outcome)]
