"""Times, the order of events, lifecycle labels, and the kinds and levels of attributes."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import procinv
from procinv.core.errors import ProcinvError
from procinv.preparation.usual_waits import usual_waits
from written_files import described, log_from, traces


def times_of(folder, *texts, **options):
    rows = "".join(f"{case}\tA\t{text}\n" for case, text in enumerate(texts))
    log = log_from(folder, "case\tactivity\ttimestamp\n" + rows, **options)
    return [times[0] for times in traces(log, "timestamps").values()]


def column(folder, *texts, name="x", **options):
    rows = "".join(f"c{case}\tA\t{text}\nc{case}\tB\n" for case, text in enumerate(texts))
    log = log_from(folder, f"case\tactivity\t{name}\n" + rows, **options)
    return [values.get(name) for values in traces(log, "attributes").values()], log.warnings


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-14T15:30:00+0100",
        "2024-03-14 16:30:00.0000000 +02:00",
        "2024-03-14 14:30:00 UTC",
        "2024-03-14 15:30:00+01",
        "2024-03-14T15:30+01:00[Europe/Paris]",
        "2024-03-14-14.30.00.000000",
        "14.03.2024 15:30 CET",
        "14.3.24 14:30",
        "2024-03-14 08:30:00 CST",
        "3/14/2024 9:30 AM CDT",
        "2024-03-14 20:00 IST",
        "Thu Mar 14 23:30:00 JST 2024",
        "2024-03-15 01:30 AEDT",
        "2024-03-14 10:30 ET",
        "2024-03-14 22:30:00 +0800 CST",
        "2024-03-14 20:00 GMT+530",
        "2024-03-14 10:30:00 America/New_York",
        "3/14/24 2:30 pm",
        "14-MAR-24 02.30.00.000000000 PM",
        "March 14th, 2024 at 2:30\u202fPM",
        "Thu, 14 Mar 2024 09:30:00 -0500",
        "Thu Mar 14 15:30:00 CET 2024",
        "14. März 2024 14:30 Uhr",
        "14Mar2024:14:30:00",
        "2024年3月14日 14:30",
        "20240314143000",
        "20240314T143000Z",
        "1710426600.0",
        "1710426600000000",
        "1710426600000000000",
        "45365.604167",
        "14/03/2024 2:30:00 p.\u00a0m.",
        "14/3/2024 2:30 μ.μ.",
        "2024/3/14 下午 2:30:00",
        "2024. 3. 14. 오후 2:30:00",
        "14 de marzo de 2024 14:30",
        "14 mars 2024 à 14h30",
        "14 марта 2024 г., 14:30",
        "Donnerstag, 14. März 2024 14:30",
        "/Date(1710426600000)/",
    ],
)
def test_ways_to_write_a_moment(tmp_path, text):
    assert times_of(tmp_path, text) == ["2024-03-14T14:30:00Z"]


@pytest.mark.parametrize(
    ("texts", "options", "first"),
    [
        (["01/02/2024", "13/02/2024 10:00:05"], {}, "2024-02-01T00:00:00Z"),
        (["01/02/2024", "02/13/2024"], {}, "2024-01-02T00:00:00Z"),
        (["01.02.2024", "03.04.2024"], {}, "2024-02-01T00:00:00Z"),
        (["24/03/04", "24/03/28"], {}, "2024-03-04T00:00:00Z"),
        (["24/03/04", "28/03/04"], {}, "2004-03-24T00:00:00Z"),
        (["01/02/2024 10:00"], {"date_format": "%m/%d/%Y"}, "2024-01-02T10:00:00Z"),
        (["01/02/2024 10:00"], {"date_format": "dd/MM/yyyy HH:mm"}, "2024-02-01T10:00:00Z"),
        (["Mon Jan 01 2024 10:00:00 GMT+0100 (Central European)"], {}, "2024-01-01T09:00:00Z"),
        (["01022024"], {"date_format": "%d%m%Y"}, "2024-02-01T00:00:00Z"),
        (["2024-07-01 12:00"], {"timezone": "Europe/Berlin"}, "2024-07-01T10:00:00Z"),
        (["2024-07-01 12:00Z", "2024-07-01"], {"timezone": "Asia/Tokyo"}, "2024-07-01T12:00:00Z"),
        (["2024-10-27 02:30"], {"timezone": "Europe/Berlin"}, "2024-10-27T00:30:00Z"),
        (["2024-03-31 02:30"], {"timezone": "Europe/Berlin"}, "2024-03-31T01:30:00Z"),
        (["9999-12-31 00:00", "2024-01-01"], {}, None),
        (["9999-12-31 23:59", "0001-01-01", "2024-01-01"], {"timezone": "America/New_York"}, None),
        (["1970-01-01 00:00", "1970-02-01 00:00"], {}, "1970-01-01T00:00:00Z"),
        (["45365.5", "2024-10-15 09:30:00"], {}, "2024-03-14T12:00:00Z"),
        (["14-Oct-2024", "2024-10-15 09:30:00"], {}, "2024-10-14T00:00:00Z"),
        (["03.10.2024", "14.10.2024", "10/15/2024"], {}, "2024-10-03T00:00:00Z"),
        (["NULL", "2024-01-01"], {}, None),
        (["0", "1710426600"], {}, None),
    ],
)
def test_the_whole_column_and_the_options_decide(tmp_path, texts, options, first):
    assert times_of(tmp_path, *texts, **options)[0] == first


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["13/01/2024", "14/01/2024", "01/15/2024"], {}, "line 4: '01/15/2024'"),
        (["2024-02-28", "2024-02-30"], {}, "line 3: '2024-02-30'"),
        (["2024-02-28 25:00"], {}, "line 2"),
        (["2024-02-28", "soon"], {}, "line 3: 'soon'"),
        (["2024-02-28 10:00 late"], {}, "line 2"),
        (["2024-02-28 10:00 No/Where"], {}, "line 2"),
        (["2024-02-28 10:00 UTC", "2024-02-28 11:00 XYZT"], {}, "line 3"),
        (["01/13/2024"], {"date_format": "%d/%m/%Y"}, "not a date in the format %d/%m/%Y"),
        (["2024-01-02"], {"date_format": "%d/%m/%Y"}, "not a date in the format"),
        (["2024-01-13", "03/04/2024"], {}, "ambiguous"),
        (["01/02/24", "03/04/24"], {}, "ambiguous.*--date-format"),
        (["13/01/2024 10:30"], {"date_format": "%d/%m/%Y %H:%m"}, "%m twice"),
        (["10:00", "11:00"], {}, "times of day but no dates"),
    ],
)
def test_doubtful_times_are_refused(tmp_path, texts, options, message):
    with pytest.raises(ProcinvError, match=message):
        times_of(tmp_path, *texts, **options)


@pytest.mark.parametrize(
    ("second", "options", "first", "warned"),
    [
        ("05.04.2024", {}, "2024-04-03", True),
        ("13.04.2024", {}, "2024-04-03", False),
        ("04.13.2024", {}, "2024-03-04", False),
        ("05.04.2024", {"date_format": "%d.%m.%Y"}, "2024-04-03", False),
        ("05.04.2024", {"date_format": "%m.%d.%Y"}, "2024-03-04", False),
    ],
)
def test_dotted_dates_that_fit_both_orders_earn_a_warning(tmp_path, second, options, first, warned):
    for heading in ("time", "case:due"):
        table = f"case,activity,{heading}\n1,A,03.04.2024 10:00\n2,A,{second} 10:00\n"
        log = log_from(tmp_path, table, **options)
        times = log.case_values["due"] if log.times is None else log.times
        assert str(times[0]).startswith(first)
        assert [doubt.fix.options for doubt in log.warnings] == [
            {"date_format": "%m.%d.%Y"}
        ] * warned
        assert not log_from(tmp_path, table, like=log.schema).warnings


def in_zones(folder, *zones, **options):
    """The time of day in UTC of noon in the first zone, and the log."""
    rows = "".join(f"{case},A,2024-07-01 12:00 {zone}\n" for case, zone in enumerate(zones))
    log = log_from(folder, "case,activity,time\n" + rows, **options)
    return traces(log, "timestamps")["0"][0][11:16], log


@pytest.mark.parametrize(
    ("zones", "timezone", "utc", "note"),
    [
        (["CST"], None, "18:00", "read as UTC-06:00"),
        (["CST", "CDT"], None, "18:00", "read as UTC-06:00"),
        (["CST"], "Asia/Shanghai", "04:00", None),
        (["CST", "UTC"], "America/Chicago", "18:00", None),
        (["IST"], None, "06:30", "read as UTC+05:30"),
        (["IST"], "Europe/Berlin", "06:30", "read as UTC+05:30"),
        (["IST"], "Europe/Dublin", "11:00", None),
        (["IST", "GMT"], None, "11:00", "read as UTC+01:00"),
        (["IST", "IDT"], None, "10:00", "read as UTC+02:00"),
        (["AST"], "Asia/Riyadh", "09:00", None),
        (["JST"], None, "03:00", None),
        (["NPT"], None, "12:00", "'NPT' is unknown, and is read as UTC"),
        (["NPT"], "Asia/Kathmandu", "06:15", "read as Asia/Kathmandu"),
    ],
)
def test_a_zone_name_is_read_and_what_was_assumed_is_said(tmp_path, zones, timezone, utc, note):
    time, log = in_zones(tmp_path, *zones, timezone=timezone)
    assert (time, log.warnings) == (utc, ())
    said = [message for message in log.notes if "timezone" in message]
    assert [note in item for item in said] == ([True] if note else [])


def test_an_ambiguous_zone_beside_others_earns_a_warning(tmp_path):
    time, log = in_zones(tmp_path, "CST", "UTC")
    assert time == "18:00"
    assert "order of events" in log.warnings[0]


def test_a_zone_name_keeps_its_meaning_in_later_files_and_other_columns(tmp_path):
    _, irish = in_zones(tmp_path, "IST", "GMT")
    assert in_zones(tmp_path, "IST", like=irish.schema)[0] == "11:00"
    rows = "1,A,2024-01-01 12:00 GMT,2024-08-01 12:00 IST\n1,B,2024-07-01 12:00 IST,\n"
    log = log_from(tmp_path, "case,activity,time,due\n" + rows)
    assert traces(log, "attributes") == {"1": {"due": "2024-08-01T11:00:00Z"}}


@pytest.mark.parametrize(
    ("table", "options", "order"),
    [
        ("start,end\n1,A,2024-01-01,2024-01-09\n1,B,2024-01-02,2024-01-03", {}, "BA"),
        ("start,end\n1,A,2024-01-05,\n1,B,2024-01-02,2024-01-03", {}, "BA"),
        ("End date,Timestamp\n1,A,2024-02-01,2024-01-09\n1,B,2024-02-01,2024-01-03", {}, "BA"),
        (
            "Date,Start time,End time\n1,A,2024-01-01,8:00,11:00\n1,B,2024-01-01,9:00,10:00",
            {},
            "BA",
        ),
        ("time\n1,A,2024-01-09\n1,B,\n1,C,2024-01-03\n1,D,2024-01-10", {}, "CABD"),
        ("time\n1,A,\n1,B,2024-01-09\n1,C,2024-01-03", {}, "ACB"),
        ("time\n1,A,2024-01-09\n1,B,2024-01-03", {"keep_order": True}, "AB"),
        ("time\n1,A,10\n1,B,9.5", {}, "BA"),
        ("Date,Completion time\n1,A,2024-01-09,2024-02-01\n1,B,2024-01-03,2024-02-01", {}, "BA"),
        ("Start,End date\n1,A,2024-01-09,2024-02-01\n1,B,2024-01-03,2024-02-01", {}, "BA"),
        ("Event date,Event time\n1,A,20240305,90000\n1,B,20240304,100000", {}, "BA"),
        ("Date,Time\n1,A,2024-03-05,09:00\n1,B,2024-03-04,09:00", {}, "BA"),
        ("Date,Time\n1,A,2024-03-04,10:00 JST\n1,B,2024-03-04,09:00 JST", {}, "BA"),
        ("_SORTING\n1,A,10\n1,B,9", {}, "BA"),
    ],
)
def test_order_of_events(tmp_path, table, options, order):
    assert traces(log_from(tmp_path, f"case,activity,{table}\n", **options)) == {"1": list(order)}


def test_a_date_that_never_changes_within_cases_is_not_their_clock(tmp_path):
    rows = [(f"{case},A,2024-03-{case}", step) for case in range(10, 30) for step in (1, 2)]
    table = "".join(f"{row}\n" for row, _ in rows)
    log = log_from(tmp_path, "case,activity,closed\n" + table)
    assert (log.times, described(log)) == (None, {"closed": ("case", "date")})
    table = "".join(f"{row},2024-01-0{step}\n" for row, step in rows)
    log = log_from(tmp_path, "case,activity,closed,wann\n" + table)
    assert traces(log, "timestamps")["10"] == ["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"]


def two_cases(folder, headings, first, second, **options):
    """Both have the events A and B, with these values. `#` stands for the case's number."""
    rows = (f"{n},A,{first}\n{n},B,{second}\n".replace("#", n) for n in "12")
    return log_from(folder, f"case,activity,{headings}\n" + "".join(rows), **options)


@pytest.mark.parametrize(
    ("headings", "first", "second"),
    [
        ("End date", "2024-03-0#", "2024-03-0#"),
        ("completion_time", "2024-03-0# 10:00", "2024-03-0# 10:00"),
        ("Finished at", "", "2024-03-0# 10:00"),
        ("End date,End time", "2024-03-0#,10:00", "2024-03-0#,10:00"),
        ("End date,Completed on", "2024-03-0#,2024-04-0#", "2024-03-0#,2024-04-0#"),
        ("Start date,End date", "2024-01-0#,2024-03-0#", "2024-01-0#,2024-03-0#"),
    ],
)
def test_the_end_of_a_case_is_never_its_clock(tmp_path, headings, first, second):
    log = two_cases(tmp_path, headings, first, second)
    assert log.times is None
    assert {item.name: item.level for item in log.attributes} == dict.fromkeys(
        headings.split(","), "case"
    )
    assert log.warnings[0].kind == "dates-of-cases"
    running = f"case,activity,{headings}\n1,A,{second.replace('#', '1')}\n"
    assert log_from(tmp_path, running, like=log.schema).times is None


@pytest.mark.parametrize(
    ("headings", "first", "second", "options"),
    [
        ("End date", "2024-02-01", "2024-03-0#", {}),
        ("End date", "2024-03-0#", "2024-03-0#", {"timestamp": "End date"}),
        ("End date,wann", "2024-05-01,2024-02-01", "2024-05-01,2024-03-0#", {}),
        ("End date,End time", "2024-03-0#,09:00", "2024-03-0#,10:00", {}),
        ("Ende,Ende Uhrzeit", "2024-03-0#,09:00", "2024-03-0#,10:00", {}),
        ("Start date", "2024-03-0#", "2024-03-0#", {}),
        ("Complete Timestamp", "2024-03-0#", "2024-03-0#", {}),
        ("Date", "2024-03-0#", "2024-03-0#", {}),
    ],
)
def test_other_times_stay_the_clock(tmp_path, headings, first, second, options):
    log = two_cases(tmp_path, headings, first, second, **options)
    assert [str(time)[:10] for time in log.end_times] == ["2024-03-01", "2024-03-02"]


def test_a_clock_that_stands_still_in_every_case_is_pointed_out(tmp_path):
    rows = "".join(f"{day},{step},2024-03-{day}\n" for day in range(10, 30) for step in "AB")
    log = log_from(tmp_path, "case,activity,Date\n" + rows)
    assert log.times is not None
    assert any("'case:Date'" in note for note in log.notes)


LIFECYCLE = "case,activity,lifecycle,fee\n1,A,START,5\n1,A,COMPLETE,\n1,B,,\n2,A,start,7\n"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("auto", {"1": ["A+start", "A+complete", "B+complete"], "2": ["A+start"]}),
        ("ignore", {"1": ["A", "A", "B"], "2": ["A"]}),
        ("complete", {"1": ["A", "B"]}),
    ],
)
def test_lifecycle_rules(tmp_path, rule, expected):
    log = log_from(tmp_path, LIFECYCLE, lifecycle=rule)
    assert traces(log) == expected
    assert log.visible(log.attributes[0])[0] == 5


def test_transitions_are_joined_only_where_they_tell_events_apart(tmp_path):
    table = "case,activity,lifecycle\n1,A,open\n1,B,closed\n"
    assert traces(log_from(tmp_path, table)) == {"1": ["A", "B"]}
    assert traces(log_from(tmp_path, table, lifecycle="join")) == {"1": ["A+open", "B+closed"]}
    with pytest.raises(ProcinvError, match="no events with the transition 'complete'"):
        log_from(tmp_path, table, lifecycle="complete")


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,234.50", "12", "1e3"], [1234.5, 12, 1000]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["12,34,567.5"], [1234567.5]),
        (["€ 5,50", "-€ 7", "3 EUR"], [5.5, -7, 3]),
        (["(5.5)", "7-", "−3", "１２"], [-5.5, -7, -3, 12]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["5 kg", "7.5 kg"], [5, 7.5]),
        (["5", "NA", "nan", "#DIV/0!", "inf"], [5, None, None, None, None]),
        (["250000", "180000"], [250000, 180000]),
        (["TRUE", "false", "NULL"], [True, False, None]),
        (["NA", "EU", "nan"], ["NA", "EU", None]),
        (["00010", "20"], ["00010", "20"]),
        (["4507000256", "4507000301"], ["4507000256", "4507000301"]),
        (["9300000000000000001", "5"], ["9300000000000000001", "5"]),
        (["4e", "6b", "e7"], ["4e", "6b", "e7"]),
        (["1.2.3", "1.10.0"], ["1.2.3", "1.10.0"]),
    ],
)
def test_values_of_an_attribute(tmp_path, texts, values):
    assert column(tmp_path, *texts) == (values, ())


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("org:resource", "112", "112"),
        ("vendorId", "12.0", "12"),
        ("opened_by", "8", "8"),
        ("Assigned to", "8", "8"),
        ("créé_par", "8", "8"),
        ("increased by", "8", 8),
        ("number_parcels", "12", 12),
        ("cost per user", "12", 12),
        ("case:Due date", "20240314", "2024-03-14T00:00:00Z"),
        ("case:closed_at", "1710426600", "2024-03-14T14:30:00Z"),
        ("Amount due", "45365", 45365),
        ("Processing time", "45365", 45365),
        ("Balance at start", "45365", 45365),
    ],
)
def test_a_name_tells_codes_and_dates_from_quantities(tmp_path, name, text, value):
    log = log_from(tmp_path, f"case,activity,time,{name}\nc,A,2020-01-01,{text}\n")
    assert traces(log, "attributes") == {"c": {name.removeprefix("case:"): value}}


@pytest.mark.parametrize(
    ("name", "texts", "kind"),
    [
        ("Queue time", ["28000", "64000", "109000"], "number"),
        ("Queue time", ["150000000", "900000000"], "number"),
        ("Pickup time", ["45365.5", "45366.25", "2958465"], "date"),
        ("Birth date", ["28000", "33000"], "date"),
    ],
)
def test_numbers_headed_as_a_time_are_dates_only_near_the_logs_own(tmp_path, name, texts, kind):
    rows = "".join(f"{case},A,2024-03-14,{text}\n" for case, text in enumerate(texts))
    log = log_from(tmp_path, f"case,activity,timestamp,{name}\n{rows}")
    assert [item.kind for item in log.attributes] == [kind]


def test_a_doubtful_decimal_mark_is_reported_and_can_be_settled(tmp_path):
    values, (warning,) = column(tmp_path, "1.234", "5")
    assert values == [1.234, 5]
    assert warning.fix.options == {"decimal": ","}
    assert column(tmp_path, "1.234", "5", decimal=",") == ([1234, 5], ())
    log = log_from(tmp_path, "case;activity;count;price\n1;A;1.234;2,50\n")
    assert traces(log, "attributes") == {"1": {"count": 1234, "price": 2.5}}
    for table, value in (
        ("case;activity;x\nc;A;1,234\n", 1.234),
        ('case,activity,x\nc,A,"1,234"', 1234),
    ):
        assert traces(log_from(tmp_path, table), "attributes") == {"c": {"x": value}}


def test_a_slip_among_numbers_is_reported(tmp_path):
    values, (warning,) = column(tmp_path, "tbd", *range(100, 200))
    assert values == [None, *range(100, 200)]
    assert "'tbd'" in warning
    values, (warning,) = column(tmp_path, "about 5", *range(5))
    assert values[:2] == ["about 5", "0"]
    assert "'about 5'" in warning


def test_lookalikes_stay_apart_and_are_reported(tmp_path):
    values, (warning,) = column(tmp_path, "North", "NORTH")
    assert values == ["North", "NORTH"]
    assert "'North' and 'NORTH'" in warning


def test_dates_among_attributes_follow_the_timestamps_or_stay_text(tmp_path):
    log = log_from(tmp_path, "case,activity,time,due\n1,A,01/13/2024,02/03/2024\n")
    assert traces(log, "attributes") == {"1": {"due": "2024-02-03T00:00:00Z"}}
    table = "case,activity,time,due\n1,A,2024-01-13,02/03/2024\n"
    assert described(log := log_from(tmp_path, table)) == {"due": ("case", "category")}
    assert log.warnings[0].kind == "ambiguous-dates"
    log = log_from(tmp_path, table, date_format="%d/%m/%Y")
    assert traces(log, "attributes") == {"1": {"due": "2024-03-02T00:00:00Z"}}


def test_a_late_value_is_hidden_until_it_is_recorded(tmp_path):
    rows = "1,Pay,2024-01-03,35\n1,Fine,2024-01-01,\n1,File,2024-01-04,35.0\n2,Fine,2024-01-01,\n"
    log = log_from(tmp_path, "case,activity,time,case:paid\n" + rows)
    assert described(log) == {"paid": ("case", "number")}
    assert list(log.visible(log.attributes[0]).fillna(0)) == [0, 35, 35, 0]


def test_names_and_repeats(tmp_path):
    heading = "case,activity,time,case:id,id,Case Type,Step,key,when,@@index,empty\n"
    rows = "7,A,2024-01-01,x,e1,t,A,7,1.1.2024,0,\n7,B,2024-01-02,x,e2,t,B,7,2.1.2024,1,\n"
    assert described(log_from(tmp_path, heading + rows)) == {
        "id": ("case", "category"),
        "event:id": ("event", "category"),
        "Case Type": ("case", "category"),
    }


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        (["1,A,1924-01-01", "1,B,2024-01-01", "1,C,2024-01-02"], "'1924-01-01' in line 2"),
        (["9.3E+18,A,2024-01-01"], "rounded case ids"),
        ([f"{case},A,2024-01-01" for case in range(50)], "its own case"),
        (["1,Pay,2024-01-01", "1,pay,2024-01-02"], "'Pay' and 'pay'"),
        (["1,A,2024-01-01", "1,B,"], "1 event without a time, the first in line 3"),
    ],
)
def test_signs_of_a_damaged_export_are_reported(tmp_path, rows, warning):
    (found,) = log_from(tmp_path, "\n".join(["case,activity,time", *rows])).warnings
    assert warning in found


def test_na_is_missing_in_a_log_saved_from_r(tmp_path):
    log = log_from(tmp_path, "case_id,activity,.order,ward\nNA,A,1,East\nNA,B,2,NA\n")
    assert traces(log, "attributes") == {"NA": {"ward": "East"}}


def test_a_case_that_has_completed_nothing_is_not_dropped_in_silence(tmp_path):
    log = log_from(tmp_path, LIFECYCLE, lifecycle="complete")
    assert log.warnings == ("Left out 1 case with no 'complete' event: '2'.",)


def numbers_by_case(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(case=frame.index, activity="A")


def test_codes_are_told_from_quantities_by_how_often_neighbours_occur():
    rng = np.random.default_rng(0)
    frame = numbers_by_case(
        a=rng.choice(80, 3000, p=rng.dirichlet(np.full(80, 0.6))),
        b=rng.normal(45, 15, 3000).round(),
        c=rng.integers(0, 80, 3000),
        d=np.where(
            rng.random(3000) < 0.7, rng.integers(1, 12, 3000) * 5, rng.integers(1, 60, 3000)
        ),
        e=rng.geometric(0.05, 3000),
    )
    log = procinv.read_log(frame)
    assert [item.kind for item in log.attributes] == ["category"] + ["number"] * 4
    fix = next(note.fix for note in log.notes if getattr(note, "kind", "") == "codes")
    assert described(procinv.read_log(frame, **fix.options))["a"] == ("case", "number")


def test_a_kind_can_be_overruled_and_later_files_follow(tmp_path):
    table = "case,activity,lvl_a,lvl_b,zip\n1,A,1.0,7,01234\n2,A,2.0,8,unknown\n"
    log = log_from(tmp_path, table, categorical=("lvl_*",), numeric=("ZIP",))
    assert traces(log, "attributes") == {
        "1": {"lvl_a": "1", "lvl_b": "7", "zip": 1234},
        "2": {"lvl_a": "2", "lvl_b": "8"},
    }
    later = log_from(tmp_path, "case,activity,lvl_a,lvl_b,zip\n1,A,1,7.0,01234\n", like=log.schema)
    assert traces(later, "attributes")["1"] == traces(log, "attributes")["1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"categorical": ("sise",)}, "Did you mean 'size'"),
        ({"numeric": ("shop",)}, "'shop' has no numbers"),
        ({"numeric": ("size",), "categorical": ("s*",)}, "'size' cannot be both"),
    ],
)
def test_a_kind_that_cannot_be_meant_is_refused(tmp_path, options, message):
    with pytest.raises(ProcinvError, match=message):
        log_from(tmp_path, "case,activity,size,shop\n1,A,3,North\n", **options)


def test_typed_milestones_are_never_read_by_a_format():
    days = pd.to_datetime(["2024-03-04", "2024-03-05", None])
    frame = pd.DataFrame({"case": [1, 2], "Sent": days[:2], "Paid": days[1:]})
    log = procinv.read_log(frame, date_format="%Y-%d-%m %H:%M:%S.%f")
    assert traces(log, "timestamps")["1"] == ["2024-03-04T00:00:00Z", "2024-03-05T00:00:00Z"]


@pytest.mark.filterwarnings("error")
def test_times_that_run_backwards_in_the_kept_order_are_counted(tmp_path):
    rows = "".join(
        f"1,{step},2024-03-{day}\n" for step, day in zip("ABC", (15, 14, 15), strict=True)
    )
    log = log_from(tmp_path, "case,activity,time\n" + rows, keep_order=True)
    assert [doubt.figures for doubt in log.warnings] == [{"count": 1}]
    assert usual_waits(log.take(np.array([0]), np.array([2])), np.array([False])) == {}


def test_typed_times_are_never_read_by_a_format():
    times = pd.to_datetime(["2024-03-04 09:00", "2024-03-05 09:00"])
    frame = pd.DataFrame({"case": 1, "activity": ["A", "B"], "time": times, "due": times[0]})
    log = procinv.read_log(frame, date_format="%Y-%d-%m %H:%M:%S.%f", timezone="Asia/Tokyo")
    assert traces(log, "timestamps") == {"1": ["2024-03-04T00:00:00Z", "2024-03-05T00:00:00Z"]}
    assert traces(log, "attributes") == {"1": {"due": "2024-03-04T00:00:00Z"}}


def test_quantities_that_come_in_packs_or_have_a_quantitys_name_are_no_codes():
    rng, sizes = np.random.default_rng(0), np.arange(1, 85)
    weights = 1 + 4 * (sizes % 2 == 0) + 8 * (sizes % 3 == 0) + 30 * (sizes % 12 == 0)
    named = dict.fromkeys(["Items in queue", "Distance to site"], rng.integers(0, 30, 4000))
    frame = numbers_by_case(
        months=rng.choice(sizes, 4000, p=weights / weights.sum()),
        Betrag=rng.choice(80, 4000, p=rng.dirichlet(np.full(80, 0.6))),
        **named,
    )
    assert [item.kind for item in procinv.read_log(frame).attributes] == ["number"] * 4


def test_typed_columns_keep_their_meaning():
    frame = numbers_by_case(
        level=pd.Categorical([1, 2]),
        fee=[Decimal("1.250"), Decimal("2.500")],
        quarter=pd.period_range("2024Q1", periods=2, freq="Q"),
    )
    found = traces(procinv.read_log(frame, decimal=","), "attributes")
    assert found["0"] == {"level": "1", "fee": 1.25, "quarter": "2024Q1"}
    assert described(procinv.read_log(frame, numeric=["level"]))["level"] == ("case", "number")
