from dataclasses import replace

from browsers import MARKUP
from procinv.reporting.changes import report_changes
from small_logs import log_of


def test_the_timeline_leads_to_each_change_and_markup_stays_text(checked):
    log = log_of(["ABC"] * 100 + ["AC"] * 200 + ["ABC"] * 100)
    activities = log.activities.rename_categories({"B": MARKUP})
    page = checked(report_changes(replace(log, activities=activities, source=MARKUP)).to_html())
    assert MARKUP in page.title()
    marks = page.locator(".timeline circle").all()
    assert [mark.get_attribute("cx") for mark in marks] == ["25.0%", "75.0%"]
    page.locator(".timeline a").last.click()
    assert page.locator(":target tbody tr").first.inner_text().split("\t") == [MARKUP, "0%", "100%"]
    assert page.locator(":target .legend li").first.text_content() == MARKUP
    page.set_viewport_size({"width": 320, "height": 600})
    dates = page.locator(".timeline > svg > text:visible")
    assert dates.all_text_contents() == ["1 Jan 2024", "3 Feb 2025"]
    first, last = (date.bounding_box() for date in dates.all())
    assert 0 < first["x"] < first["x"] + first["width"] < last["x"] < 320 - last["width"]
