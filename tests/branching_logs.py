"""A steady process with one choice to foretell, for tests of the audit and of planting."""

import numpy as np
import pandas as pd

from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from procinv_datasets.assembly import with_attributes
from small_logs import log_of


def branching_log(cases=3000, seed=0, share_of_x=0.4, **details):
    """A, B, then X or Y, some rework R, and one of three endings. A case starts every 6 hours."""
    random = np.random.default_rng(seed)
    choices = np.where(random.random(cases) < share_of_x, "X", "Y")
    reworks, endings = random.poisson(1.5, cases), random.choice(list("EFG"), cases)
    traces = [f"AB{c}{'R' * r}{e}" for c, r, e in zip(choices, reworks, endings, strict=True)]
    return log_of(traces, **{"starts": 6 * np.arange(cases), **details})


def with_columns(log, **columns):
    """The log with more case attributes, whose kinds follow their values."""
    for name, values in columns.items():
        if values.dtype.kind == "M":
            values = pd.to_datetime(values, utc=True)
        elif values.dtype.kind not in "fb":
            values = pd.Series(values).astype("str")
        log = with_attributes(log, {name: values})
    return log


def prepared_of(data, test=None, **options):
    examples = data if isinstance(data, Examples) else Examples.from_log(data)
    test = None if test is None else Examples.from_log(test)
    return prepare_examples(examples, PrepareOptions(**options), test=test)


def findings_of(data, scope="all", **options):
    audit = audit_prepared(prepared_of(data, **options), scope)
    return {finding.name: finding for finding in audit.attributes}


def is_worked_out(prepared, scope="all", target=None):
    """Whether asking for this audit makes it, as opposed to finding it stored."""
    steps = []
    audit_prepared(prepared, scope, lambda *step: steps.append(step), target=target)
    return bool(steps)


def verdicts_of(data, scope="all", **options):
    return {name: found.verdict for name, found in findings_of(data, scope, **options).items()}
