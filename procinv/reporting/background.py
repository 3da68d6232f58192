"""What a reader needs in order to judge the findings: what the figures mean, and their source."""

from collections.abc import Sequence

from procinv.core.options.reading import DataKind
from procinv.core.options.training import TrainOptions
from procinv.core.registry import LEARNERS, METHODS
from procinv.core.verdicts import Audit
from procinv.core.wording import counted, listed
from procinv.learning.learners.base import SUPPRESSED_BELOW
from procinv.learning.targets.base import Target
from procinv.preparation.prepared import DataSummary
from procinv.preparation.summary import open_rule
from procinv.runs.record import RunRecord

UNITS: dict[DataKind, str] = {"log": "case", "text": "text", "sensor": "window"}
SUPPRESSED = "The network leaned on it, so EASP shut it out. That alone does not make it spurious."
MASKS = (
    "A mask falls as far as the network leans on its attribute, spurious or not. Its sigmoid is "
    f"the gate, and a gate under {SUPPRESSED_BELOW} suppresses the attribute. Worth is what the "
    "attribute adds to accuracy, in percentage points."
)


def heading_of(target: Target, kind: DataKind) -> str:
    """For a column. Texts and sensor windows have one forecast, their label."""
    return target.name if kind == "log" else "label"


def title_of(target: Target, kind: DataKind) -> str:
    return target.title if kind == "log" else "the label"


def scope_note(audit: Audit | None) -> str:
    """For a run that holds no audit of the whole log."""
    result = "the verdicts cover the training cases only" if audit else "there are no verdicts"
    return (
        "The data that this run was trained on are no longer in the workspace, and the run stored "
        f"no audit of them all, so {result}. Prepare that file again to get the full report."
    )


def examples_sentence(options: TrainOptions, kind: DataKind) -> str:
    """What the prefix and the windows come to."""
    if kind != "log":
        return f"The model reads one {UNITS[kind]} and its attributes, and predicts its label."
    if options.prefix is None:
        return "The model reads the whole case so far, and every position is an example."
    events = "event" if options.prefix == 1 else f"{options.prefix} events"
    examples = {
        "all": "every position is an example",
        "full": f"only positions with the full {events} behind them are examples",
        "first": f"each case gives one example, its first {events}",
    }[options.windows]
    return f"The model reads a case's last {events}, and {examples}."


def size_of(data: DataSummary) -> str:
    cases = counted(data.cases, UNITS[data.kind])
    if data.kind != "log":
        return f"{cases}, {counted(data.labels, 'label')}"
    activities = "1 activity" if data.labels == 1 else f"{data.labels:,} activities"
    return f"{cases}, {counted(data.events, 'event')}, {activities}"


def parts_of(data: DataSummary) -> str:
    sizes = data.train_cases, data.validation_cases, data.test_cases
    return "{:,} training, {:,} validation, {:,} held out".format(*sizes)


def period_of(first: str | None, last: str | None) -> str:
    return f"{first[:10]} to {last[:10]}" if first and last else ""


def data_facts(record: RunRecord) -> dict[str, str]:
    """How the file was read and split. A fact that does not apply is empty."""
    data, preparation = record.data, record.preparation
    levels = [attribute.level for attribute in record.attributes]
    by_level = f"{levels.count('case')} of cases, {levels.count('event')} of events"
    return {
        "File": data.source,
        "Size": size_of(data),
        "Period": period_of(data.first_time, data.last_time),
        "Attributes": by_level if data.kind == "log" else str(len(levels)),
        "Split": data.split,
        "Parts": parts_of(data),
        "Open cases": f"{data.open_cases:,}, not taken as ended" if data.open_cases else "",
        "Taken as open": f"cases {rule}" if (rule := open_rule(preparation)) else "",
        "Environment": preparation.environment or "",
        "Kept together": preparation.group or "",
        "Ignored": _all(preparation.ignore),
        "Known late": _all([f"{a} after {b}" for a, b in preparation.known_after.items()]),
    }


def model_facts(name: str, record: RunRecord) -> dict[str, str]:
    """How the model was trained."""
    options, learner = record.options, record.options.learner
    outcomes = options.outcome | options.outcome_if
    return {
        "Run": name,
        "Method": f"{options.method}: {METHODS[options.method].summary}",
        "Learner": f"{learner}: {LEARNERS[learner].summary}" if learner else "",
        "Outcomes": _all([f"{name}={pattern}" for name, pattern in outcomes.items()]),
        "Examples": examples_sentence(options, record.data.kind),
        "Cases from": options.since or "",
        "Dropped": _all(options.drop),
        "Kept": _all(options.keep),
        "Settings": _all([f"{key}={value}" for key, value in options.settings.items()]),
        "Training": f"{record.steps:,} steps in {record.seconds:.1f} s, seed {options.seed}",
    }


def _all(names: Sequence[str]) -> str:
    return listed(names, len(names))
