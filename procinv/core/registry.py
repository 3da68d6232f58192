"""The methods, learners and targets by name. Listing them imports neither torch nor pandas."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from procinv.core.errors import unknown_name


@dataclass(frozen=True)
class Entry:
    summary: str
    home: str
    """The class, as `module:name`. It is imported when first used."""


METHODS = {
    "erm": Entry(
        "ordinary training, with no guard against spurious attributes",
        "procinv.learning.methods.erm:Erm",
    ),
    "inv-erm": Entry(
        "ordinary training without the attributes taken to be spurious",
        "procinv.learning.methods.inv_erm:InvErm",
    ),
    "irm": Entry(
        "training with a penalty on what differs between environments",
        "procinv.learning.methods.irm:Irm",
    ),
    "easp": Entry(
        "the paper's method, whose masks suppress the attributes that the network leans on",
        "procinv.learning.methods.easp:Easp",
    ),
    "easp-audit": Entry(
        "training without what an audit of the training cases finds unsafe",
        "procinv.learning.methods.easp_audit:EaspAudit",
    ),
}
LEARNERS = {
    "lstm": Entry("the masked network", "procinv.learning.learners.lstm.learner:LstmLearner"),
    "boosting": Entry(
        "boosted trees", "procinv.learning.learners.boosting.learner:BoostingLearner"
    ),
    "blend": Entry(
        "a blend of the network and boosted trees", "procinv.learning.learners.blend:BlendLearner"
    ),
}
TARGETS = {
    "next-time": Entry(
        "the wait for the next event", "procinv.learning.targets.next_time:NextTime"
    ),
    "remaining-time": Entry(
        "the time to the case's last event", "procinv.learning.targets.remaining_time:RemainingTime"
    ),
    "suffix": Entry("the activities still to come", "procinv.learning.targets.suffix:Suffix"),
}
"""Those that a run may forecast beside the next activity and any outcomes."""


def implementation(what: str, name: str, entries: Mapping[str, Entry]) -> Any:
    """The class of that name. An unknown name is refused with the valid ones."""
    if name not in entries:
        raise unknown_name(what, name, entries)
    return resolve_name(entries[name].home)
