"""The server's page, and the report of drift, in a real browser."""

import http.server
import threading

import polars as pl
import pytest
from browsing import FAULTS, needs_chromium
from changing_world import flipped, orders
from tables import LINEAR, NASTY

import fitwright

pytestmark = needs_chromium


def test_a_person_tries_a_row_and_sees_how_the_model_is_doing(tab, tmp_path, serve):
    def rows(count, seed, turn):
        return orders(count, seed, turn).rename({"load": NASTY[1]})

    store = fitwright.Store.init(tmp_path / "s", rows(600, 0, 0), "late", trials=1, **LINEAR)
    for batch in (rows(600, 1, 35), rows(1500, 2, 35), rows(300, 3, 35), flipped(rows(100, 4, 35))):
        store.add(batch)
        store.update()
    client, heard = serve(store), []
    client.post("/predict", json={"rows": rows(200, 5, 35).with_columns(depot=pl.lit(NASTY[0])).to_dicts()})
    for event in ("request", "console", "dialog"):
        tab.on(event, lambda each: heard.append(getattr(each, "url", None) or str(each)))
    tab.goto(str(client.base_url))
    tab.get_by_role("textbox", name="distance").fill("160")
    tab.locator("input[name=depot]").fill(NASTY[4])
    tab.get_by_role("button", name="Predict").click()
    tab.get_by_text("Prediction: yes").wait_for()

    text = " ".join(tab.inner_text("main").split())
    for words in (
        '"distance" is 160, which raises',
        "was not seen in training",
        "is held",
        "Promoted version 2 over 1",
        NASTY[1],
    ):
        assert words in text
    assert tab.locator("input[name=depot]").input_value() == NASTY[4]
    charts = {each.get_attribute("aria-label") for each in tab.locator("[role=img]").all()}
    assert charts >= {"Probabilities", "Why", "Traffic", "Live loss", "depot", "Promotions"}
    for width in (1280, 360):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(FAULTS) == []
    assert all(each.startswith(str(client.base_url)) for each in heard)
    assert len(store.predictions()) == 200


def test_a_page_from_another_site_can_neither_read_nor_post(tab, store, serve):
    class OtherSite(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()

    attempts = """async ([url, body]) => {
        await fetch(url + "/feedback", {method: "POST", mode: "no-cors", body}).catch(() => null);
        return fetch(url + "/metrics").then(answer => answer.text(), () => "unread");
    }"""
    client, body = serve(store), f'{{"rows": {orders(30, 1).write_json()}}}'
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as other:
        threading.Thread(target=other.serve_forever, args=[0.01], daemon=True).start()
        tab.goto(f"http://127.0.0.1:{other.server_port}")
        assert tab.evaluate(attempts, [str(client.base_url), body]) == "unread"
        other.shutdown()
    assert 'route="other",status="403"} 2.0' in client.get("/metrics").text
    assert len(store.rows()) == 600


@pytest.mark.parametrize("width", [1280, 360])
def test_a_report_of_drift_reads_well(tab, first_store, tmp_path, width):
    rows = orders(500, 1).with_columns(pl.col("distance") * 1.3, depot=pl.col("depot").replace("east", NASTY[0]))
    fitwright.drift(first_store, rows, tmp_path / "drift.html")
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto((tmp_path / "drift.html").as_uri())
    assert (tab.evaluate(FAULTS), tab.locator("[role=img]").count()) == ([], 3)
