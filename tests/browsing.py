"""What tests in a real browser share."""

import shutil

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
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
