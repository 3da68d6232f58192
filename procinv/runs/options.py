"""The options of a training: checked before any long work, or taken from another run."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from procinv.auditing.label_leaks import label_leaks
from procinv.core.errors import ProcinvError
from procinv.core.names import attributes_matching
from procinv.core.options.building import build_options
from procinv.core.options.training import TrainOptions
from procinv.core.wording import quoted
from procinv.learning.methods.base import method_named
from procinv.learning.targets.choosing import targets_of
from procinv.preparation.prepared import Part, Prepared
from procinv.runs.recent import started_since


def check_options(options: TrainOptions, prepared: Prepared) -> TrainOptions:
    """The options with their learner named, and with attributes spelled as the data do."""
    kind = prepared.examples.kind
    if options.prefix is None and options.windows != "all":
        raise ProcinvError(f"`--windows {options.windows}` needs a length. Add --prefix N.")
    if options.prefix is not None and options.prefix < 1:
        raise ProcinvError("--prefix counts events, so it must be 1 or more.")
    if options.prefix is not None and kind != "log":
        raise ProcinvError(f"--prefix counts events, and these are {kind} data. Leave it out.")
    if options.seed < 0:
        raise ProcinvError("--seed must be 0 or more.")
    if options.since is not None:
        recent = started_since(prepared.examples.log, options.since)
        if not recent[prepared.parts != Part.TEST].any():
            raise ProcinvError(
                f"Only held-out cases start on or after {options.since}. Give --since an earlier "
                "date, or prepare again with a smaller --test-share."
            )
    method = method_named(options.method)
    method.settings(options, kind)
    training = prepared.select(Part.TRAIN, Part.VALIDATION)
    for target in targets_of(options):
        target.check(prepared.examples)
        target.check_learnable(training)
    drop, keep = _dropped_and_kept(options, [item.name for item in training.log.attributes])
    if keep and (kept := sorted({*keep} & {*withheld(options, prepared)})):
        raise ProcinvError(
            f"{quoted(kept)} would give away an outcome, whose last value is never an input. "
            "Another attribute is read if you prepare with --known-in-time ATTR."
        )
    return replace(options, drop=drop, keep=keep, learner=method.learner(options))


def withheld(options: TrainOptions, prepared: Prepared) -> tuple[str, ...]:
    """What gives an outcome's column away. No model of the run reads it, whatever the method."""
    return tuple(name for target in targets_of(options) for name in label_leaks(prepared, target))


def _dropped_and_kept(options: TrainOptions, names: list[str]) -> tuple[tuple[str, ...], ...]:
    """A name makes an exception to a wildcard of the other flag."""
    drop, keep = (attributes_matching(given, names) for given in (options.drop, options.keep))
    both = set(drop) & set(keep)
    if unsettled := {name for name in both if (name in options.drop) == (name in options.keep)}:
        raise ProcinvError(f"'{min(unsettled)}' is named by both --drop and --keep. Choose one.")
    return tuple(
        tuple(name for name in found if name not in both or name in given)
        for found, given in ((drop, options.drop), (keep, options.keep))
    )


def options_like(earlier: TrainOptions, given: Mapping[str, Any]) -> TrainOptions:
    """But for those `given`. What only followed from one of those does not carry over."""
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
