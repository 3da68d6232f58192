from dataclasses import replace

from browsers import A4_LESS_MARGINS, MARKUP, PHONE, overflows
from made_up_runs import (
    DATA,
    EVALUATION,
    audit_of,
    easp_record,
    record_of,
    report_of,
    report_on,
    wide_findings,
)
from procinv.core.verdicts import Audit, Effect, Evidence, Finding
from procinv.learning.evaluation.scores import Confusion


def wide_report():
    return report_on(*wide_findings())


def test_markup_in_names_and_values_stays_text(checked):
    effects = (Effect(MARKUP, 9, 0.3, 0.2, 0.4),)
    evidence = Evidence(9, MARKUP, MARKUP, MARKUP, effects)
    finding = Finding(MARKUP, "case", "spurious", MARKUP, evidence, (MARKUP,), (MARKUP,))
    record = easp_record(
        {MARKUP: -1.0},
        data=replace(DATA, source=MARKUP, split=MARKUP, notes=(MARKUP,), warnings=(MARKUP,)),
        evaluation=replace(EVALUATION, confusions=(Confusion(MARKUP, MARKUP, 1),), notes=(MARKUP,)),
    )
    page = checked(report_of(record, Audit("all", (finding,), (MARKUP,)), MARKUP).to_html())
    assert MARKUP in page.title()
    for place in (".names a", ".card .name", ".effects tbody th", ".ranking a", ".series-0:is(li)"):
        assert page.locator(place).first.text_content() == MARKUP


def test_the_answer_is_on_the_first_screen_and_leads_to_its_evidence(opened):
    page = opened(wide_report().to_html())
    assert "20 of 169 attributes are spurious" in page.locator(".headline").inner_text()
    assert page.locator("#spurious h2").bounding_box()["y"] < page.viewport_size["height"]
    link = page.locator("#inconclusive a").first
    link.click()
    assert page.locator(":target .name").inner_text() == link.inner_text()
    assert page.locator(":target svg rect").first.is_visible()


def test_169_attributes_make_a_short_page_that_fits_a_phone_and_prints_in_full(opened):
    page = opened(wide_report().to_html())
    assert page.evaluate("document.documentElement.scrollHeight") < 4000
    page.set_viewport_size(PHONE)
    assert not overflows(page)
    page.emulate_media(media="print")
    page.set_viewport_size(A4_LESS_MARGINS)
    assert not overflows(page)
    assert page.locator(".ranking tbody tr:visible").count() == 169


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
    page.frame_locator("iframe").locator("#spurious a").click()
    assert page.frame_locator("iframe").locator(":target .name").inner_text() == "channel"
