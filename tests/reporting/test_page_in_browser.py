from dataclasses import replace

from browsers import MARKUP
from made_up_runs import (
    DATA,
    EVALUATION,
    audit_of,
    easp_record,
    finding,
    forecasting_report,
    record_of,
    report_of,
    wide_findings,
)
from procinv.core.verdicts import Audit, Effect, Evidence, Finding
from procinv.learning.evaluation.scores import Confusion
from procinv.operating.monitoring.checks import AttributeCheck, Checks
from procinv.operating.monitoring.forecasts import ForecastCheck
from procinv.reporting.monitoring import Monitoring


def wide_report():
    return forecasting_report(*wide_findings())


def test_markup_in_names_and_values_stays_text(checked):
    effects = (Effect(MARKUP, 9, 0.3, 0.2, 0.4, False, 0.5, 0.2, 4, 5),)
    evidence = Evidence(9, MARKUP, MARKUP, MARKUP, effects)
    found = Finding(MARKUP, "case", "spurious", MARKUP, evidence, (MARKUP,), (MARKUP,))
    record = easp_record(
        {MARKUP: -1.0},
        data=replace(DATA, source=MARKUP, split=MARKUP, notes=(MARKUP,), warnings=(MARKUP,)),
        evaluation=replace(EVALUATION, confusions=(Confusion(MARKUP, MARKUP, 1),), notes=(MARKUP,)),
    )
    page = checked(report_of(record, Audit("all", (found,), (MARKUP,)), MARKUP).to_html())
    assert MARKUP in page.title()
    for place in (".verdicts a", ".card .name", ".rates tbody th", "#masks bdi", "li.series-0"):
        assert page.locator(place).first.text_content() == MARKUP


def test_each_forecast_and_the_verdicts_are_on_the_first_screen_and_lead_to_evidence(opened):
    page = opened(wide_report().to_html())
    verdicts = page.locator("#forecasts .qualities b").all_inner_texts()
    assert [text.split(" ")[0] for text in verdicts[:3]] == ["Better", "Not", "Worse"]
    assert page.locator(".headline").bounding_box()["y"] < page.viewport_size["height"]
    headings = page.locator(".verdicts").first.locator("thead bdi").all_inner_texts()
    assert headings == ["next-activity", "remaining-time", "outcome:late"]
    page.get_by_text("Show the other").click()
    link = page.locator("details .verdicts tr:has(.inconclusive) a").first
    link.click()
    assert page.locator(":target .name").inner_text() == link.inner_text()
    assert page.locator(":target .rates tbody tr").first.inner_text().split()[-6:] == (
        ["81%", "of", "13", "50%", "of", "237"]
    )


def test_169_attributes_make_a_short_page_that_hides_no_name_and_prints_in_full(checked):
    report = wide_report()
    page = checked(report.to_html())
    assert page.evaluate("document.documentElement.scrollHeight") < 4000
    assert all(name in page.locator("#safe").inner_text() for name in report.safe)
    assert "customer_field_b" in page.locator(".steps").text_content()
    page.emulate_media(media="print")
    assert page.locator(".verdicts tbody tr:visible").count() == len(report.table.topics()) == 155


def test_a_report_without_a_safe_attribute_says_so(opened):
    page = opened(forecasting_report(finding("channel", "spurious")).to_html())
    assert page.locator("#safe").inner_text().startswith("No attribute")


def test_equal_rates_have_equal_bars_on_every_card(opened):
    page = opened(report_of(record_of(), audit_of()).to_html())
    widths = {
        round(card.locator("rect").first.bounding_box()["width"])
        for card in page.locator(".rates:visible").all()
    }
    full = page.locator(".rates svg").first.bounding_box()["width"]
    assert widths == {round(0.81 * full)}


def test_right_to_left_names_keep_the_order_of_the_sentence(opened):
    reason = "With דרגה = בסיסי and סכום ≥ 500, 'דחייה 2' & more came next."
    audit = Audit("all", (Finding("דרגה", "case", "spurious", reason),))
    page = opened(report_of(record_of({"דרגה": "spurious"}), audit).to_html())
    sentence = page.locator(".card p:not([class])")
    names = sentence.locator("bdi")
    assert sentence.text_content() == reason
    assert names.all_text_contents() == ["דרגה", "בסיסי", "סכום", "דחייה 2"]
    lefts = [name.bounding_box()["x"] for name in names.all()]
    assert lefts == sorted(lefts)


def test_a_report_displays_itself_in_a_notebook_without_restyling_it(opened):
    report = report_of(easp_record({"channel": -9.0}), audit_of({"channel": "spurious"}))
    page = opened(f"<meta charset=utf-8><body>{report._repr_html_()}")
    assert page.frame_locator("iframe").locator(".headline").inner_text() == report.answer.headline
    assert page.locator("style").count() == 0
    page.frame_locator("iframe").locator(".verdicts a").click()
    assert page.frame_locator("iframe").locator(":target .name").inner_text() == "channel"


def test_the_monitor_shows_only_what_the_new_cases_show(checked):
    record = forecasting_report(finding("channel", "spurious")).record
    forecasts = tuple(ForecastCheck(name, "inconclusive", MARKUP) for name in record.targets)
    attribute = AttributeCheck(
        MARKUP, "case", "holds", MARKUP, None, "", 1, (1, 1), 1, None, None, (MARKUP,), 0.1
    )
    period = "2024-07-01T08:00:00Z", "2024-07-09T08:00:00Z"
    checks = Checks(MARKUP, 20, 3, *period, EVALUATION, forecasts, (), (attribute,), (MARKUP,))
    page = checked(Monitoring(MARKUP, record, checks).to_html())
    assert page.locator("#forecasts .badge").all_inner_texts() == ["too few to tell"] * 3
    assert "too few" in page.locator(".headline").inner_text()
    assert "2024-07-01 to 2024-07-09" in page.locator(".subtitle").inner_text()
    assert page.locator("#attributes dt").inner_text() == MARKUP
    assert "channel" not in page.content()
