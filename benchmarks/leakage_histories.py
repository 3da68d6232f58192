"""Real histories, flattened as an ordinary export is, so that it is known when each field was set.

python benchmarks/leakage_histories.py [--held-out]

An export holds each field's last value on every row. Each history is exported twice: at its end,
and when three cases in five had started. The AEA history and the incident log are read from the
folder `exports` of PROCINV_DATA.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import procinv
from doc_tables import fill, markdown
from leakage_known import renamed
from procinv.auditing.leakage.evidence import LeakEvidence
from procinv.auditing.leakage.search import find_leakage
from procinv.core.examples import Examples
from procinv.core.hindsight import first_known
from procinv.core.log import EventLog, Ints
from procinv.core.options.preparing import PrepareOptions
from procinv.preparation.build import prepare_examples
from public_logs import log_path

PAGE = Path(__file__).parent.parent / "docs" / "leakage.md"
ROLES = ["case", "activity", "time"]
DEVELOPED_ON = (
    "aea",
    "incidents",
    "road_traffic_fines",
    "helpdesk",
    "sepsis",
    "bpic2013_incidents",
)
HELD_OUT = (
    "receipt",
    "bpic2012",
    "bpic2013_closed_problems",
    "bpic2015_1",
    "bpic2019_3way_after_gr",
    "bpic2020_international",
    "bpic2020_prepaid",
    "bpic2020_request_for_payment",
)
"""These histories were not looked at while the search was written."""
LEAST_GAIN = 0.02
"""Of the variance of the duration, the length or an ending: so much raises a score."""
EXCEPTIONS = 0.1
GROUPS = (
    "Later, and raises a score",
    "Later, and does not",
    "Sometimes changed",
    "Set at the start",
)


@dataclass(frozen=True)
class Result:
    log: str
    field: str
    later: float
    """Of the cases with a value of their own, the share that got it after the first step."""
    gain: float
    finding: str = "passed"
    read_early: float = 1.0
    """Of those that got it later, the share in which the default model reads it before."""

    @property
    def group(self) -> str:
        if self.later > 0.5:
            return GROUPS[int(self.gain < LEAST_GAIN)]
        return GROUPS[3 if self.later <= EXCEPTIONS else 2]


def export_path(name: str) -> Path:
    return Path(os.environ["PROCINV_DATA"]) / "exports" / name


def aea() -> pd.DataFrame:
    rows = pd.read_csv(export_path("aea_jira.csv.gz"), dtype=str, index_col=0).iloc[::-1]
    rows = rows.rename(columns={"ticket": "case", "Status": "activity", "date_updated": "time"})
    return _by_state(rows.drop(columns="Changed.Fields").assign(time=pd.to_datetime(rows["time"])))


def incidents() -> pd.DataFrame:
    rows = pd.read_csv(export_path("uci_incidents.zip"), dtype=str, na_values="?")
    for name in ("opened_at", "sys_created_at", "sys_updated_at", "resolved_at", "closed_at"):
        rows[name] = pd.to_datetime(rows[name], dayfirst=True)
    rows = rows.rename(
        columns={"number": "case", "ident_state": "activity", "sys_updated_at": "time"}
    )
    # The published file has these four on every row, so they are dated here by their steps.
    for state, names in (
        ("Resolved", ["closed_code", "resolved_by", "resolved_at"]),
        ("Closed", ["closed_at"]),
    ):
        rows[names] = rows[names].where(
            rows["activity"].isin([state, "Closed"]).groupby(rows["case"]).cummax(), axis=0
        )
    return _by_state(rows)


def _by_state(rows: pd.DataFrame) -> pd.DataFrame:
    """Only a change of state is an event."""
    return rows.assign(is_event=rows["activity"] != rows.groupby("case")["activity"].shift())


def public(name: str) -> pd.DataFrame:
    """The attributes that the log records with its events, each holding until the next value."""
    log = procinv.read_log(log_path(name))
    cases = log.case_ids[log.case_of_event]
    late = [key for key, first in log.known_from.items() if (first > 0).mean() > 0.5]
    dated = [item for item in log.attributes if item.level == "event" or item.name in late]
    rows = pd.DataFrame({item.name: log.visible(item) for item in dated}).groupby(cases).ffill()
    for name in rows.select_dtypes("datetimetz"):
        rows[name] = rows[name].dt.tz_localize(None)
    return rows.assign(
        case=cases, activity=log.activities.astype(str), time=log.times, is_event=True
    )


def history_of(name: str) -> pd.DataFrame:
    return {"aea": aea, "incidents": incidents}.get(name, partial(public, name))()


def flattened(history: pd.DataFrame) -> pd.DataFrame:
    last = history.drop_duplicates("case", keep="last").drop(columns=[*ROLES[1:], "is_event"])
    return history.loc[history["is_event"], ROLES].merge(last, on="case")


def explained(values: pd.Series, facts: pd.DataFrame) -> pd.Series:
    """The share of each fact's variance that the value's mean in the other cases explains."""
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.count() == values.count() and values.nunique() > 20:
        values = (20 * numbers.rank(pct=True)).round()
    groups = facts.groupby(pd.factorize(values)[0])
    guesses = (groups.transform("sum") - facts) / (groups.transform("count") + 4)
    return 1 - ((facts - guesses) ** 2).mean() / (facts**2).mean()


def results_of(name: str, history: pd.DataFrame) -> Iterator[list[Result]]:
    """For each field: under its own name, and under one that says nothing."""
    fields = [column for column in history if column not in (*ROLES, "is_event")]
    log = procinv.read_log(flattened(history), case="case", activity="activity", timestamp="time")
    examples = prepare_examples(Examples.from_log(log), PrepareOptions()).examples
    log, unnamed = examples.log, renamed(examples.log)
    aliases = {
        old.name: new.name for old, new in zip(log.attributes, unnamed.attributes, strict=True)
    }
    found = find_leakage(examples), find_leakage(replace(examples, log=unnamed))
    cases = history.groupby("case", sort=False)
    step = cases["is_event"].cumsum() - 1
    first, last = (
        rows.drop_duplicates("case", keep="last").set_index("case").loc[log.case_ids]
        for rows in (history[step == 0], history)
    )
    days = (log.end_times - log.start_times) / np.timedelta64(1, "D")
    facts = pd.get_dummies(last["activity"].to_numpy(), dtype=float)
    facts = facts.loc[:, facts.mean().between(0.05, 0.95)]
    facts = facts.assign(days=pd.Series(days).rank(), events=pd.Series(log.lengths).rank())
    facts -= facts.mean()
    for field in fields:
        codes = pd.Series(pd.factorize(history[field])[0], history.index)
        is_new = codes != codes.groupby(history["case"]).shift()
        written = step.where(is_new, 0).groupby(history["case"]).max().loc[log.case_ids].to_numpy()
        at_first = pd.Series(pd.factorize(first[field])[0])
        has_own = (written > 0) | (at_first != at_first.mode()[0]).to_numpy()
        if field not in aliases or has_own.sum() < 10:
            continue
        values = [
            (rows[field] - log.start_times).dt.total_seconds()
            if rows[field].dtype.kind == "M"
            else rows[field].astype(object)
            for rows in (first, last)
        ]
        gain = (explained(values[1], facts) - explained(values[0], facts)).max()
        result = Result(name, field, (written > 0)[has_own].mean(), gain)
        both = found[0].get(field), found[1].get(aliases[field])
        yield [judged(result, evidence, log, written) for evidence in both]


def judged(result: Result, evidence: LeakEvidence | None, log: EventLog, written: Ints) -> Result:
    if evidence is None:
        return result
    certain = evidence.hindsight.certain
    read_from = first_known(log, evidence.hindsight.read_after if certain else ())
    early = np.sum(read_from < written) / max(np.sum(written > 0), 1)
    return replace(result, finding="leak" if certain else "question", read_early=early)


def exports_of(history: pd.DataFrame) -> Iterator[pd.DataFrame]:
    yield history
    moment = history.groupby("case")["time"].min().quantile(0.6)
    yield history[(history["time"] <= moment).groupby(history["case"]).cummin()]


def summary(results: list[Result], unnamed: list[Result]) -> str:
    rows = []
    for group in GROUPS:
        members = [result for result in results if result.group == group]
        findings = [result.finding for result in members]
        in_time = [
            sum(result.read_early <= EXCEPTIONS for result in each if result.group == group)
            for each in (results, unnamed)
        ]
        row = [group, len(members), findings.count("leak"), findings.count("question")]
        rows.append([*row, *(in_time if group.startswith("Later") else ["", ""])])
    heading = ["The last value", "Fields", "`leak`", "A question", "Not read early", "If renamed"]
    return markdown(heading, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="those kept out of development")
    held_out, results, unnamed = parser.parse_args().held_out, [], []
    for name in HELD_OUT if held_out else DEVELOPED_ON:
        for export in exports_of(history_of(name)):
            for result, blind in results_of(name, export):
                results.append(result)
                unnamed.append(blind)
                figures = f"{result.later:.2f}\t{result.gain:.2f}\t{result.read_early:.2f}"
                findings = result.finding, blind.finding
                print(name, result.field, figures, *findings, sep="\t", flush=True)
    print(table := summary(results, unnamed))
    fill(PAGE, "held out" if held_out else "developed on", table)


if __name__ == "__main__":
    main()
