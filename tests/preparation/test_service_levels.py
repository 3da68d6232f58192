from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.options.building import build_options
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.preparation.service_levels import ServiceLevel, checked_service_level
from small_logs import HOUR, START, log_of

TICK = timedelta(minutes=30)
WEEKS = {
    None: dict.fromkeys(range(7), range(48)),
    "Mon-Fri 08:00-16:30": dict.fromkeys(range(5), range(16, 33)),
    "Sun-Tue 0-4, 13-0:00; Fri 9:30-12": {
        **{day: [*range(8), *range(26, 48)] for day in (6, 0, 1)},
        4: range(19, 24),
    },
    "Sat,Sun": dict.fromkeys((5, 6), range(48)),
}
"""The half hours that count, by weekday."""
DAYS_OFF = {
    (): set(),
    ("DE-BY",): {date(2024, *day) for day in [(3, 29), (4, 1), (5, 1), (5, 9), (5, 20), (5, 30)]}
    | {date(2024, *day) for day in [(10, 3), (11, 1), (12, 25), (12, 26)]},
    ("2024-03-31", "2024-10-28"): {date(2024, 3, 31), date(2024, 10, 28)},
}


def due_by_ticking(events, now, allowed, counts):
    """Steps through the half hours, and uses up those that count and are not paused."""
    time = events[0][0]
    while allowed:
        paused = time < now and [name for at, name in events if at <= time][-1] == "P"
        allowed -= counts(time) and not paused
        time += TICK
    return time


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(
    hours=st.sampled_from(list(WEEKS)),
    holidays=st.sampled_from(list(DAYS_OFF)),
    zone=st.sampled_from(["Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "UTC"]),
    first=st.sampled_from([(3, 6), (3, 27), (4, 3), (10, 2), (10, 23), (10, 30)]),
    cases=st.lists(
        st.lists(st.tuples(st.integers(0, 150), st.sampled_from("AP")), min_size=1, max_size=5),
        min_size=1,
        max_size=4,
    ),
    idle=st.integers(0, 100),
    allowed=st.integers(1, 200),
)
def test_due_times_agree_with_a_clock_that_ticks(
    hours, holidays, zone, first, cases, idle, allowed
):
    def counts(time):
        local = time.astimezone(ZoneInfo(zone))
        half_hour = 2 * local.hour + local.minute // 30
        working = half_hour in WEEKS[hours].get(local.weekday(), ())
        return working and local.date() not in DAYS_OFF[holidays]

    start = datetime(2024, *first, tzinfo=UTC)
    cases = [
        [(start + TICK * sum(wait for wait, _ in case[: at + 1]), name) for at, (_, name) in steps]
        for case in cases
        for steps in [enumerate(case)]
    ]
    now = max(case[-1][0] for case in cases) + idle * TICK
    log = log_of(["".join(name for _, name in case) for case in cases])
    log = replace(
        log,
        times=pd.DatetimeIndex([at for case in cases for at, _ in case]).to_numpy("datetime64[us]"),
        schema=replace(log.schema, options=ReadOptions(timezone=zone)),
    )
    options = PrepareOptions(
        deadline=(f"{30 * allowed}m",), working_hours=hours, holidays=holidays, pause=("P",)
    )
    due = ServiceLevel(options, log).deadlines(np.datetime64(now.replace(tzinfo=None), "us")).due
    expected = [due_by_ticking(case, now, allowed, counts) for case in cases]
    assert due.dt.tz_localize("UTC").tolist() == expected


TICKETS = pd.DataFrame(
    [
        ("a", "Open", "2024-12-23 15:00", 1, None),
        ("b", "Open", "2024-12-23 15:00", 3, None),
        ("b", "Raise", "2024-12-23 15:30", 2, None),
        ("c", "Open", "2024-12-23 15:00", 3, "2024-12-24"),
        ("c", "Extend", "2024-12-23 16:00", 3, "2024-12-30"),
        ("d", "Open", "2024-12-21 11:00", None, None),
    ],
    columns=["case", "activity", "time", "priority", "sla:due"],
)


@pytest.fixture(scope="module")
def tickets():
    return procinv.read_log(TICKETS, timestamp="time", timezone="Europe/Amsterdam")


def due_of(log, **given):
    options = checked_service_level(build_options(PrepareOptions, given), log)
    due = ServiceLevel(options, log).deadlines(log.times.max()).due
    local = due.dt.tz_localize("UTC").dt.tz_convert("Europe/Amsterdam")
    return dict(zip(log.case_ids, local.dt.strftime("%d %H:%M").fillna(""), strict=True))


def test_a_case_gets_the_first_rule_that_fits_its_latest_values(tickets):
    rules = ["3d", "priority=1:4h", "prio*=2:1w", "sla:due"]
    found = due_of(tickets, deadline=rules, working_hours="Mon-Fri 08:00-18:00", holidays="NL")
    assert found == {"a": "24 09:00", "b": "02 15:00", "c": "31 00:00", "d": "27 18:00"}
    found = due_of(tickets, deadline={"priority=1": timedelta(hours=4), "priority=": 1.5})
    assert found == {"a": "23 19:00", "b": "", "c": "", "d": "22 23:00"}


@pytest.mark.parametrize(
    ("rules", "cases"),
    [
        (["priority!=1:4h"], "bcd"),
        (["priority>=2:4h"], "bc"),
        (["priority<2:4h", "priority<3:5h"], "ab"),
        (["priority == 3:4h"], "c"),
        (["activity=Open:4h"], "ad"),
    ],
)
def test_a_rule_may_compare_as_an_outcome_does(tickets, rules, cases):
    due = due_of(tickets, deadline=rules)
    assert "".join(case for case in due if due[case]) == cases


def test_the_clock_starts_with_the_first_step():
    log = log_of(["AB", "A"])
    log = replace(log, step_starts=np.array([START - 48 * HOUR, "NaT", "NaT"], log.times.dtype))
    due = ServiceLevel(PrepareOptions(deadline=("1w",)), log).deadlines(START + 72 * HOUR).due
    assert due.tolist() == [START + 120 * HOUR, START + 192 * HOUR]


def test_a_workspace_keeps_the_dates_of_a_file_of_holidays(tickets, tmp_path):
    (tmp_path / "off.csv").write_text("day,name\n2024-12-24,Eve\n\n# closed\n2024-12-27\n")
    data = procinv.prepare(tickets, holidays=tmp_path / "off.csv", by="prio*", dir=tmp_path / "w")
    assert (data.options.holidays, data.options.by) == (("2024-12-24", "2024-12-27"), ("priority",))
    (tmp_path / "off.csv").write_text("2024-12-24\n01/02/2025\n")
    with pytest.raises(ProcinvError, match="'01/02/2025' is no date"):
        procinv.prepare(tickets, holidays=tmp_path / "off.csv", dir=tmp_path / "w")


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"deadline": "30"}, "with its unit"),
        ({"deadline": "priority"}, "no date attribute"),
        ({"deadline": "priority=1"}, "priority=1:4h"),
        ({"deadline": {"1": "4h"}}, "priority=1:4h"),
        ({"deadline": "0d"}, "over 0"),
        ({"deadline": ["1d", "2d"]}, "leaves no case"),
        ({"deadline": ["priority=*:1d", "priority=2:2d"]}, "narrower one first"),
        ({"deadline": ["priority>1:1d", "priority>=3:2d"]}, "narrower one first"),
        ({"deadline": "priority>high:1d"}, "'high' is none"),
        ({"deadline": "priority!=9:1d"}, "'1', '2' and '3'"),
        ({"deadline": "3M"}, "with its unit"),
        ({"pause": "*"}, "every activity"),
        ({"until": "Open"}, "done at its first event"),
        ({"deadline": "urgency=1:4h"}, "Unknown attribute"),
        ({"deadline": "priority=P1:4h"}, "'1', '2' and '3'"),
        ({"deadline": "sla:due", "ignore": "sla*"}, "`drop`"),
        ({"working_hours": "Mon-Fri 18:00-08:00"}, "does not end later"),
        ({"working_hours": "Mon-Fri 08:00-25:00"}, "does not end later"),
        ({"working_hours": "Mon-Fry 8-16"}, "'fry' is no day"),
        ({"working_hours": "08:00-16:00"}, "days must come first"),
        ({"working_hours": "Mon-Fri 8-16; Fri 8-12"}, "twice"),
        ({"holidays": "XX"}, "neither a file nor"),
        ({"holidays": "DE-XX"}, "neither a file nor"),
        ({"pause": "Wait"}, "Unknown activity"),
        ({"by": "team"}, "Unknown attribute"),
    ],
)
def test_what_cannot_be_meant_is_refused_when_preparing(tickets, tmp_path, options, told):
    with pytest.raises(ProcinvError, match=told):
        procinv.prepare(tickets, dir=tmp_path, **options)
