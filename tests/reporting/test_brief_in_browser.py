import re
from dataclasses import replace
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest

import procinv
from browsers import MARKUP
from procinv.core.notices import notice
from procinv.publishing import write_brief
from procinv.workspace.data import load_prepared
from procinv_datasets.assembly import with_attributes
from procinv_datasets.simulator import simulate_purchasing
from small_logs import log_of

DAYS = pd.to_datetime(["2024-06-03", "2024-06-10"])
ENDS = ["Pay invoice", "Reject requisition"]


@pytest.fixture(scope="module")
def routine(tmp_path_factory):
    """The whole log, and a workspace that has had its exports of two Mondays."""
    folder, log = tmp_path_factory.mktemp("brief"), simulate_purchasing(cases=500)
    log = log.without([item.name for item in log.attributes])
    log = with_attributes(log, {MARKUP: np.where(np.arange(500) % 3, MARKUP, "b")})
    names = log.activities.rename_categories({"Confirm order": MARKUP})
    log = replace(log, activities=names, source=MARKUP)
    options = {"learner": "boosting", "deadline": "25d", "by": [MARKUP], "end_activity": ENDS}
    options["outcome"] = {"blocked": "Block invoice"}
    procinv.analyze(log, as_of=str(DAYS[0]), dir=folder, **options)
    assert "rehearsal" in (folder / "brief.html").read_text(encoding="utf-8")
    procinv.update(log, as_of=str(DAYS[1]), retrain="never", dir=folder, html=folder / "send.html")
    return log, folder


def test_the_brief_counts_as_the_whole_log_does_and_has_no_words_of_the_trade(routine, checked):
    log, folder = routine
    page = checked((folder / "send.html").read_text(encoding="utf-8"))
    starts, ends = (pd.Series(times) for times in (log.start_times, log.end_times))
    was_open, is_open = ((starts <= day) & (ends > day) for day in DAYS)
    overdue = is_open & (starts + pd.Timedelta(days=25) < DAYS[1])
    numbers = re.findall(r"\d+", page.locator(".headline").inner_text())
    assert [*map(int, numbers[:3])] == [is_open.sum(), (starts <= DAYS[1]).sum(), overdue.sum()]
    week = [times.between(*DAYS, inclusive="right").sum() for times in (starts, ends)]
    assert [*map(int, page.locator(".tiles b").all_inner_texts()[:2])] == week
    opened, _, done = map(int, page.locator("#record td").all_inner_texts())
    assert (opened, done) == (was_open.sum(), (was_open & ~is_open).sum())
    listed = page.locator("#save td.name").all_inner_texts()
    assert set() < {name.strip() for name in listed} <= set(log.case_ids[is_open & ~overdue])
    blocked = procinv.load_run(dir=folder).worklist().cases["outcome:blocked"].sum()
    assert (
        page.locator(".tiles p", has_text="blocked").locator("b").inner_text() == f"{blocked:.0f}"
    )
    assert page.locator("#ahead tbody tr").count() == 4
    text = page.locator("body").inner_text()
    assert not re.findall(r"--\w|\b(?:model|run|train\w*|AUC|baseline|backtest|audit)\b", text)
    assert "latest forecasts were too" not in text
    assert page.locator("a").count() == 0


def test_every_page_of_the_workspace_links_to_all_others(routine, browser):
    _, folder = routine
    files = {*folder.rglob("*.html")} - {folder / "send.html"}
    assert len(files) == 6
    with browser.new_page() as page:
        for file in files:
            page.goto(file.as_uri())
            paths = page.locator("nav a").evaluate_all("links => links.map(link => link.pathname)")
            assert sorted(map(url2pathname, paths)) == sorted(map(str, files - {file}))


@pytest.mark.parametrize(("skill", "warnings"), [("better", 0), ("no better", 1)])
def test_a_forecast_without_skill_says_so_at_the_top(routine, opened, skill, warnings):
    run = procinv.load_run(dir=routine[1])
    scores = run._trained.record.evaluation.in_use.targets
    scores["remaining-time"] = replace(scores["remaining-time"], skill=skill, baseline_name="age")
    write_brief(run, load_prepared(routine[1]))
    page = opened((routine[1] / "brief.html").read_text(encoding="utf-8"))
    assert page.locator("#answer .warning", has_text=f"{skill} than a plain").count() == warnings


def test_a_broken_field_and_a_poor_track_record_are_named_at_the_top(routine, opened):
    prepared = load_prepared(routine[1])
    poor = replace(prepared.track_record[0], said_done=334.0, done=483)
    broken = notice("field-constant", name="priority", value="low")
    write_brief(procinv.load_run(dir=routine[1]), replace(prepared, track_record=(poor,)), [broken])
    page = opened((routine[1] / "brief.html").read_text(encoding="utf-8"))
    assert page.locator("#answer .warning", has_text="'priority'").count() == 1
    assert page.locator("#answer .warning", has_text="too low").count() == 1


@pytest.mark.parametrize("timed", [True, False])
def test_a_small_log_without_open_cases_still_gets_a_brief(tmp_path, timed):
    log = log_of(["ABC", "AC"] * 6, timed=timed)
    procinv.analyze(log, learner="boosting", open_cases="none", dir=tmp_path)
    assert 'id="save"' not in (tmp_path / "brief.html").read_text(encoding="utf-8")
