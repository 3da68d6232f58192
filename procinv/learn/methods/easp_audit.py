"""The masked network with masks set by the audit: a gate is shut or open, and stays so."""

from collections.abc import Sequence

from procinv.learn.methods.erm import Erm
from procinv.log import Attribute
from procinv.options import TrainOptions
from procinv.verdicts import Audit


class EaspAudit(Erm):
    needs_audit = True

    @classmethod
    def left_out(
        cls, attributes: Sequence[Attribute], options: TrainOptions, audit: Audit | None
    ) -> set[str]:
        assert audit is not None
        return set(audit.named("spurious", "leak", "identifier", "uninformative"))
