"""The audit's findings on the public logs' own attributes, against known_attributes.csv.

python benchmarks/leakage_known.py

The columns are renamed first, so that no name can help.
"""

import csv
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import procinv
from doc_tables import fill, markdown
from procinv.auditing.stored import audit_prepared
from procinv.core.examples import Examples
from procinv.core.log import EventLog
from procinv.core.options.preparing import PrepareOptions
from procinv.core.verdicts import Finding
from procinv.preparation.build import prepare_examples
from public_logs import log_path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "leakage.md"
OUTCOMES = ("`leak`", "A question", "`identifier`", "Passed")


def renamed(log: EventLog) -> EventLog:
    """With a run of letters for each name. Numbers would make them one family."""
    names = {item.name: "x" * place for place, item in enumerate(log.attributes, 1)}
    attributes = tuple(replace(item, name=names[item.name]) for item in log.attributes)
    return replace(
        log,
        case_values=log.case_values.rename(columns=names),
        event_values=log.event_values.rename(columns=names),
        known_from={names[name]: first for name, first in log.known_from.items()},
        schema=replace(log.schema, attributes=attributes),
    )


def findings_of(stem: str) -> dict[str, Finding]:
    log = procinv.read_log(log_path(stem))
    audit = audit_prepared(prepare_examples(Examples.from_log(renamed(log)), PrepareOptions()))
    return {item.name: found for item, found in zip(log.attributes, audit.attributes, strict=True)}


def outcome_of(finding: Finding) -> str:
    if finding.verdict == "leak":
        return "`leak`"
    if finding.hindsight is not None:
        return "A question"
    return "`identifier`" if finding.verdict == "identifier" else "Passed"


def main() -> None:
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    with (HERE / "known_attributes.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            labels[row["log"]][row["attribute"]] = row["label"]
    counts: dict[str, Counter[str]] = {key: Counter() for key in ("later", "doubtful", "honest")}
    for stem, known in labels.items():
        findings = findings_of(stem)
        for name, label in known.items():
            finding = findings[name]
            counts[label][outcome := outcome_of(finding)] += 1
            if label != "honest" or finding.hindsight is not None:
                print(stem, name, label, outcome, finding.known_after or "", sep="\t", flush=True)
    rows = [
        [label, found.total(), *map(found.__getitem__, OUTCOMES)] for label, found in counts.items()
    ]
    table = markdown(["Label", "Attributes", *OUTCOMES], rows)
    print(table)
    fill(PAGE, "known", table)


if __name__ == "__main__":
    main()
