"""A simulated stand-in for BPIC 2018: its published schema and size, with invented behaviour."""

from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np
import pandas as pd

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog, Ints
from procinv_datasets.assembly import assemble_log, office_times

REAL_CASES = 43_809
"""The number of cases in the real log. That many give about its 2.5 million events."""

_PENALTIES = """ABP AGP AJLP AUVP AVBP AVGP AVJLP AVUVP B2 B3 B4 B5 B5F B6 B16 BGK BGKV BGP
C4 C9 C16 CC GP1 JLP1 JLP2 JLP3 JLP5 JLP6 JLP7 V5"""
_FLAG_SHARES = {
    "basic payment": 1.0,
    "greening": 1.0,
    "redistribution": 0.98,
    "small farmer": 0.06,
    "young farmer": 0.08,
    "rejected": 0.01,
    "selected_manually": 0.01,
    "selected_random": 0.02,
    "selected_risk": 0.03,
    **{f"penalty_{code}": 0.02 for code in _PENALTIES.split()},
}
_OFFICE_HOURS_A_YEAR = 261 * 9
_MOST_SAVES = 2900

_Step = tuple[str, str, str]
"""Document type, subprocess and activity."""


def simulate_subsidies(cases: int = 2000, seed: int = 0) -> EventLog:
    """Farm subsidy applications of three years, handled by four departments."""
    if cases < 1:
        raise ProcinvError(f"Cannot simulate {cases} cases. Ask for 1 or more.")
    generator, random = np.random.default_rng(seed), Random(seed)
    years = np.sort(generator.integers(0, 3, cases))
    case_columns = _case_columns(years, generator)
    inspected = case_columns["selected_random"] | case_columns["selected_risk"]

    numbers: dict[_Step, int] = {}
    traces = [
        [numbers.setdefault(step, len(numbers)) for step in _trace(bool(chosen), random)]
        for chosen in inspected
    ]
    lengths = np.array([len(trace) for trace in traces])
    steps = pd.DataFrame(list(numbers), columns=["doctype", "subprocess", "activity"])
    events = steps.astype("category").take(np.concatenate(traces)).reset_index(drop=True)

    starts = years * _OFFICE_HOURS_A_YEAR + generator.uniform(0, 300, cases)
    waits = generator.lognormal(0, 1.5, len(events)) * np.repeat(500 / lengths, lengths)
    return assemble_log(
        source="simulated BPIC 2018",
        case_ids=case_columns["application"],
        lengths=lengths,
        activities=events["activity"],
        times=office_times("2015-04-01", starts, waits, lengths),
        case_columns=case_columns,
        event_columns=_event_columns(events, lengths, generator),
    )


def _trace(inspected: bool, random: Random) -> Iterator[_Step]:
    yield from _steps("Payment application", "Application", "mail income", "mail valid")
    if random.random() < 0.1:
        yield from _steps("Entitlement application", "Main", "mail valid")
    yield from _parcels(random)
    yield from _steps("Control summary", "Main", "initialize", "begin editing", "finish editing")
    yield from _steps("Reference alignment", "Main", "initialize", "performed")
    yield from _edit("Department control parcels", "Main", random)
    if inspected:
        yield from _steps("Inspection", "On-Site", "plan", "prepare external", "check")
        yield from _edit("Inspection", "On-Site", random)
    yield from _payment("Application", random)
    while random.random() < 0.12:
        yield from _payment(random.choice(["Change", "Objection"]), random)


def _parcels(random: Random) -> Iterator[_Step]:
    """Two routes, drawn on a map or listed on paper, which keep parting and meeting again."""
    mapped = random.random() < 0.6
    document = "Geo parcel document" if mapped else "Parcel document"
    yield from _steps(document, "Main", "initialize", "create")
    for _ in range(random.randint(2, 4)):
        on_map = mapped != (random.random() < 0.05)
        work = "calculate protocol" if on_map else "insert document"
        check = "check" if mapped else "check admissibility"
        yield from _steps(document, "Declared", "begin editing", "save", "save")
        yield from _steps(document, "Declared", *(["save"] * (random.random() < 0.2)), work)
        yield from _steps(document, "Declared", check if random.random() < 0.1 else "calculate")


def _payment(subprocess: str, random: Random) -> Iterator[_Step]:
    document = "Payment application"
    yield from _steps(document, subprocess, "initialize")
    yield from _edit(document, subprocess, random)
    yield from _steps(document, subprocess, "calculate", "decide")
    while random.random() < 0.15:
        yield from _steps(document, subprocess, "revoke decision", "calculate", "decide")
    yield from _steps(document, subprocess, "begin payment", "insert document")
    while random.random() < 0.4:
        yield from _steps(document, subprocess, "abort payment", "begin payment")
    yield from _steps(document, subprocess, "finish payment")


def _edit(document: str, subprocess: str, random: Random) -> Iterator[_Step]:
    saves = min(int(random.paretovariate(1.4) * 2.8), _MOST_SAVES)
    return _steps(document, subprocess, "begin editing", *["save"] * saves, "finish editing")


def _steps(document: str, subprocess: str, *activities: str) -> Iterator[_Step]:
    return ((document, subprocess, activity) for activity in activities)


def _case_columns(years: Ints, generator: np.random.Generator) -> dict[str, Any]:
    cases = len(years)
    area = generator.lognormal(3.6, 1.1, cases).round(4)
    applied = (area * generator.uniform(260, 320, cases)).round(2)
    penalty = (applied * 0.05 * (generator.random(cases) < 0.2)).round(2)
    return {
        "department": generator.choice(["north", "east", "south", "west"], cases),
        "year": (2015 + years).astype(str),
        "applicant": generator.choice(_hexes(cases // 3 + 1, generator), cases),
        "application": _hexes(cases, generator),
        "program-id": ["215"] * cases,
        "identity:id": _uuids(cases, generator),
        "number_parcels": 1 + generator.poisson(area / 4),
        "area": area,
        "risk_factor": generator.choice([1.0, 3.0, 8.0], cases, p=[0.95, 0.03, 0.02]),
        "cross_compliance": generator.choice([0.0, 1.0, 3.0], cases, p=[0.96, 0.02, 0.02]),
        "amount_applied0": applied,
        "payment_actual0": (applied - penalty).round(2),
        "penalty_amount0": penalty,
        **{name: generator.random(cases) < share for name, share in _FLAG_SHARES.items()},
    }


def _event_columns(
    events: pd.DataFrame, lengths: Ints, generator: np.random.Generator
) -> dict[str, Any]:
    count = len(events)
    case = np.repeat(np.arange(len(lengths)), lengths)
    documents = events.groupby([case, "doctype"]).ngroup().to_numpy()
    document_count = int(documents.max()) + 1
    return {
        **{str(name): column for name, column in events.items()},
        "docid": _coded(documents, _hexes(document_count, generator)),
        "docid_uuid": _coded(documents, _uuids(document_count, generator)),
        "eventid": _coded(np.arange(count), _hexes(count, generator)),
        "identity:id": _coded(np.arange(count), _uuids(count, generator)),
        "note": _coded(generator.binomial(2, 0.1, count), ["none", "automatic", "manual"]),
        "org:resource": _coded(generator.integers(0, 165, count), _hexes(165, generator)),
        "lifecycle:transition": _coded(np.zeros(count, dtype=np.int64), ["complete"]),
        "success": generator.random(count) < 0.99,
    }


def _coded(codes: Any, names: list[str]) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(codes, categories=pd.Index(names))


def _hexes(count: int, generator: np.random.Generator) -> list[str]:
    return [f"{number:016x}" for number in generator.choice(2**62, count, replace=False).tolist()]


def _uuids(count: int, generator: np.random.Generator) -> list[str]:
    halves = zip(_hexes(count, generator), _hexes(count, generator), strict=True)
    return [f"{a[:8]}-{a[8:12]}-{a[12:]}-{b[:4]}-{b[4:]}" for a, b in halves]
