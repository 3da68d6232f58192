from procinv.reporting.pages import linked, render_page


def test_the_pages_of_a_folder_lead_to_each_other(browser, tmp_path):
    paths = ["brief.html", "runs/a b#1/report.html"]
    for path, html in linked(dict.fromkeys(paths, render_page("base.html"))).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(html, encoding="utf-8")
    with browser.new_page() as page:
        page.goto((tmp_path / paths[0]).as_uri())
        for path in reversed(paths):
            page.locator("nav a").click()
            assert page.url == (tmp_path / path).as_uri()
