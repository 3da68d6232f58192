"""A wrong call is refused before any long work."""

from dataclasses import replace

from procinv.core.errors import ProcinvError
from procinv.core.examples import Examples
from procinv.core.options.training import TrainOptions
from procinv.learning.methods.base import method_named
from procinv.learning.targets.base import Target
from procinv.learning.targets.choosing import targets_of
from procinv.learning.targets.outcome import Outcome
from procinv.preparation.prepared import Part, Prepared
from procinv.preparation.rules import attributes_matching
from procinv.runs.recent import started_since


def check_options(options: TrainOptions, prepared: Prepared) -> TrainOptions:
    """The options with their learner named, and with attributes spelled as the data do."""
    kind = prepared.examples.kind
    if options.prefix is None and options.windows != "all":
        raise ProcinvError(f"--windows {options.windows} needs a length. Add --prefix N.")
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
    for target in targets_of(options)[1:]:
        target.check(prepared.examples)
        _check_learnable(target, prepared.select(Part.TRAIN, Part.VALIDATION))
    drop, keep = _dropped_and_kept(options, [it.name for it in prepared.examples.log.attributes])
    return replace(options, drop=drop, keep=keep, learner=method.learner(options))


def _check_learnable(target: Target, training: Examples) -> None:
    if not target.truth(training).known.any():
        raise ProcinvError(
            f"No training case shows the truth of '{target.name}': all are open, or lack times or "
            "a second event. Say how cases end with --end-activity, or leave this target out."
        )
    if isinstance(target, Outcome) and not target.matches(training.log).any():
        raise ProcinvError(
            f"Only held-out cases have an activity that matches '{target.pattern}', so there is "
            "nothing to learn it from. Prepare again with --split random or --test-share 0."
        )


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
