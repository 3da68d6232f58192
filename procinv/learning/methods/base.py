"""What a method decides."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from procinv.core.errors import ProcinvError, unknown_name
from procinv.core.log import EventLog
from procinv.core.options.building import build_options
from procinv.core.options.reading import DataKind
from procinv.core.options.training import TrainOptions
from procinv.core.registry import LEARNERS, METHODS, implementation
from procinv.core.verdicts import Audit
from procinv.learning.learners.settings import KIND_DEFAULTS, Settings

if TYPE_CHECKING:
    from procinv.learning.learners.lstm.objective import Objective


@dataclass(frozen=True)
class Selection:
    """What becomes of the attributes."""

    left_out: set[str] = field(default_factory=set)
    on_trial: set[str] = field(default_factory=set)
    """Read only if the validation cases show that they help."""
    known_after: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Read only once one of these activities has happened."""

    def overruled(self, options: TrainOptions) -> "Selection":
        """By `--drop` and `--keep`."""
        kept, named = set(options.keep), {*options.keep, *options.drop}
        known_after = {name: steps for name, steps in self.known_after.items() if name not in named}
        return Selection((self.left_out | named) - kept, self.on_trial - named, known_after)


class Method:
    settings_type: ClassVar[type[Settings]] = Settings
    needs_audit: ClassVar[bool] = False
    default_learner: ClassVar[str] = "lstm"
    needs_network: ClassVar[str | None] = None
    """Why the method works with no other learner, if so."""

    def select(self, log: EventLog, options: TrainOptions, audit: Audit | None) -> Selection:
        return Selection()

    def objective(self) -> "type[Objective]":
        from procinv.learning.learners.lstm.objective import Objective  # late: it imports torch

        return Objective

    def learner(self, options: TrainOptions) -> str:
        name = options.learner or self.default_learner
        if name not in LEARNERS:
            raise unknown_name("learner", name, LEARNERS)
        if self.needs_network and name != "lstm":
            raise ProcinvError(
                f"`--method {options.method}` cannot use `--learner {name}`: {self.needs_network}. "
                "Leave out --learner, or use --method easp-audit."
            )
        return name

    def settings(self, options: TrainOptions, kind: DataKind) -> Settings:
        given = KIND_DEFAULTS[kind] | options.settings
        return build_options(self.settings_type, given, what="setting")


def method_named(name: str) -> Method:
    method: Method = implementation("method", name, METHODS)()
    return method
