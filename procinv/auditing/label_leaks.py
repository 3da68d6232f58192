"""The attributes that give away a forecast whose truth is itself a column."""

from procinv.learning.targets.base import Target
from procinv.preparation.prepared import Prepared


def label_leaks(prepared: Prepared, target: Target) -> dict[str, str]:
    """Each with the reason. Values that the file dates are no leak, since they were known then."""
    if (label := target.last_values(prepared.examples)) is None:
        return {}
    from procinv.auditing.leakage.screens import computed_from  # late: few runs need it

    log, column = prepared.examples.log, label[0].name
    computed = {name for values in label for name in computed_from(log, values)}
    leaks = {}
    for attribute in log.attributes:
        name = attribute.name
        undated = not attribute.dated and name not in prepared.options.known_in_time
        if name == column and (log.per_case(attribute) or (undated and name in computed)):
            leaks[name] = f"It holds the last value, by which {target.title} is defined."
        elif undated and name in computed:
            leaks[name] = (
                f"From a case's first event, it all but settles the last value of '{column}' or "
                "follows from it, so one seems to be computed from the other."
            )
    return leaks
