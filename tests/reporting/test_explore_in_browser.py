from dataclasses import replace

import numpy as np

import procinv
from browsers import MARKUP
from small_logs import log_of


def test_the_keyboard_sets_the_detail_of_the_map_and_markup_stays_text(checked):
    traces = ["ABZ"] * 40 + ["ACDEFGHIJKZ"] * 30 + ["ACDEFGHIJZ", "ABZ", "ABBZ"] * 20 + ["AB"]
    values = np.where([len(trace) > 4 for trace in traces], MARKUP, "other")
    values[::7] = "other"
    log = log_of(traces, case_values={MARKUP: values})
    log = replace(log, activities=log.activities.rename_categories({"B": MARKUP}), source=MARKUP)
    found = procinv.explore(log, end_activity=["Z"], known_in_time=["*"])
    page = checked(found.to_html())
    boxes = page.locator(".map:visible .box b")
    assert boxes.count() == 12
    assert page.locator(".map:visible .box:has(mark)").inner_text() == f"{MARKUP}\n81 cases 1 open"
    assert page.locator("#drivers tbody th").inner_text() == f"{MARKUP} = {MARKUP}"
    page.locator("[name=detail]:checked").press("ArrowUp")
    assert boxes.count() == 8
