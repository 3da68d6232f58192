"""Exports that are joined in a workspace, and what is kept of the earlier ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import procinv
from procinv.core.errors import ProcinvError
from procinv.core.point_in_time import log_as_of
from procinv.preparation.build import examples_as_of
from procinv.preparation.exports import with_export
from procinv.reading.source import read_event_log
from procinv.workspace.data import load_prepared, save_prepared
from weekly_exports import EVENTS, START, export, tickets


def updated(prepared, rows):
    log = read_event_log(rows, like=prepared.examples.log.schema)
    return save_prepared(with_export(prepared, log), prepared.workspace)


def table(log):
    columns = {item.name: log.visible(item).astype(object) for item in log.attributes}
    rows = {"case": log.case_ids[log.case_of_event], "step": list(log.activities), "at": log.times}
    frame = pd.DataFrame(rows | dict(sorted(columns.items())))
    return frame.sort_values("case", kind="stable", ignore_index=True)


@pytest.fixture
def first(tmp_path):
    return procinv.prepare(export(20), dir=tmp_path)


@pytest.mark.parametrize("reach", [5, 8, 1000], ids=["recent", "overlapping", "whole"])
def test_joined_exports_are_the_whole_export(first, reach, tmp_path):
    data = first
    for day in (25, 30, 35):
        data = updated(load_prepared(tmp_path), export(day, since=day - reach))
    whole = procinv.prepare(export(35), dir=tmp_path / "whole")
    pd.testing.assert_frame_equal(table(data.examples.log), table(whole.examples.log))
    assert (data.summary.open_cases, data.summary.warnings) == (
        whole.summary.open_cases,
        whole.summary.warnings,
    )
    assert sum(each.events for each in data.exports) == len(export(35))
    assert sum(each.cases for each in data.exports) == whole.summary.cases


def test_a_value_is_dated_by_the_export_that_brought_it(first, tmp_path):
    for day in (25, 30):
        updated(load_prepared(tmp_path), export(day, since=day - 5))
    data = load_prepared(tmp_path)
    then = log_as_of(data.examples.log, first.examples.log.exported_at)
    pd.testing.assert_frame_equal(table(then), table(first.examples.log))
    seen = pd.Series(data.earlier.latest("code").isna().array, data.earlier.case_ids)
    last_steps = export(25).groupby("case").activity.last()
    assert seen[last_steps.index[last_steps != "Close"]].all()


def test_a_case_is_not_open_between_its_end_and_the_export_that_shows_it(tmp_path):
    data = procinv.prepare(export(20), open_when={"code": ""}, dir=tmp_path)
    then = examples_as_of(updated(data, export(30)), np.datetime64("2024-01-26"))
    unclosed = export(25)[export(25).code.isna()].case
    assert set(then.log.case_ids[then.open_cases]) == set(unclosed)


def test_the_same_export_twice_adds_nothing(first):
    once = updated(first, export(25, since=20))
    twice = updated(once, export(25, since=20))
    assert (twice.exports[-1].cases, twice.exports[-1].events) == (0, 0)
    assert twice.fingerprint == once.fingerprint


def test_a_step_that_was_under_way_gets_its_end(tmp_path):
    steps = EVENTS.rename(columns={"time": "start"}).assign(end=EVENTS.time + pd.Timedelta("5h"))
    data = procinv.prepare(steps, as_of="2024-01-21 02:00", dir=tmp_path)
    assert data.examples.known_open.any()
    data = updated(data, steps[steps.end > "2024-01-21 02:00"])
    assert np.sort(data.examples.log.times).tolist() == sorted(steps.end)


def test_events_are_known_again_in_an_export_without_their_starts(tmp_path):
    steps = export(20).assign(start=export(20).time - pd.Timedelta("5h"))
    data = updated(procinv.prepare(steps, dir=tmp_path), export(25))
    assert data.summary.events == len(export(25))


def test_a_corrected_event_replaces_the_stored_one(first):
    rows = export(25).drop(index=1)
    data = updated(first, rows)
    assert data.summary.events == len(rows)
    assert [(each.kind, each.figures["count"]) for each in data.summary.warnings[:1]] == [
        ("events-withdrawn", 1)
    ]


@pytest.mark.parametrize(
    ("rows", "kind"),
    [
        (export(35, since=28), "gap-between-exports"),
        (export(25).drop(columns="size"), "columns-lacking"),
    ],
)
def test_what_an_export_lacks_is_named_and_erases_nothing(first, rows, kind):
    data = updated(first, rows)
    assert data.summary.warnings[0].kind == kind
    assert data.examples.log.latest("size")[: first.summary.cases].notna().all()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (export(15), "older export"),
        (export(25).assign(activity=lambda rows: rows.activity + "ed"), "another process"),
        (export(25).assign(time=lambda rows: rows.time - pd.Timedelta("1h")), "time zone"),
    ],
)
def test_an_export_that_does_not_follow_is_refused(first, rows, cause):
    with pytest.raises(ProcinvError, match=cause):
        updated(first, rows)


def test_an_export_of_only_the_open_cases_is_named(tmp_path):
    events = tickets(cases=300, hours_apart=2)
    rows = export(22, events=events)
    data = procinv.prepare(export(18, events=events), dir=tmp_path)
    warning = updated(data, rows[rows.code.isna()]).summary.warnings[0]
    closed_since = export(22, 18, events).query("activity == 'Close'").case
    assert warning.figures["count"] == closed_since.isin(data.examples.log.case_ids).sum()


def test_an_ignored_column_is_stored_by_no_export(tmp_path):
    data = procinv.prepare(export(20), ignore=["cod*"], dir=tmp_path)
    updated(data, export(25))
    files = list(tmp_path.glob("data/*.parquet"))
    assert len(files) >= 4
    assert not any("value:code" in pd.read_parquet(file) for file in files)


def test_the_stored_data_are_prepared_again_with_other_options(tmp_path):
    procinv.prepare(
        export(20), known_after={"size": "Work"}, until="Work", ignore="code", dir=tmp_path
    )
    again = procinv.prepare(known_after={}, test_share=0.5, dir=tmp_path)
    direct = procinv.prepare(export(20), until="Work", ignore="code", test_share=0.5, dir=tmp_path)
    assert (again.options, again.fingerprint) == (direct.options, direct.fingerprint)


def test_an_earlier_export_outlives_prepare_for_the_same_cases_only(first, tmp_path):
    save_prepared(replace(first, earlier=first.examples.log), tmp_path)
    assert procinv.prepare(export(30), dir=tmp_path).earlier.case_count == first.summary.cases
    others = export(30).assign(time=lambda rows: rows.time + pd.Timedelta("1h"))
    assert procinv.prepare(others, dir=tmp_path).earlier is None


def test_a_role_that_is_guessed_otherwise_than_before_is_named(tmp_path):
    procinv.prepare(export(20), activity="team", dir=tmp_path)
    warning = procinv.prepare(export(25), dir=tmp_path).summary.warnings[0]
    assert (warning.figures["now"], warning.fix.options) == ("activity", {"activity": "team"})


CHANGE_LOG = {"field": "field", "value": "new", "old_value": "old", "activity": "status"}


def changes(until, since=-1):
    """`owner` and `urgent` change between events, and in some cases after the last one."""
    parts = [
        EVENTS[["case", "time"]].assign(
            field=name, old=EVENTS.groupby("case")[column].shift(), new=EVENTS[column]
        )
        for name, column in (("status", "activity"), ("team", "team"))
    ]
    firsts = EVENTS.drop_duplicates("case")[["case", "time"]]
    parts.append(firsts.assign(field="status", new="Open"))
    for field, old, new, hours in [
        ("owner", None, "ann", 0),
        ("owner", "ann", "bob", 30),
        ("owner", "bob", None, 100),
        ("urgent", None, "false", 0),
        ("urgent", "false", "true", 55),
    ]:
        later = firsts.time + pd.Timedelta(hours=hours)
        parts.append(firsts.assign(time=later, field=field, old=old, new=new))
    rows = pd.concat(parts).query("old != new").sort_values("time", kind="stable")
    rows = rows[rows.old.notna() | rows.field.isin(["owner", "urgent"]) | (rows.new == "Open")]
    days = (rows.time - START) / pd.Timedelta(days=1)
    return rows[(since < days) & (days <= until)].drop_duplicates()


@pytest.mark.parametrize("since", [20, 17, -1], ids=["recent", "overlapping", "whole"])
def test_recent_changes_continue_a_change_log(since, tmp_path):
    first = procinv.prepare(changes(20), dir=tmp_path, **CHANGE_LOG)
    data = updated(first, changes(26, since))
    joined, whole = data.examples.as_read.log, procinv.read_log(changes(26), **CHANGE_LOG)
    seen = procinv.prepare(whole, dir=tmp_path / "whole").examples.log
    pd.testing.assert_frame_equal(table(data.examples.log), table(seen))
    for name in ("owner", "urgent"):
        latest = [log.latest(name).astype(str).set_axis(log.case_ids) for log in (joined, whole)]
        pd.testing.assert_series_equal(*latest, check_like=True)
    assert updated(load_prepared(tmp_path), changes(26, since)).fingerprint == data.fingerprint


def test_a_change_of_a_field_alone_is_news_but_no_event(tmp_path):
    first = procinv.prepare(changes(20), dir=tmp_path, **CHANGE_LOG)
    row = changes(20)[-1:].assign(case="T30", field="owner", old=None, new="cy")
    data = updated(first, row)
    log = load_prepared(tmp_path).examples.as_read.log
    assert log.latest("owner")[log.case_ids == "T30"].tolist() == ["cy"]
    assert data.exports[-1].events == 0 and data.fingerprint != first.fingerprint


def test_an_ignored_field_is_not_kept_among_changes_or_replaced_values(first, tmp_path):
    updated(first, export(25))
    procinv.prepare(ignore="code", dir=tmp_path)
    procinv.prepare(changes(20), ignore="owner", dir=tmp_path / "changes", **CHANGE_LOG)
    stored = "".join(pd.read_parquet(file).to_csv() for file in tmp_path.rglob("*.parquet"))
    assert "desk" in stored and "value:code" not in stored and "bob" not in stored


def test_a_change_log_is_stored_and_continued_with_all_its_fields_ignored(tmp_path):
    procinv.prepare(changes(20), ignore="*", dir=tmp_path, **CHANGE_LOG)
    data = updated(load_prepared(tmp_path), changes(26, since=20))
    assert data.summary.events == procinv.read_log(changes(26), **CHANGE_LOG).event_count


def test_a_value_rewritten_after_the_end_reaches_no_earlier_day(first):
    data = first
    for day in range(21, 26):
        data = updated(data, export(day).assign(size=f"rewritten on {day}"))
    then = examples_as_of(data, np.datetime64(START + pd.Timedelta(days=10))).log
    assert set(then.case_values["size"]) == {"S", "L"}
    assert len(data.examples.as_read.log.superseded["case"].loc["T0"]) == 2  # and it stops growing


@pytest.mark.parametrize(("churning", "rewritten"), [("size", "team"), ("team", "size")])
def test_a_column_that_always_changes_hides_no_rewriting_of_another(first, churning, rewritten):
    data = first
    for day in (21, 22, 23):
        rows = export(day)
        rows[churning] += f" on {day}"
        rows[rewritten] += " later" * (day == 23)
        data = updated(data, rows)
    then = log_as_of(data.examples.log, first.examples.log.exported_at)
    pd.testing.assert_frame_equal(table(then), table(first.examples.log))


def test_the_export_of_another_team_is_refused(first):
    with pytest.raises(ProcinvError, match="another process or team"):
        updated(first, export(25).assign(case=lambda rows: "Z" + rows.case))


def test_an_event_value_that_a_whole_export_rewrites_reaches_no_earlier_day(first, tmp_path):
    for day in (25, 30):
        updated(load_prepared(tmp_path), export(day).replace({"team": {"desk": f"desk {day}"}}))
    log = load_prepared(tmp_path).examples.log
    then = log_as_of(log, first.examples.log.exported_at)
    pd.testing.assert_frame_equal(table(then), table(first.examples.log))
    for day, team in [("2024-01-26", "desk 25"), ("2024-02-01", "desk 30")]:
        opened = table(log_as_of(log, np.datetime64(day))).query("step == 'Open'")
        assert set(opened.team) == {team}


@pytest.mark.parametrize("by", ["case", "activity"])
def test_replaced_values_of_every_kind_come_back(by, tmp_path):
    def rows(day):
        numbers = (day * (1 + export(day)[by].factorize()[0])).astype(float)
        dates = START + pd.to_timedelta(numbers, "h")
        return export(day).assign(cost=numbers + 0.5, big=numbers > 45, due=dates)

    first = procinv.prepare(rows(20), dir=tmp_path)
    for day in (25, 30):
        updated(load_prepared(tmp_path), rows(day))
    then = log_as_of(load_prepared(tmp_path).examples.log, first.examples.log.exported_at)
    assert {item.kind for item in then.attributes} == {"category", "number", "boolean", "date"}
    pd.testing.assert_frame_equal(table(then), table(first.examples.log))


def test_replaced_values_outlast_a_case_attribute_turning_into_one_of_events(first, tmp_path):
    stood = [first.examples.log]
    exports = {
        24: export(24).replace({"team": {"desk": "front"}}),
        27: export(27).assign(size="rewritten"),
        30: export(30).assign(size=lambda rows: "at " + rows.activity),
    }
    stood += [updated(load_prepared(tmp_path), rows).examples.log for rows in exports.values()]
    log = load_prepared(tmp_path).examples.log
    assert "size" in log.event_values
    for was in stood[:2]:
        pd.testing.assert_frame_equal(table(log_as_of(log, was.exported_at)), table(was))


@pytest.mark.parametrize("rows", [export(25).drop(columns="team"), export(25).assign(team=None)])
def test_a_whole_export_without_an_event_column_erases_nothing(first, rows):
    now = table(updated(first, rows).examples.log)
    assert now.team.dropna().tolist() == table(first.examples.log).team.tolist()


def test_a_new_column_is_stored_and_its_later_values_reach_no_earlier_day(first, tmp_path):
    def rows(day, prefix):
        return export(day).assign(site=lambda rows: prefix + rows["size"])

    updated(first, export(22))
    data = updated(load_prepared(tmp_path), rows(25, "was "))
    whole = procinv.prepare(rows(25, "was "), dir=tmp_path / "whole")
    pd.testing.assert_frame_equal(table(data.examples.log), table(whole.examples.log))
    assert data.summary.warnings[0].figures["names"] == ["site"]
    updated(data, rows(30, "now "))
    then = examples_as_of(load_prepared(tmp_path), np.datetime64("2024-01-15")).log
    assert set(then.case_values["site"]) == {"was S", "was L"}


def test_a_column_that_a_partial_export_brings_does_not_tell_which_old_cases_lasted(first):
    recent = export(25, since=20)
    rows = export(25)[export(25).case.isin(recent.case)].assign(site=lambda rows: rows["size"])
    data = updated(first, rows).examples
    stored, seen = (each.log.latest("site").notna() for each in (data.as_read, data))
    assert set(data.log.case_ids[stored]) == set(recent.case)
    assert data.log.start_times[seen].min() > data.log.start_times[~stored].max()
    assert (stored & ~seen).any()


def test_a_wildcard_keeps_a_new_column_out_too(tmp_path):
    procinv.prepare(export(20), ignore="cod*", dir=tmp_path)
    procinv.prepare(ignore="case:tea*", dir=tmp_path)
    rows = export(25).assign(code_2="secret", team_2="secret")
    updated(load_prepared(tmp_path), rows)
    assert not any(
        "secret" in pd.read_parquet(file).to_csv() for file in tmp_path.rglob("*.parquet")
    )
