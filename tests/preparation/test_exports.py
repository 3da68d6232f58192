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
from weekly_exports import EVENTS, export, tickets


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


@pytest.mark.parametrize("since", [20, 17], ids=["recent", "overlapping"])
def test_recent_changes_continue_a_change_log(since, tmp_path):
    def changes(until, since=-1):
        rows = export(until)
        parts = [
            rows[["case", "time"]].assign(
                field=name, old=rows.groupby("case")[column].shift(), new=rows[column]
            )
            for name, column in (("status", "activity"), ("team", "team"))
        ]
        rows = pd.concat(parts).dropna().query("old != new").sort_values("time", kind="stable")
        return rows[rows.time > EVENTS.time.min() + pd.Timedelta(days=since)]

    options = {"field": "field", "value": "new", "old_value": "old", "activity": "status"}
    data = updated(procinv.prepare(changes(20), dir=tmp_path, **options), changes(26, since))
    whole = procinv.read_log(changes(26), **options)
    pd.testing.assert_frame_equal(table(data.examples.log), table(whole))
