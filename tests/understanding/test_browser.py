"""Pages in a real browser, on a laptop, on a phone and on paper."""

from browsing import FAULTS, needs_chromium
from tables import NASTY

import fitwright

pytestmark = needs_chromium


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
