"""Clocks as systems write them, ties, placeholders, and a log as it stood at an earlier time."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.options.reading import ReadOptions
from procinv.reading.source import read_event_log
from written_files import content, described, element, event, log_from, trace, traces, xes


def one_case(folder, headings, *rows, **options):
    """Its events are called A, B and so on, as they stand in the file."""
    lines = "".join(f"1;{'ABCDEF'[at]};{row}\n" for at, row in enumerate(rows))
    return log_from(folder, f"case;activity;{headings}\n{lines}", **options)


def order_of(log):
    return "".join(traces(log)["1"])


@pytest.mark.parametrize(
    ("headings", "later", "earlier"),
    [
        ("ERDAT;ERZET", "20240314;141500", "20240314;83000"),
        ("ERDAT;ERZET", "20240314.0;141500.0", "2.0240314e7;83000.0"),
        ("CPUTM;CPUDT", "141500;20240314", "083000;20240314"),
        ("dag;tid", "2024-03-14;1415", "2024-03-14;0830"),
        ("x;y", "14/03/2024;14h15", "14/03/2024;8h30"),
        ("x;y", "14/03/2024;2:15 p. m.", "14/03/2024;8:30 a. m."),
        ("x;y", "2024-03-14 00:00;1899-12-30 14:15:00", "2024-03-14 00:00;1899-12-30 08:30:00"),
        ("x;y;z", "2024-03-14;14:15;00:20", "2024-03-14;08:30;01:10"),
        ("day;x", "2024-03-14;1710425700000", "2024-03-14;1710405000000"),
        ("x;amount", "1710425700;1500000000", "1710405000;1600000000"),
        ("date;time", "14.03.2024;14,15", "14.03.2024;8,3"),
        ("x;y", "14.03.2024;14.15.00", "14.03.2024;8.30.00"),
        ("x", "45365.593750", "45365.354167"),
        ("x;y", "14/03/2024;14 h 15", "14/03/2024;8 h 30"),
        ("x;y", "14-03-2024;14u15", "14-03-2024;08u30"),
        ("x;y", "2024年3月14日;14時15分", "2024年3月14日;8時30分"),
        ("x", "2024年3月14日午後2時15分0秒", "2024年3月14日午前8時30分0秒"),
        ("x", "2024년 3월 14일 14시 15분", "2024년 3월 14일 8시 30분"),
        ("dag;tijd", "14-03-2024;0,59375", "14-03-2024;0,354166667"),
        ("CHGDT;CHGTM", "14032024;141500", "14032024;083000"),
        ("CHGDT;CHGTM", "03142024;141500", "03142024;083000"),
    ],
)
def test_a_clock_is_found_by_its_values(tmp_path, headings, later, earlier):
    log = one_case(tmp_path, headings, later, earlier)
    assert traces(log, "timestamps")["1"] == ["2024-03-14T08:30:00Z", "2024-03-14T14:15:00Z"]


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("x", ("00:45:00", "01:10:00")),
        ("Duration", ("09:00", "07:30")),
        ("x", ("12.50", "9.30")),
        ("time", ("7.5", "8.25")),
    ],
)
def test_durations_and_prices_are_no_times_of_day(tmp_path, heading, values):
    log = one_case(tmp_path, f"date;{heading}", *(f"2024-03-14;{item}" for item in values))
    assert traces(log, "timestamps")["1"] == ["2024-03-14T00:00:00Z"] * 2


@pytest.mark.parametrize("values", [("14:15", "08:30"), ("4032024", "15032024"), (45365, 45366)])
def test_a_log_has_no_times_only_with_a_warning_that_names_what_could_be_its_clock(
    tmp_path, values
):
    log = one_case(tmp_path, "x", *values)
    assert log.times is None
    assert "'x' could tell when" in log.warnings[0]


def test_a_later_file_keeps_the_width_of_times_in_digits(tmp_path):
    like = one_case(tmp_path, "d;t", "20240314;141500", "20240314;083000", timestamp="d").schema
    later = one_case(tmp_path, "d;t", "20240315;830", like=like)
    assert traces(later, "timestamps")["1"] == ["2024-03-15T00:08:30Z"]


def test_a_step_may_end_past_midnight_or_not_yet(tmp_path):
    rows = ("2024-03-14;20:00;21:00", "2024-03-14;23:30;00:15", "2024-03-15;08:00;")
    log = one_case(tmp_path, "date;start;stop", *rows)
    assert [item[8:16] for item in traces(log, "timestamps")["1"]] == [
        "14T21:00",
        "15T00:15",
        "15T08:00",
    ]


def test_a_deadline_is_not_the_end_of_a_step(tmp_path):
    rows = ("2024-03-14 09:00;2024-04-14 09:00", "2024-03-15 09:00;2024-04-01 09:00")
    assert order_of(one_case(tmp_path, "start;x", *rows)) == "AB"


def test_a_named_start_breaks_ties_and_is_kept(tmp_path):
    rows = ("2024-03-14 11:00;2024-03-14 11:00", "2024-03-14 11:00;2024-03-14 09:00")
    log = one_case(tmp_path, "time;x", *rows, start_timestamp="x")
    assert order_of(log) == "BA"
    assert list(log.step_starts.astype("datetime64[h]").astype(int) % 24) == [9, 11]
    assert order_of(one_case(tmp_path, "time;x", *rows, like=log.schema)) == "BA"
    with pytest.raises(ProcinvError, match="line 2: 'soon' in 'x'"):
        one_case(tmp_path, "time;x", "2024-03-14;soon", start_timestamp="x")


def test_a_named_counter_orders_ties_as_a_number_and_is_no_attribute(tmp_path):
    rows = ("2024-03-14;10", "2024-03-14;9", "2024-03-13;99")
    log = one_case(tmp_path, "time;n", *rows, order="n")
    assert (order_of(log), described(log)) == ("CBA", {})
    assert order_of(one_case(tmp_path, "time;n", *rows, like=log.schema)) == "CBA"
    with pytest.raises(ProcinvError, match="line 2: 'first' in 'n' is not a number"):
        one_case(tmp_path, "time;n", "2024-03-14;first", order="n")


def test_only_a_counter_that_rises_with_the_clock_is_guessed(tmp_path):
    days = [f"2024-03-{day}" for day in (11, 12, 13, 14, 15, 15)]
    for numbers, order in (("123465", "ABCDFE"), ("132465", "ABCDEF")):
        assert order_of(one_case(tmp_path, "time;x", *map("{};{}".format, days, numbers))) == order
    assert order_of(one_case(tmp_path, "Seq", 10, 9)) == "BA"


def test_a_run_remembers_that_its_file_ran_newest_first(tmp_path):
    rows = [f"2024-03-{day}" for day in (15, 14, 13, 13)]
    log = one_case(tmp_path, "time", *rows)
    assert order_of(log) == "DCBA"
    assert order_of(one_case(tmp_path, "time", *rows[2:], like=log.schema)) == "BA"
    assert order_of(one_case(tmp_path, "time", *rows[::-1], like=log.schema)) == "ABCD"


@pytest.mark.parametrize(
    "never", ["0001-01-01", "1753-01-01", "1900-01-01", "1970-01-01 01:00", "9999-12-31 23:59"]
)
def test_a_placeholder_is_read_as_a_blank_time(tmp_path, never):
    rows = ("2024-03-14;{}", "{};{}", "2024-03-15;{}")
    log, blank = (
        one_case(tmp_path, "time;closed", *(item.replace("{}", value) for item in rows))
        for value in (never, "")
    )
    assert content(log)["traces"] == content(blank)["traces"]
    assert "'time' has 1 placeholder" in log.warnings[0]
    later = one_case(tmp_path, "time;closed", f"2024-03-14;{never}", like=log.schema)
    assert traces(later, "attributes") == {"1": {}}


def test_a_birthday_in_1970_is_real(tmp_path):
    table = "case,activity,time,born\n1,A,2024-03-14,1970-01-01\n"
    like = log_from(tmp_path, table + "2,A,2024-03-14,1964-05-06\n").schema
    later = log_from(tmp_path, table, like=like)
    assert traces(later, "attributes") == {"1": {"born": "1970-01-01T00:00:00Z"}}


@pytest.mark.parametrize(
    ("nines", "others", "missing"),
    [
        ("9999999999999999", [12.5, 760], True),
        ("-999", range(20, 90), True),
        ("999999.99", range(20, 90), True),
        ("999", range(20, 900, 10), False),
        ("999", [20, 30], False),
    ],
)
def test_a_run_of_nines_far_outside_is_missing(tmp_path, nines, others, missing):
    rows = [f"c{case},A,{value}\n" for case, value in enumerate([nines, *others])]
    log = log_from(tmp_path, "case,activity,x\n" + "".join(rows))
    later = log_from(tmp_path, "case,activity,x\n" + rows[0], like=log.schema)
    assert described(log) == {"x": ("case", "number")}
    assert [item.case_values["x"].isna().sum() for item in (log, later)] == [missing] * 2
    assert any("1 placeholder" in message for message in log.warnings) == missing


def test_an_activity_named_like_the_end_stays_apart(tmp_path):
    log = log_from(tmp_path, "case,activity\n1,[end]\n1,B\n")
    assert traces(log) == {"1": ["[end] (activity)", "B"]}
    assert "'[end]'" in log.warnings[0]


def steps(*lifecycles):
    events = (
        event("A", *(element(f"lifecycle:{key}", value) for key, value in item.items()))
        for item in lifecycles
    )
    return xes(trace("1", *events))


def test_a_transition_wins_over_a_state(tmp_path):
    running, done = {"state": "Open.Running"}, {"state": "Completed.Success"}
    both = steps(running | {"transition": "start"}, done | {"transition": "complete"}, running)
    assert traces(log_from(tmp_path, both)) == {"1": ["A+start", "A+complete", "A+start"]}
    for text in (both, steps(running, done)):
        assert traces(log_from(tmp_path, text, lifecycle="complete")) == {"1": ["A"]}


def test_a_run_of_format_1_keeps_its_labels_without_a_transition(tmp_path):
    text = steps({"transition": "start"}, {})
    log = log_from(tmp_path, text)
    assert traces(log) == {"1": ["A+start", "A+complete"]}
    like = replace(log.schema, guesses=replace(log.schema.guesses, repairs=()))
    assert traces(log_from(tmp_path, text, like=like)) == {"1": ["A+start", "A"]}


HEADING = "case,activity,time,lifecycle,fee,note\n"
EARLY = "1,A,2024-03-01 09:00,complete,,x\n1,B,,complete,,x\n1,C,2024-03-02 12:00,complete,5,x\n"
EARLY += "2,A,2024-03-02 10:00,complete,,y\n"
LATE = "2,B,2024-03-02 12:01,start,lots,z\n2,B,,complete,,z\n3,D,2024-03-09,complete,7,y\n"


@pytest.mark.parametrize(
    "as_of", ["2024-03-02 12:00", "2024-03-02T13:00+01:00", datetime.datetime(2024, 3, 2, 12)]
)
def test_as_of_gives_the_log_that_an_export_of_that_time_gives(tmp_path, as_of):
    then = log_from(tmp_path, HEADING + EARLY)
    (tmp_path / "log.csv").write_text(HEADING + EARLY + LATE)
    log = procinv.read_log(tmp_path / "log.csv", as_of=as_of)
    assert content(log) == content(then)
    assert log.exported_at == np.datetime64("2024-03-02T12:00")
    assert log_from(tmp_path, HEADING + EARLY + LATE, like=log.schema).event_count == 7


def test_as_of_cuts_a_log_that_is_read_already(tmp_path):
    whole = log_from(tmp_path, HEADING + EARLY + LATE.replace("lots", "6"), lifecycle="ignore")
    log = procinv.read_log(whole, as_of=pd.Timestamp("2024-03-02 11:00"))
    assert traces(log) == {"1": ["A"], "2": ["A"]}
    assert traces(log, "attributes") == {"1": {}, "2": {}}
    assert log.exported_at == np.datetime64("2024-03-02T11:00")


def test_as_of_keeps_each_trace_with_its_own_attributes(tmp_path):
    days = {"a": "2024-03-09", "b": "2024-03-01"}
    text = xes(
        *(
            trace(name, element("shop", name * 2), event("A", element("time:timestamp", day)))
            for name, day in days.items()
        )
    )
    log = log_from(tmp_path, text, as_of="2024-03-01 01:00", timezone="Europe/Berlin")
    assert traces(log, "attributes") == {"b": {"shop": "bb"}}
    assert log.exported_at == np.datetime64("2024-03-01T00:00")


@pytest.mark.parametrize(
    ("table", "as_of", "message"),
    [
        (HEADING + EARLY, "soon", "not a clear time"),
        (HEADING + EARLY, "03/04/2024", "not a clear time"),
        (HEADING + EARLY, "2020-01-01", "its first is at 2024-03-01"),
        ("case,activity\n1,A\n", "2024-03-01", "needs times"),
    ],
)
def test_as_of_is_refused_where_it_cannot_apply(tmp_path, table, as_of, message):
    with pytest.raises(ProcinvError, match=message):
        log_from(tmp_path, table, as_of=as_of)


@pytest.mark.real_data
def test_every_trace_of_the_sap_table_has_its_times_in_order(real_data):
    frame = pd.read_csv(real_data / "exports" / "sap_vbfa.zip", dtype=str, keep_default_na=False)
    options = ReadOptions(case="VBELV", activity="VBTYP_N", skip_blank_ids=True)
    stated = frame[frame["VBELV"].str.strip() != ""].sort_values(["VBELV", "ERDAT", "ERZET"])
    expected = pd.to_datetime(stated["ERDAT"] + stated["ERZET"], format="%Y%m%d%H%M%S")
    for rows in (frame, frame.sample(frac=1, random_state=0)):
        log = read_event_log(rows, options)
        log = log.take(np.argsort(log.case_ids))
        assert log.case_count == 54_022
        np.testing.assert_array_equal(log.times, expected.to_numpy())


def test_a_minute_of_one_digit_is_read(tmp_path):
    log = one_case(tmp_path, "x;y", "2024/03/14;8時5分", "2024/03/14;14時0分7秒")
    assert traces(log, "timestamps")["1"] == ["2024-03-14T08:05:00Z", "2024-03-14T14:00:07Z"]


def test_a_time_of_day_in_an_unknown_form_is_named(tmp_path):
    log = one_case(tmp_path, "x;y", "2024-03-14;14 ч 15 мин", "2024-03-14;8 ч 30 мин")
    assert any("days only, though 'y'" in message for message in log.warnings)


def test_rates_beside_a_day_are_no_time_of_day(tmp_path):
    log = one_case(tmp_path, "date;x", "2024-03-14;0.59375", "2024-03-14;0.375")
    assert order_of(log) == "AB"


@pytest.mark.parametrize("zeros", ["00/00/0000 00:00", "00.00.0000 00:00:00", "0000/00/00"])
def test_an_end_of_all_zeros_is_blank(tmp_path, zeros):
    rows = "2024-03-14 08:00;2024-03-14 08:30", f"2024-03-14 14:15;{zeros}"
    log = one_case(tmp_path, "x;y", *rows, "2024-03-15 08:00;2024-03-15 08:30")
    assert traces(log, "timestamps")["1"][:2] == ["2024-03-14T08:30:00Z", "2024-03-14T14:15:00Z"]


def test_a_new_column_never_changes_the_clock_of_a_later_file(tmp_path):
    by_days = one_case(tmp_path, "Date", "2024-03-14", "2024-03-15").schema
    later = one_case(tmp_path, "Date;Time", "2024-03-14;10:00", "2024-03-14;09:00", like=by_days)
    assert traces(later, "timestamps")["1"] == ["2024-03-14T00:00:00Z"] * 2
    timeless = one_case(tmp_path, "x", "a", "b").schema
    later = one_case(tmp_path, "Date", "2024-03-15", "2024-03-14", like=timeless)
    assert (later.times, order_of(later)) == (None, "AB")


def test_an_engines_steps_without_a_pause_are_no_states(tmp_path):
    rows = ("09:00", "09:00"), ("09:00", "10:00"), ("10:00", "10:00")
    log = one_case(tmp_path, "start;end", *(f"2024-03-14 {a};2024-03-14 {b}" for a, b in rows))
    assert [time[11:16] for time in traces(log, "timestamps")["1"]] == ["09:00", "10:00", "10:00"]


@pytest.mark.parametrize(("late", "early"), [("14:20:00", "08:05:00"), ("0.597222", "0.336806")])
def test_a_spreadsheets_day_numbers_get_their_time_of_day(tmp_path, late, early):
    text = f"case,activity,Date,Time\n1,B,45355,{late}\n1,A,45355,{early}\n"
    log = log_from(tmp_path, text, timezone="Europe/Berlin")
    assert traces(log, "timestamps") == {"1": ["2024-03-04T07:05:00Z", "2024-03-04T13:20:00Z"]}
    assert traces(log_from(tmp_path, text, like=log.schema)) == {"1": ["A", "B"]}


def test_seconds_headed_as_a_time_only_order_the_events(tmp_path):
    log = log_from(tmp_path, "case,activity,time\n1,B,45000\n1,A,28800\n1,C,64800\n")
    assert (traces(log), log.times) == ({"1": ["A", "B", "C"]}, None)
    assert log_from(tmp_path, "case,activity,time\n2,A,45000\n", like=log.schema).times is None
    assert log_from(tmp_path, "case,activity,time\n1,A,45000\n1,B,45002\n").times is not None
