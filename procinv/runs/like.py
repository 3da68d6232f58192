"""A run's options, but for those given now."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from procinv.core.options.building import build_options
from procinv.core.options.training import TrainOptions
from procinv.learning.methods.base import method_named


def options_like(earlier: TrainOptions, given: Mapping[str, Any]) -> TrainOptions:
    """What only followed from an option that is now replaced does not carry over."""
    now = build_options(TrainOptions, given)
    kept = replace(
        earlier,
        drop=tuple(name for name in earlier.drop if name not in now.keep),
        keep=tuple(name for name in earlier.keep if name not in now.drop),
    )
    if given.get("method", earlier.method) != earlier.method:
        old, new = method_named(earlier.method), method_named(now.method)
        known = {item.name for item in fields(new.settings_type)}
        unchosen = new.needs_network or earlier.learner == old.default_learner
        kept = replace(
            kept,
            learner=None if unchosen else earlier.learner,
            settings={key: value for key, value in earlier.settings.items() if key in known},
        )
    return replace(kept, **{name: getattr(now, name) for name in given})
