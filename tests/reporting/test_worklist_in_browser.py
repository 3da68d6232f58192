import numpy as np
import pandas as pd

from browsers import MARKUP, PHONE, overflows
from procinv.operating.worklist.listing import Listing
from procinv.reporting.worklist import Worklist


def worklist_of(cases, name="Check", **more):
    """Case n is n days old and due in n - 10 days. Every third waits after `name`."""
    numbers = np.arange(cases)
    table = pd.DataFrame(
        {
            "case": [f"case {number}" for number in numbers],
            "age_days": numbers * 1.0,
            "idle_days": np.where(numbers == 0, np.nan, numbers * 0.5),
            "last_activity": np.where(numbers % 3 == 0, name, "File"),
            "prediction": name,
            "probability": 0.5,
            "due_days": numbers - 10.0,
            "late_probability": 1 - numbers / cases,
            f"outcome:{name}": 0.25,
            "reasons": [[name]] * cases,
            **more,
        }
    )
    listing = Listing(name, "2024-03-01T00:00:00Z", cases, "late", table, name, (), (name,), None)
    return Worklist(name, listing)


def shown(page):
    return page.locator("#cases td:first-child").all_inner_texts()


def test_10000_cases_are_sorted_and_filtered_whole_but_shown_a_page_at_a_time(opened):
    page = opened(worklist_of(10_000).to_html())
    assert len(shown(page)) == 100
    page.get_by_role("button", name="Show more").click()
    assert shown(page)[-1] == "case 199"
    page.get_by_role("button", name="Idle").click()
    assert shown(page)[:2] == ["case 9999", "case 9998"]
    page.get_by_role("button", name="Idle").click()
    assert shown(page)[:2] == ["case 1", "case 2"]
    page.get_by_label("Last activity").select_option("Check")
    page.get_by_label("Only those not yet late").check()
    assert shown(page)[:2] == ["case 12", "case 15"]
    page.get_by_label("Filter").fill("CASE 9996")
    assert shown(page) == ["case 9996"]
    page.get_by_label("Filter").fill("nothing")
    assert page.get_by_role("status").inner_text() == "No case matches."


def test_markup_stays_text_and_the_page_fits_a_phone(opened):
    page = opened(worklist_of(5, MARKUP, case=MARKUP).to_html())
    page.get_by_label("Last activity").select_option(MARKUP)
    assert shown(page) == [MARKUP] * 2
    assert page.locator("#cases th").nth(2).text_content() == MARKUP
    assert page.locator("img, [onerror]").count() == 0
    assert MARKUP in page.title()
    for width in (PHONE["width"], 800, 1100):
        page.set_viewport_size(PHONE | {"width": width})
        assert not overflows(page)


def test_without_scripts_the_first_cases_still_show(opened):
    page = opened(f"<meta charset=utf-8><body>{worklist_of(150, MARKUP)._repr_html_()}")
    frame = page.frame_locator("iframe")
    assert frame.get_by_role("status").inner_text() == "100 of 150 cases shown."
    assert frame.locator("#cases td:last-child").first.inner_text() == MARKUP
