"""Whether the leaks in public logs stay the same under changes that should not matter.

python benchmarks/leakage_robustness.py [--seeds 2]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import procinv
from doc_tables import fill, markdown
from leakage_known import renamed
from leakage_planted import LOGS
from procinv.auditing.leakage.search import find_leakage
from procinv.core.examples import CaseState, Examples
from procinv.core.log import Attribute, EventLog, Kind
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from public_logs import log_path

PAGE = Path(__file__).parent.parent / "docs" / "leakage.md"


def with_unrelated(log: EventLog, count: int, random: np.random.Generator) -> EventLog:
    """Amounts, counts, flags and codes, of which a third are 20% empty and a third 90%."""
    size, columns, attributes = log.case_count, {}, list(log.schema.attributes)
    for place in range(count):
        kinds: list[tuple[Kind, pd.Series]] = [
            ("number", pd.Series(random.lognormal(5, 1, size).round(2))),
            ("number", pd.Series(random.poisson(1, size), dtype=float)),
            ("boolean", pd.Series(random.random(size) < 0.3, dtype="boolean")),
            ("category", pd.Series(random.integers(8, size=size).astype(str), dtype="category")),
        ]
        kind, values = kinds[place % 4]
        name = "z" * (place + 1)
        columns[name] = values.mask(random.random(size) < (0, 0.2, 0.9)[place % 3])
        attributes.append(Attribute(name, "case", kind))
    values = pd.concat([log.case_values, pd.DataFrame(columns)], axis=1)
    return replace(log, case_values=values, schema=replace(log.schema, attributes=(*attributes,)))


def variations(examples: Examples, random: np.random.Generator) -> Iterator[tuple[str, Examples]]:
    log, states = examples.log, examples.states
    yield "60 unrelated columns", replace(examples, log=with_unrelated(log, 60, random))
    attributes = tuple(log.attributes[place] for place in random.permutation(len(log.attributes)))
    reordered = replace(log, schema=replace(log.schema, attributes=attributes))
    yield "Columns in another order", replace(examples, log=reordered)
    wrong = np.where(examples.open_cases, CaseState.GUESSED_ENDED, CaseState.GUESSED_OPEN)
    states = np.where(random.random(log.case_count) < 0.01, wrong, states).astype(np.int8)
    yield "1% of the cases wrongly guessed open or closed", Examples.from_log(log, states)


def leaks(examples: Examples) -> set[str]:
    return {name for name, found in find_leakage(examples).items() if found.hindsight.certain}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    seeds, trials, changed = parser.parse_args().seeds, Counter[str](), Counter[str]()
    for name in (*LOGS, "bpic2019_3way_after_gr"):
        log = procinv.read_log(log_path(name))
        examples = prepare_examples(Examples.from_log(log), PrepareOptions()).examples
        before, log = leaks(examples), examples.log
        aliases = dict(zip(renamed(log).attributes, log.attributes, strict=True))
        unnamed = leaks(replace(examples, log=renamed(log)))
        results = [
            ("Renamed columns", {old.name for new, old in aliases.items() if new.name in unnamed})
        ]
        for seed in range(seeds):
            varied = variations(examples, np.random.default_rng(seed))
            results += [(change, leaks(other)) for change, other in varied]
        for change, after in results:
            trials[change] += 1
            changed[change] += len(after ^ before)
            if after != before:
                print(name, change, after ^ before, sep="\t", flush=True)
    rows = [[change, count, changed[change]] for change, count in trials.items()]
    table = markdown(["Change", "Trials", "Leaks gained or lost"], rows)
    print(table)
    fill(PAGE, "robustness", table)


if __name__ == "__main__":
    main()
