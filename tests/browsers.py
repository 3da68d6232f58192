"""Pages opened in Chromium."""

import shutil

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "chrome"])), None)

MARKUP = (
    '</title></style></svg>"><img src=x onerror="document.title=1"><script>1</script>{{7*7}}&lt;'
)
PHONE = {"width": 360, "height": 740}
A4_LESS_MARGINS = {"width": 688, "height": 1017}

CONTROLS = """[...document.querySelectorAll('a, button, select, summary, input')]
    .filter(control => control.checkVisibility())"""
PAPER = "getComputedStyle(document.documentElement).backgroundColor"
FOCUS_SHOWS = f"""!{CONTROLS}.length
    || getComputedStyle(document.querySelector(':focus')).outlineStyle != 'none'"""
UNREACHABLE_BY_KEYBOARD = (
    f"{CONTROLS}.filter(each => each.tabIndex < 0).map(each => each.outerHTML)"
)
# The least height and the least contrast are those of WCAG's level AA.
TOO_SMALL_TO_TOUCH = f"""{CONTROLS}.map(each => each.closest('label') ?? each)
    .filter(each => each.getBoundingClientRect().height < 24).map(each => each.outerHTML)"""
LOW_CONTRAST = """() => {
  const luminance = colour => {
    const scale = colour.startsWith('rgb') ? 255 : 1
    const [r, g, b] = colour.match(/[\\d.]+/g).map(part => (part / scale) ** 2.2)
    return .2126 * r + .7152 * g + .0722 * b + .05
  }
  const paper = element => {
    const colour = getComputedStyle(element).backgroundColor
    return colour == 'rgba(0, 0, 0, 0)' ? paper(element.parentElement) : colour
  }
  return [...document.querySelectorAll('body :not(svg *)')].filter(element => {
    const ratio = luminance(getComputedStyle(element).color) / luminance(paper(element))
    return element.checkVisibility() && element.textContent && Math.max(ratio, 1 / ratio) < 4.5
  }).map(element => element.outerHTML.slice(0, 80))
}"""


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if CHROMIUM is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens HTML from a file; the page may ask for nothing else, and must raise no error."""
    context = browser.new_context(offline=True)
    file = tmp_path / "report.html"
    requests, complaints = [], []

    def open_page(html):
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert (set(requests), complaints) == ({file.as_uri()}, [])


@pytest.fixture
def checked(opened):
    """Opens HTML and checks what holds of every page. Put `MARKUP` in its names and values."""

    def check(html):
        page = opened(html)
        desktop = page.viewport_size
        assert page.locator("img, [onerror], script:text-is('1')").count() == 0
        assert page.evaluate(LOW_CONTRAST) == []
        assert page.evaluate(UNREACHABLE_BY_KEYBOARD) == []
        page.keyboard.press("Tab")
        assert page.evaluate(FOCUS_SHOWS)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(PAPER) != "rgb(255, 255, 255)"
        assert page.evaluate(LOW_CONTRAST) == []
        page.set_viewport_size(PHONE)
        assert not overflows(page)
        assert page.evaluate(TOO_SMALL_TO_TOUCH) == []
        page.emulate_media(media="print")
        page.set_viewport_size(A4_LESS_MARGINS)
        assert page.evaluate(PAPER) == "rgb(255, 255, 255)"
        assert not overflows(page)
        page.emulate_media(media="screen", color_scheme="light")
        page.set_viewport_size(desktop)
        return page

    return check


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
