"""A simulated purchasing process whose attributes are of known nature."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

import numpy as np

from procinv.core.errors import ProcinvError
from procinv.core.log import EventLog
from procinv.core.names import performs
from procinv.core.point_in_time import log_as_of
from procinv_datasets.assembly import assemble_log, office_times, with_attributes

Nature = Literal["causal", "spurious", "noise", "leak", "identifier"]

PLANTED: dict[str, Nature] = {
    "amount": "causal",  # large orders go to a manager
    "category": "causal",  # goods are delivered, services are signed off
    "channel": "spurious",  # goes with blocked invoices, then less so, then the other way round
    "cost_centre": "noise",
    "requester_years": "noise",
    "days_to_close": "leak",  # written when the case ended
    "order_number": "identifier",
    "org:resource": "noise",  # whoever is free in the team that owns the activity
}

FILLED_IN: dict[str, Nature] = {"quantity_change": "leak"}
"""What `with_filled_in_field` adds."""
ENDED_STEP, ENDED_AT = "Key in invoice", 0.25
"""The step that `with_change` adds to this share of the cases, the earliest."""
EXPORT_DAYS = "2024-12-09", "2024-12-16"
"""Two Mondays on which orders still come in."""

_FIRST_DAY = "2023-01-02"
_OFFICE_HOURS = 2 * 260 * 9
_WEEK = np.timedelta64(1, "W")
_APPROVAL_LIMIT = 2500
# Up to each share of the cases, in order of start: how often `channel` tells of a blocked invoice.
_CHANNEL_AGREEMENT = ((0.3, 0.97), (0.55, 0.85), (0.8, 0.7), (1.0, 0.1))

_TEAM_SIZES = {"requester": 12, "buyer": 5, "manager": 3, "warehouse": 4, "accounts": 4}
# The team that does each activity, and the median wait before it in office hours.
_ACTIVITIES = {
    "Create requisition": ("requester", 0),
    "Review requisition": ("buyer", 5),
    "Amend requisition": ("requester", 8),
    "Ask for approval": ("buyer", 1),
    "Approve requisition": ("manager", 7),
    "Reject requisition": ("manager", 9),
    "Create order": ("buyer", 3),
    "Change quantity": ("buyer", 6),
    "Confirm order": ("buyer", 12),
    "Receive goods": ("warehouse", 30),
    "Inspect goods": ("warehouse", 3),
    "Return goods": ("warehouse", 5),
    "Sign off service": ("requester", 38),
    "Receive invoice": ("accounts", 25),
    "Check invoice": ("accounts", 6),
    "Block invoice": ("accounts", 1),
    "Query supplier": ("buyer", 6),
    "Release invoice": ("accounts", 8),
    "Pay invoice": ("accounts", 45),
}


@dataclass(frozen=True)
class _Order:
    amount: float
    category: str
    blocked: bool
    """Whether its invoice will not match. No attribute causes this."""


def simulate_purchasing(cases: int = 4000, seed: int = 0) -> EventLog:
    """Two years of closed purchase orders, in order of start, with the `PLANTED` attributes."""
    if cases < 1:
        raise ProcinvError(f"Cannot simulate {cases} cases. Ask for 1 or more.")
    random = Random(seed)
    orders = [_new_order(random) for _ in range(cases)]
    traces = [list(_trace(order, random)) for order in orders]
    activities = [activity for trace in traces for activity in trace]
    lengths = np.array([len(trace) for trace in traces])

    starts = np.sort([random.uniform(0, _OFFICE_HOURS) for _ in orders])
    waits = np.array([_wait(activity, random) for activity in activities])
    times = office_times(_FIRST_DAY, starts, waits, lengths)
    ends = np.cumsum(lengths)
    days_to_close = (times[ends - 1] - times[ends - lengths]) / np.timedelta64(1, "D")

    return assemble_log(
        source="simulated purchasing",
        case_ids=[f"PR-{number + 1:05d}" for number in range(cases)],
        lengths=lengths,
        activities=activities,
        times=times,
        case_columns={
            "amount": [order.amount for order in orders],
            "category": [order.category for order in orders],
            "channel": [_channel(order, at / cases, random) for at, order in enumerate(orders)],
            "cost_centre": [f"CC-{random.randint(1, 6)}00" for _ in orders],
            "requester_years": [round(random.gammavariate(2, 3), 1) for _ in orders],
            "days_to_close": days_to_close.round(1),
            "order_number": [f"PO-{number:08X}" for number in random.sample(range(2**31), cases)],
        },
        event_columns={"org:resource": [_resource(activity, random) for activity in activities]},
    )


def with_filled_in_field(log: EventLog) -> EventLog:
    """A purchasing log with a case attribute that is empty unless the quantity was changed."""
    changed = log.in_any(performs(log, ["Change quantity"]))
    units = np.random.default_rng(0).choice([-20.0, -10.0, -5.0, 5.0, 10.0, 20.0], log.case_count)
    return with_attributes(log, {"quantity_change": np.where(changed, units, np.nan)})


def with_change(log: EventLog) -> EventLog:
    """A purchasing log in which invoices were at first keyed in by hand, before their check."""
    assert log.times is not None
    early = log.case_of_event < ENDED_AT * log.case_count
    checks = np.flatnonzero(early & (log.activities == "Check invoice"))
    events = np.insert(np.arange(log.event_count), checks, checks)
    added = checks + np.arange(len(checks))
    activities, times = log.activities.add_categories([ENDED_STEP])[events], log.times[events]
    activities[added] = ENDED_STEP
    times[added] -= (times[added] - times[added - 1]) // 2
    return replace(
        log,
        offsets=log.offsets + np.searchsorted(checks, log.offsets),
        activities=activities,
        times=times,
        event_values=log.event_values.take(events).reset_index(drop=True),
    )


def with_slow_services(log: EventLog) -> EventLog:
    """A purchasing log in which every wait of an order for services is half as long again."""
    assert log.times is not None and log.start_times is not None
    slow = np.asarray(log.case_values["category"] == "services")
    elapsed = log.times - log.start_times[log.case_of_event]
    days = (log.case_values["days_to_close"] * (1 + slow / 2)).round(1)
    times = log.times + elapsed // 2 * slow[log.case_of_event]
    return replace(log, times=times).with_columns("case", {"days_to_close": days})


def exported(log: EventLog, day: str) -> EventLog:
    """A purchasing log as it stood on `day`, with the field of `with_filled_in_field`."""
    then = log_as_of(log, np.datetime64(day, "us"))
    ended = then.lengths == log.lengths[: then.case_count]
    days = then.case_values["days_to_close"].where(ended)
    return with_filled_in_field(then.with_columns("case", {"days_to_close": days}))


def later_orders(log: EventLog) -> EventLog:
    """A purchasing log's first 13 weeks of orders under new ids, moved to after its end."""
    assert log.start_times is not None
    first = log.take(np.flatnonzero(log.start_times < log.start_times[0] + 13 * _WEEK))
    assert first.times is not None
    return replace(first, case_ids="N" + first.case_ids, times=first.times + 117 * _WEEK)


def _new_order(random: Random) -> _Order:
    return _Order(
        amount=round(random.lognormvariate(7.6, 1.1), 2),
        category=random.choices(["equipment", "supplies", "services"], [3, 3, 4])[0],
        blocked=random.random() < 0.45,
    )


def _trace(order: _Order, random: Random) -> Iterator[str]:
    yield from ("Create requisition", "Review requisition")
    while random.random() < 0.12:
        yield from ("Amend requisition", "Review requisition")
    if random.random() < (0.93 if order.amount > _APPROVAL_LIMIT else 0.05):
        yield "Ask for approval"
        if random.random() < 0.1:
            yield "Reject requisition"
            return
        yield "Approve requisition"
    yield "Create order"
    while random.random() < 0.1:
        yield "Change quantity"
    yield "Confirm order"
    yield from _delivery(order, random)
    yield from ("Receive invoice", "Check invoice")
    if order.blocked:
        yield from ("Block invoice", "Query supplier")
        while random.random() < 0.15:
            yield "Query supplier"
        yield "Release invoice"
    yield "Pay invoice"


def _delivery(order: _Order, random: Random) -> Iterator[str]:
    if random.random() < (0.92 if order.category == "services" else 0.04):
        yield "Sign off service"
        return
    yield "Receive goods"
    while random.random() < (0.85 if order.category == "equipment" else 0.15):
        yield "Inspect goods"
        if random.random() > 0.1:
            return
        yield from ("Return goods", "Receive goods")


def _channel(order: _Order, share_before: float, random: Random) -> str:
    agreement = next(rate for until, rate in _CHANNEL_AGREEMENT if share_before < until)
    return "email" if order.blocked == (random.random() < agreement) else "portal"


def _wait(activity: str, random: Random) -> float:
    return _ACTIVITIES[activity][1] * random.lognormvariate(0, 0.7)


def _resource(activity: str, random: Random) -> str:
    team = _ACTIVITIES[activity][0]
    return f"{team}-{random.randint(1, _TEAM_SIZES[team]):02d}"
