"""What a reader needs in order to judge the findings: what the figures mean, and their source."""

from collections.abc import Sequence

from procinv.core.registry import LEARNERS, METHODS
from procinv.core.verdicts import Audit
from procinv.core.wording import counted, listed
from procinv.learning.learners.base import SUPPRESSED_BELOW
from procinv.preparation.prepared import DataSummary
from procinv.preparation.summary import open_rule
from procinv.reporting.rows import AttributeRow
from procinv.runs.record import RunRecord
from procinv.runs.summary import UNITS, examples_sentence, learner_of, was_refitted


def scope_note(audit: Audit | None) -> str | None:
    """A caveat, unless the verdicts come from the whole of the data."""
    if audit is not None and audit.scope == "all":
        return None
    result = (
        "there are no verdicts" if audit is None else "the verdicts cover the training cases only"
    )
    return (
        "The data that this run was trained on are no longer in the workspace, and the run stored "
        f"no audit of them all, so {result}. Prepare that file again to get the full report."
    )


def mask_note(record: RunRecord) -> str:
    """What the masks of this run do and do not say."""
    if record.masks is None:
        return f"The method {record.options.method} has no masks."
    if record.masks.learned:
        has_events = any(attribute.level == "event" for attribute in record.attributes)
        exempt = has_events and record.settings.get("trust_events")
        return (
            "A mask falls when the weights that read an attribute keep moving, so it measures how "
            "much the network leaned on the attribute. It does not measure whether the attribute "
            f"is spurious: a steady, useful one falls just as far. Rank 1 is the lowest mask. "
            f"Its sigmoid is the gate; a gate under {SUPPRESSED_BELOW} suppresses the attribute."
        ) + (" Event attributes count as part of the sequence, and stay open." if exempt else "")
    return (
        "The masks of this run were set from the audit's verdicts, not learned. Each is simply "
        "open or shut, so a mask's rank adds nothing to the verdict."
    )


def worth_note(rows: Sequence[AttributeRow], record: RunRecord) -> str | None:
    """What the column of worths holds, for each source that it draws on."""
    sources = {row.worth_source for row in rows} - {None}
    if not sources:
        return None
    scored = record.evaluation.scored_on
    sentences = [f"Worth is what an attribute adds to {scored} accuracy, in percentage points."]
    if "model" in sources:
        model = "the first fit" if was_refitted(record) else "the model"
        sentences.append(f"Marked “model”, it is what {model} loses when the attribute is hidden.")
    if "audit" in sources:
        sentences.append(
            "Marked “audit”, it is what the attribute alone adds to a simple model of the sequence."
        )
    return " ".join([*sentences, "Below zero, the attribute does harm."])


def size_of(data: DataSummary) -> str:
    cases = counted(data.cases, UNITS[data.kind])
    if data.kind != "log":
        return f"{cases}, {counted(data.labels, 'label')}"
    activities = "1 activity" if data.labels == 1 else f"{data.labels:,} activities"
    return f"{cases}, {counted(data.events, 'event')}, {activities}"


def data_facts(record: RunRecord) -> dict[str, str]:
    """How the file was read and split."""
    data, preparation = record.data, record.preparation
    levels = [attribute.level for attribute in record.attributes]
    facts = {
        "File": data.source,
        "Size": size_of(data),
        "Period": f"{data.first_time[:10]} to {data.last_time[:10]}"
        if data.first_time and data.last_time
        else "",
        "Attributes": f"{levels.count('case')} of cases, {levels.count('event')} of events"
        if data.kind == "log"
        else str(len(levels)),
        "Split": data.split,
        "Parts": f"{data.train_cases:,} for training, {data.validation_cases:,} for validation, "
        f"{data.test_cases:,} held out",
        "Open cases": f"{data.open_cases:,}, not taken as ended" if data.open_cases else "",
        "Taken as open": f"cases {rule}" if (rule := open_rule(preparation)) else "",
        "Environment": preparation.environment or "",
        "Kept together": preparation.group or "",
        "Ignored": _all(preparation.ignore),
        "Known late": _all([f"{a} after {b}" for a, b in preparation.known_after.items()]),
    }
    return {label: text for label, text in facts.items() if text}


def model_facts(name: str, record: RunRecord) -> dict[str, str]:
    """How the model was trained."""
    options, learner = record.options, learner_of(record.options)
    facts = {
        "Run": name,
        "Method": f"{options.method}: {METHODS[options.method].summary}",
        "Learner": f"{learner}: {LEARNERS[learner].summary}",
        "Also forecasts": _all(
            [*options.target, *(f"{n}={p}" for n, p in options.outcome.items())]
        ),
        "Examples": examples_sentence(options, record.data.kind),
        "Cases from": options.since or "",
        "Dropped": _all(options.drop),
        "Kept": _all(options.keep),
        "Settings": _all([f"{key}={value}" for key, value in options.settings.items()]),
        "Training": f"{record.steps:,} steps in {record.seconds:.1f} s, seed {options.seed}",
    }
    return {label: text for label, text in facts.items() if text}


def _all(names: Sequence[str]) -> str:
    return listed(names, len(names))
