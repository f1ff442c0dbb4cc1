"""Pages in a real browser, on a laptop, on a phone and on paper."""

import shutil

import pytest
from tables import NASTY

import fitwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
FAULTS = """() => {
    const faults = [], width = document.documentElement.clientWidth;
    if (document.documentElement.scrollWidth > width) faults.push("the page scrolls sideways");
    if (document.querySelector("script, img, iframe, main style, main b b")) faults.push("text became markup");
    for (const chart of document.querySelectorAll("[role=img]")) {
        const box = chart.getBoundingClientRect(), name = chart.getAttribute("aria-label");
        if (box.width < 150 || box.height < 25) faults.push(`${name} is too small`);
        const texts = [...chart.querySelectorAll("text")].filter(each => each.textContent.trim());
        const boxes = texts.map(each => each.getBoundingClientRect());
        boxes.forEach((one, at) => {
            if (one.left < 0 || one.right > width) faults.push(`${texts[at].textContent} leaves the page`);
            const hit = boxes.slice(0, at).some(other =>
                Math.min(one.right, other.right) - Math.max(one.left, other.left) > 2
                && Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top) > 4);
            if (hit) faults.push(`${texts[at].textContent} overlaps a label in ${name}`);
        });
    }
    return faults;
}"""


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser.new_page()
        browser.close()


def check(tab, document, path):
    document.save(path)
    heard = []

    def listener(event):
        heard.append(getattr(event, "url", None) or str(event))

    for event in ("request", "console", "dialog"):
        tab.on(event, listener)
    tab.goto(path.as_uri())
    for media, width in (("screen", 1280), ("screen", 360), ("print", 690)):
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(FAULTS) == [], (media, width)
    for event in ("request", "console", "dialog"):
        tab.remove_listener(event, listener)
    assert heard == [path.as_uri()]
    assert path.stat().st_size < 3e6


def test_a_report_reads_well(tab, fitted, tmp_path):
    check(tab, fitted.report, tmp_path / "report.html")
    assert tab.locator("[role=img]").count() >= 8
    if fitted.kind == "odd names":
        assert NASTY[0] in tab.inner_text("main")
        assert tab.pdf().startswith(b"%PDF")


def test_a_profile_reads_well(tab, fitted, tmp_path):
    check(tab, fitwright.profile(fitted.table, fitted.targets), tmp_path / "profile.html")
    if fitted.kind == "odd names":
        assert all(name in tab.inner_text("main") for name in NASTY[:2])
