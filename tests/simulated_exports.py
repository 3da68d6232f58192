"""Simulated exports whose case columns stand as they did on the day of export."""

import numpy as np
import pandas as pd

import procinv
from procinv.core.examples import Examples
from procinv.preparation.open_cases import learn_endings, still_open

START = pd.Timestamp("2024-01-01")
AGENTS = [f"agent {number}" for number in range(25)]
LIMITS = {"high": 2, "medium": 5, "low": 12}


def read(events, **options):
    log = procinv.read_log(events, case="case", activity="activity", timestamp="time", **options)
    return Examples.from_log(log, still_open(log, learn_endings(log)))


def tickets(day=200, count=1200, seed=0):
    """A ticket system's export on `day`. Tickets are opened on the first 200 days."""
    random, rows = np.random.default_rng(seed), []
    for case, opened in enumerate(np.sort(random.uniform(0, 200, count))):
        priority, is_major = random.choice(list(LIMITS)), random.random() < 0.3
        path = ["Open", "Assign", *["Major review"] * is_major]
        path += ["Escalate"] * (random.random() < 0.3)
        path += ["Resolve", *["Reopen", "Resolve"] * (random.geometric(0.92) - 1), "Close"]
        days = opened + np.append(0, random.exponential(2, len(path) - 1)).cumsum()
        events = [
            (step, _time(at), agent)
            for step, at, agent in zip(path, days, random.choice(AGENTS, len(path)), strict=True)
            if at <= day
        ]
        latest = {step: (time, agent) for step, time, agent in events}
        resolved_at, resolved_by = latest.get("Resolve", (None, None))
        closed_at, closed_by = latest.get("Close", (None, None))
        due = _time(opened + LIMITS[priority])
        code = random.choice(["fixed", "workaround", "no fault", "duplicate"])
        columns = {
            "priority": priority,
            "category": random.choice(["network", "mail", "laptop", "access"]),
            "owner": random.choice(AGENTS),
            "is_major": is_major,
            "due_at": due,
            "promised_on": _time(opened + random.uniform(1, 20)).normalize(),
            "resolved_at": resolved_at,
            "resolved_by": resolved_by,
            "closed_at": closed_at,
            "closed_by": closed_by,
            "close_code": code if closed_at else None,
            "state": "closed" if closed_at else "resolved" if resolved_at else "in progress",
            "active": closed_at is None,
            "escalated": "Escalate" in latest,
            "made_sla": (resolved_at or _time(day)) <= due,
            "reopen_count": [step for step, *_ in events].count("Reopen"),
            "update_count": len(events),
            "hours_to_resolve": resolved_at
            and round((resolved_at - events[0][1]).total_seconds() / 3600, 1),
        }
        rows += [
            {"case": f"T{case}", "activity": step, "time": time, "updated_by": agent, **columns}
            for step, time, agent in events
        ]
    return pd.DataFrame(rows)


def permits(count=1500, seed=0):
    """Travel permits, all closed, with a column for each of a permit's claims and advances."""
    random, rows, table = np.random.default_rng(seed), [], []
    for case, opened in enumerate(np.sort(random.uniform(0, 600, count))):
        claims = min(random.geometric(0.6), 8) * (random.random() < 0.8)
        advances = min(random.geometric(0.6), 6) * (random.random() < 0.25)
        path = ["Submit permit", "Approve permit", *["Ask advance", "Pay"] * advances, "Travel"]
        for _ in range(claims):
            path += ["Save claim"] if random.random() < 0.05 else ["Submit claim", "Pay"]
        days = opened + random.exponential(5, len(path)).cumsum()
        rows += [(f"P{case}", step, _time(at)) for step, at in zip(path, days, strict=True)]
        budget = round(random.lognormal(6.5, 0.8), 2)
        amounts = (budget * random.lognormal(-0.5, 0.5, claims)).round(2)
        columns = {
            "case": f"P{case}",
            "unit": f"unit {random.integers(12)}",
            "project": f"project {random.integers(80)}" if random.random() < 0.6 else "UNKNOWN",
            "budget": budget,
            "total": amounts.sum().round(2),
            "difference": round(amounts.sum() - budget, 2),
            "overspent": amounts.sum() > budget,
        }
        for index, amount in enumerate(amounts):
            columns |= {f"claim_{index}": f"claim {case}-{index}", f"amount_{index}": amount}
        for index in range(advances):
            task = random.choice(["UNKNOWN", "task 1", "task 2", "task 3"])
            columns |= {f"task_{index}": task, f"cost_type_{index}": "0"}
        table.append(columns)
    return pd.DataFrame(rows, columns=["case", "activity", "time"]).merge(pd.DataFrame(table))


def loans(day=200, count=600, seed=0):
    """A lender's export on `day`. Every loan that is signed is paid out."""
    random, rows = np.random.default_rng(seed), []
    for case, opened in enumerate(np.sort(random.uniform(0, 200, count))):
        path = ["Apply", "Reject"]
        if random.random() < 0.8:
            ending = ["Sign", "Pay out"] if random.random() < 0.7 else ["Withdraw"]
            path = ["Apply", *["Offer"] * min(random.geometric(0.5), 7), *ending]
        days = opened + np.append(0, random.exponential(3, len(path) - 1)).cumsum()
        path = path[: np.sum(days <= day)]
        asked = round(random.lognormal(9, 0.7), 2)
        offers = (asked * random.uniform(0.7, 1.1, 7)).round(2)
        offers[path.count("Offer") :] = 0
        offered = offers[path.count("Offer") - 1]
        paid = offered * ("Pay out" in path)
        columns = {
            "asked": asked,
            "offered": offered,
            "paid": paid,
            "not_offered": round(asked - offered, 2),
            "not_paid": round(asked - paid, 2),
            "contract": f"C{case}" if "Sign" in path else None,
        } | dict(zip("abcdefg", offers, strict=True))
        rows += [
            {"case": f"L{case}", "activity": step, "time": _time(at), **columns}
            for step, at in zip(path, days, strict=False)
        ]
    return pd.DataFrame(rows)


def _time(day):
    return START + pd.Timedelta(seconds=int(day * 86_400))
