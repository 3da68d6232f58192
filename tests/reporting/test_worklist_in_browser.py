from dataclasses import replace

import numpy as np
import pandas as pd

from browsers import MARKUP, overflows
from procinv.core.notices import notice
from procinv.core.options.preparing import PrepareOptions
from procinv.core.options.reading import ReadOptions
from procinv.preparation.service_levels import ServiceLevel
from procinv.reporting.worklist import Worklist
from small_logs import START, log_of

NOW = pd.Timestamp(START, tz="UTC")


def worklist_of(count, name="FINAL_APPROVED", team="team"):
    """Case n is n days old, and due in n - 10 days. Every third is north's, and waits at `name`."""
    numbers = np.arange(count)
    teams = np.where(numbers % 3 == 0, "north", name)
    log = log_of(["AB"] * count, case_values={team: teams})
    log = replace(log, schema=replace(log.schema, options=ReadOptions(timezone="Asia/Tokyo")))
    table = pd.DataFrame(
        {
            "case": numbers.astype(str),
            team: teams,
            "age_days": numbers * 1.0,
            "idle_days": np.where(numbers == 0, np.nan, numbers * 0.5),
            "last_activity": np.where(numbers % 3 == 0, name, "File"),
            "prediction": name,
            "probability": 0.5,
            **dict.fromkeys(["remaining_days", "remaining_days_low", "remaining_days_high"], 2.0),
            "finish": NOW,
            "deadline": "10d",
            "due": NOW + pd.to_timedelta(numbers - 10, "D"),
            "due_days": numbers - 9.5,
            "late_probability": np.where(numbers < 10, 1, numbers / count),
            f"outcome:{name}": 0.25,
            "reasons": [[f"{name} is the reason, as for 100 others."]] * count,
        }
    ).sort_values("late_probability", ascending=False, kind="stable")
    log = log.take(table.index.to_numpy())
    level = ServiceLevel(PrepareOptions(deadline=("10d",), working_hours="Mon-Fri 8-16"), log)
    stalled = pd.DataFrame({"case": [name], "last_activity": name, "idle_days": 90.0})
    no_skill = notice("no-skill", forecast=name, skill="no better", rule="age")
    shown = {team: team}, {f"outcome:{name}": name}, stalled, (no_skill, f"Mind {name}. " * 9)
    cases = table.reset_index(drop=True)
    return Worklist(name, NOW.isoformat(), cases, log, count, "late", None, level, *shown)


def shown(page, group=""):
    return page.locator(f"#cases {group} .case td:first-child").all_inner_texts()


def test_10000_cases_are_sorted_and_filtered_whole_but_shown_a_page_at_a_time(opened):
    page = opened(worklist_of(10_000).to_html())
    assert shown(page)[:2] == ["9999", "9998"]
    assert (len(shown(page, ".good")), shown(page, ".bad")) == (50, list("0123456789"))
    assert page.locator("[aria-sort=descending]").inner_text() == "Late"
    page.get_by_role("button", name="Show more").click()
    assert page.locator(":focus").inner_text() == "9949"
    page.get_by_role("button", name="Due").click()
    assert shown(page)[:2] == ["10", "11"]
    assert page.locator(".case").first.bounding_box()["y"] > 0
    assert "Due, earliest first" in page.get_by_role("status").inner_text()
    page.get_by_role("button", name="Due").click()
    assert shown(page)[:2] == ["9999", "9998"]
    page.get_by_role("button", name="Case", exact=True).click()
    assert shown(page)[:2] == ["10", "11"]
    page.get_by_role("button", name="Late").click()
    page.get_by_label("Search").fill("9")
    assert shown(page)[:2] == ["9", "9999"]
    page.get_by_label("Search").fill("100")
    assert (shown(page)[0], len(shown(page))) == ("100", 20)
    page.get_by_text("Totals by team").click()
    page.get_by_role("button", name="north").click()
    assert shown(page) == ["8100", "5100", "2100", "1008", "1005", "1002"]
    page.emulate_media(media="print")
    stated = page.get_by_role("status").inner_text()
    assert stated.startswith("6 of 10,000 cases: matching “100”, team is north.")
    assert page.locator("td.sentences").first.bounding_box()["width"] > 150
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Clear filters").click()
    assert len(shown(page)) == 60


def test_a_click_shows_the_history_in_the_users_zone_and_what_is_expected(opened):
    page = opened(worklist_of(20).to_html())
    page.get_by_role("button", name="12", exact=True).click()
    history, expected, attributes = page.locator(".detail dl").all_inner_texts()
    assert history.split("\n") == ["13 Jan 2024, 09:00", "A", "13 Jan 2024, 10:00", "B"]
    assert "Due\n3 Jan 2024 09:00, in 2.5 days" in expected
    assert "Likely next\nFINAL_APPROVED (50%)" in expected
    assert attributes == "team\nnorth"
    page.keyboard.press("Enter")
    assert page.locator(".detail").count() == 0
    name = page.locator("td.filter bdi", has_text="FINAL_APPROVED").first
    assert name.bounding_box()["height"] < 30  # on one line
    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 720})
        page.reload()
        assert page.locator(".case").first.bounding_box()["y"] < 620
    assert page.get_by_text("no better than").is_visible()


def test_the_list_agrees_with_the_filters_after_going_back(opened):
    page = opened(worklist_of(20).to_html())
    page.get_by_label("Last activity").select_option("FINAL_APPROVED")
    page.goto("about:blank")
    page.go_back()
    page.get_by_text("7 of 20 cases").wait_for()
    assert page.get_by_label("Last activity").input_value() == "FINAL_APPROVED"


def test_markup_stays_text_and_the_page_fits_any_screen(checked):
    page = checked(worklist_of(12, MARKUP, f"{MARKUP}!").to_html())
    page.get_by_label("Last activity").select_option(MARKUP)
    assert shown(page) == ["0", "3", "6", "9"]
    page.locator(".case").first.click()
    assert MARKUP in page.locator(".detail").inner_text()
    assert page.locator("img, [onerror]").count() == 0
    for width in (360, 800, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        assert not overflows(page), width


def test_without_scripts_the_first_cases_still_show(opened):
    page = opened(f"<meta charset=utf-8><body>{worklist_of(150, MARKUP)._repr_html_()}")
    frame = page.frame_locator("iframe")
    assert frame.locator(".more").first.inner_text().strip() == "50 of 140 shown."
    assert frame.locator("td.sentences").first.inner_text().startswith(MARKUP)
