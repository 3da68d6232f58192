import itertools
import os
import shutil

import pandas as pd
import pytest

import procinv
from command_line import call, document
from procinv import updating
from procinv.core.errors import ProcinvError
from procinv.runs.stored import read_run
from procinv.workspace.data import load_prepared, stored_fingerprint
from upsets import fill_disk, forks, names_in, was_killed
from weekly_exports import START, export, tickets

EVENTS = tickets(cases=400, hours_apart=3)
QUICK = {"method": "erm", "learner": "boosting", "report": False, "name": "desk"}


def week(until, events=EVENTS, days=7):
    return export(until, until - days, events)


def trained_in(folder, rows, **options):
    return procinv.train(procinv.prepare(rows, dir=folder), **QUICK | options)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    trained_in(folder, export(21, events=EVENTS), drop=["code"])
    return folder


@pytest.fixture
def desk(template, tmp_path):
    return shutil.copytree(template, tmp_path / "desk")


@pytest.fixture
def no_pages(monkeypatch):
    monkeypatch.setattr(updating, "write_brief", lambda *given, **options: None)


def test_wildcards_reach_the_columns_that_an_export_adds(tmp_path, no_pages):
    def rows(day, *names):
        return export(day).assign(**dict.fromkeys(names, export(day)["size"]))

    late = {"late_b*": "Close", "late_*": "Work", "freed_*": "Work"}
    old = "late_a1", "late_b1", "freed_1", "note_1"
    data = procinv.prepare(rows(20, *old), known_after=late, dir=tmp_path)
    kept = {name: step for name, step in data.options.known_after.items() if name != "freed_1"}
    procinv.train(procinv.prepare(known_after=kept, dir=tmp_path), drop="note_*", **QUICK)
    for day, new in [(25, ["note_2", "late_a2"]), (30, ["note_3", "late_b2", "freed_2"])]:
        old = (*old, *new)
        run = procinv.update(rows(day, *old), retrain="always", dir=tmp_path).run
    assert run.record.options.drop == ("note_1", "note_2", "note_3")
    log = load_prepared(tmp_path).examples.log
    shown = {item.name: set(log.activities[log.visible(item).notna()]) for item in log.attributes}
    assert (shown["late_a2"], shown["late_b2"]) == ({"Work", "Close"}, {"Close"})
    assert shown["freed_2"] == {"Open", "Work", "Close"}


def test_the_track_record_is_what_the_worklist_said_and_the_log_shows(desk, tmp_path):
    said = procinv.load_run(dir=desk).worklist(within="7d").cases
    week(28).to_csv(path := tmp_path / "week.csv", index=False)
    found = document("update", path, "--dir", desk, "--retrain", "never", "--html", desk / "b.html")

    new = set(week(28).case) - set(export(21, events=EVENTS).case)
    assert found["added"] == {"cases": len(new), "events": len(week(28))}
    assert (found["run"], found["retrained"], found["warnings"]) == ("desk", False, [])
    closed = week(28).query("activity == 'Close'").case
    (past,) = found["track_record"]
    assert (past["as_of"], past["open"]) == ("2024-01-22T00:00:00Z", len(said))
    assert past["said_done"] == pytest.approx(said["done_probability"].sum(), abs=0.02)
    assert past["done"] == said["case"].isin(closed).sum() > 0
    assert found["page"] == str(desk / "brief.html")
    assert (desk / "b.html").stat().st_size > 1000

    again = call("update", path, "--dir", desk).stdout
    assert "0 new cases and 0 new events" in again
    assert len(load_prepared(desk).track_record) == 1


def test_a_changed_process_fails_the_job_and_gets_a_better_model(desk, tmp_path, no_pages):
    later = (EVENTS.time > START + pd.Timedelta(days=21)) & (EVENTS.activity == "Close")
    changed = EVENTS.assign(activity=EVENTS.activity.mask(later, "Solve"))
    week(42, changed, days=21).to_csv(path := tmp_path / "weeks.csv", index=False)
    found = document("update", path, "--dir", desk, "--fail-on", "new-activities", status=3)
    assert (found["retrained"], found["run"]) == (True, "desk-updated")
    assert procinv.load_run(dir=desk).record.options.drop == ("code",)


def test_an_unchanged_process_keeps_its_run(tmp_path, no_pages):
    """With five weeks behind it. A run of three still gains from another week's cases."""
    trained_in(desk := tmp_path, export(35, events=EVENTS), drop=["code"])
    found = procinv.update(week(49, days=14), dir=desk)
    assert (found.retrained, found.reason.kind, found.alarms) == (False, "retrain-no-better", [])
    assert procinv.update(week(50, days=1), dir=desk, retrain="never").to_frame().shape == (2, 7)


def test_a_field_that_exports_show_to_be_set_later_is_no_longer_read(tmp_path, no_pages):
    """Open cases hold a plausible `size`, which closing replaces by one that tells the length."""

    def rows(until):
        rows = export(until, events=EVENTS).drop(columns=["code", "team"])
        cases = rows.groupby("case").activity
        closed, long = cases.transform("last") == "Close", cases.transform("size") > 3
        return rows.assign(size=rows["size"].mask(closed, long.map({True: "L", False: "S"})))

    run = trained_in(tmp_path, rows(21), method="easp-audit", keep=[])
    assert "size" in run.record.reads
    found = procinv.update(rows(28), dir=tmp_path)
    assert (found.reason.kind, found.reason.figures["names"]) == ("retrain-leak", ["size"])
    record = found.run.record
    assert "size" not in record.reads or record.known_after == {"size": ("Close",)}


def test_what_open_cases_hold_in_a_late_field_is_no_alarm(tmp_path, no_pages):
    def rows(until):
        return export(until, events=EVENTS).fillna({"code": "none yet"})

    run = trained_in(tmp_path, rows(21), method="easp-audit")
    assert run.record.known_after == {"code": ("Close",)} and "code" in run.record.reads
    found = procinv.update(rows(24), dir=tmp_path, retrain="never")
    assert (found.alarms, found.warnings) == ([], ())


def test_a_new_column_changes_no_forecast_of_the_run_and_can_head_its_worklist(desk, no_pages):
    rows = export(28, events=EVENTS).assign(site=lambda rows: "at " + rows["size"])
    run = procinv.update(rows, dir=desk, retrain="never").run
    listed = run.worklist(within="7d", by="site").cases
    without = run.worklist(rows.drop(columns="site"), within="7d").cases
    pd.testing.assert_frame_equal(listed.drop(columns="site"), without)
    assert set(listed["site"]) == {"at S", "at L"}


def test_an_export_without_a_column_that_the_run_reads_is_refused(desk):
    before = stored_fingerprint(desk)
    with pytest.raises(ProcinvError, match="relies on 'size'"):
        procinv.update(week(28).drop(columns="size"), dir=desk)
    assert stored_fingerprint(desk) == before


@pytest.fixture
def storing(template):
    """The last step of an update that has trained, and the state that it finds or leaves."""
    after = procinv.prepare(export(28, events=EVENTS), dir=template.with_name("after"))
    successor = read_run(template / "runs/desk")

    def store(folder):
        before = load_prepared(folder)
        updating._store(before, after, procinv.load_run("desk", dir=folder), successor)

    def state(folder):
        procinv.load_run(dir=folder)
        return load_prepared(folder).fingerprint == after.fingerprint, *names_in(folder / "runs")

    return store, state


@forks
def test_a_kill_at_any_step_leaves_the_workspace_as_before_or_as_after(template, storing, tmp_path):
    store, state = storing
    states = set()
    for step in itertools.count(1):
        folder = shutil.copytree(template, tmp_path / str(step))
        if not was_killed(lambda folder=folder: store(folder), step):
            break
        states.add(state(folder))
    assert states == {(False, "desk"), (True, "desk", "desk-updated")}


@pytest.mark.parametrize("failing", [2, 4, 6])
def test_a_full_disk_leaves_the_workspace_as_before(desk, storing, failing, monkeypatch):
    (store, state), writes = storing, itertools.count(1)
    monkeypatch.setattr(os, "fsync", lambda _: next(writes) == failing and fill_disk())
    with pytest.raises(ProcinvError, match="No space left"):
        store(desk)
    assert state(desk) == (False, "desk")
