import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from changing_world import orders
from polars.testing import assert_frame_equal
from prometheus_client.parser import text_string_to_metric_families
from tables import LINEAR, mixed

import fitwright
from fitwright import InputError
from fitwright.serving import bodies

ROW = {"distance": 120, "load": 50, "depot": "north"}
ARROW = {"content-type": bodies.ARROW_STREAM}


@pytest.fixture(scope="module")
def client(first_store):
    """Of a model file, which no test can change."""
    with fitwright.serve(first_store / "models" / "000001.fw", port=0, background=True, max_body_mb=1) as server:
        yield httpx.Client(base_url=server.url, trust_env=False, timeout=30)


def asked(client, rows, path="/predict", **more):
    return client.post(path, json={"rows": rows if isinstance(rows, list) else rows.to_dicts()}, **more)


def arrow(rows, **options):
    rows.write_ipc_stream(written := io.BytesIO(), **options)
    return written.getvalue()


def test_every_format_gives_the_answers_of_predict(client, first_store):
    rows = orders(300, 1)
    expected, csv = fitwright.predict(first_store, rows), {"content-type": "text/csv"}
    german = rows.write_csv(separator=";", decimal_comma=True)
    answers = [
        pl.DataFrame(asked(client, rows).json()["rows"]),
        pl.read_csv(client.post("/predict", content=rows.write_csv(), headers=csv).content),
        pl.DataFrame(
            client.post("/predict?decimal=,", content=german, headers=csv | {"accept": bodies.JSON}).json()["rows"]
        ),
        pl.DataFrame(
            pa.ipc.open_stream(client.post("/predict", content=arrow(rows), headers=ARROW).content).read_all()
        ),
    ]
    for each in answers:
        assert_frame_equal(each.drop("id", "version"), expected, check_dtypes=False)
    assert pl.concat([each["id"] for each in answers]).n_unique() == 1200


def test_a_row_that_lacks_a_column_is_named_and_a_bad_cell_gets_a_note(client):
    refusal = asked(client, [ROW, {"distance": 1, "depot": "east"}])
    assert (refusal.status_code, 'Row 2 lacks the column "load"' in refusal.json()["error"]) == (422, True)
    rows = [ROW | {"load": cell} for cell in ("heavy", [1], None)] + [{"Distance": 1} | ROW]
    notes = [row["notes"] for row in asked(client, rows).json()["rows"]]
    assert notes == ['load: "heavy" is unreadable', 'load: "<list>" is unreadable', None, None]
    assert client.post(
        "/predict", content=json.dumps({"rows": [ROW | {"load": np.nan, "depot": "\ud800"}], "events": []})
    ).is_success
    assert asked(client, []).json()["rows"] == []


def test_reasons_add_up(client):
    (row,) = asked(client, [ROW], "/explain?reasons=1&of=no").json()["rows"]
    assert row["reason_1"].startswith('"distance" is 120, which lowers the chance of "no"')
    assert row["baseline"] + sum(row[f"contribution_{name}"] for name in ROW) == pytest.approx(row["value"])
    assert asked(client, [{"id": row["id"], "late": "no"}], "/feedback").json()["added"] == 1


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"{", {}, 400),
        (b"[1]", {}, 422),
        (b'{"rows": [1]}', {}, 422),
        (b"[" * 100_000, {}, 400),
        (b'{"rows": [{"load": ' + b"[" * 20 + b"]" * 20 + b"}]}", {}, 400),
        (b'{"rows": [' + b"{}," * 100_000 + b"{}]}", {}, 413),
        (b" " * 1_000_001, {}, 413),
        (iter([b" " * 600_000] * 2), {}, 413),
        (b"{}", {"content-encoding": "gzip"}, 415),
        (b"<rows/>", {"content-type": "application/xml"}, 415),
        (b"\x1f\x8b\x08", {"content-type": "text/csv"}, 415),
        (b"", {"content-type": "text/csv"}, 422),
        (arrow(orders(50, 0))[:-200], ARROW, 400),
        (arrow(pl.DataFrame({"load": np.zeros(3_000_000)}), compression="zstd"), ARROW, 413),
    ],
    ids=lambda each: str(each)[:20] if not hasattr(each, "__next__") else "chunks",
)
def test_a_bad_body_gets_a_refusal_in_words(client, body, headers, status):
    refusal = client.post("/predict", content=body, headers=headers)
    assert (refusal.status_code, refusal.json()["error"][-1]) == (status, ".")


def test_brackets_in_text_are_not_nesting(client):
    assert asked(client, [ROW | {"remark": '\\"[{' * 50 + "\\"}] * 20).is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "other.example", "origin": "http://other.example", "sec-fetch-site": "same-origin"},
    ],
)
def test_another_site_can_neither_read_nor_post(client, headers):
    replies = [
        asked(client, [ROW | {"late": "no"}], "/feedback", headers=headers),
        client.get("/metrics", headers=headers),
    ]
    replies.append(client.options("/predict", headers=headers))
    assert {each.status_code for each in replies} == {403}
    assert not [name for each in replies for name in each.headers if name.startswith("access-control")]


def test_another_address_needs_a_token_and_a_token_is_checked(first_store, serve, monkeypatch):
    monkeypatch.delenv("FITWRIGHT_TOKEN", raising=False)
    for token in (None, " "):
        with pytest.raises(InputError, match="needs a token"):
            fitwright.serve(first_store, host="0.0.0.0", token=token, background=True)
    monkeypatch.setenv("FITWRIGHT_TOKEN", "open sesame")
    client = serve(first_store / "models" / "000001.fw")
    for sent, status in {"": 401, "Bearer open": 401, "Basic !": 401, "Bearer open sesame": 200}.items():
        assert asked(client, [ROW], headers={"authorization": sent}).status_code == status
    assert client.get("/", auth=("anyone", "open sesame")).is_success
    assert [client.get(path).status_code for path in ("/health", "/ready", "/metrics", "/")] == [200, 200, 401, 401]


def test_mistakes_in_starting_are_told(client, command, first_store):
    model = first_store / "models" / "000001.fw"
    for why, arguments in {"in use": ["--port", client.base_url.port], "needs a store": ["--learn"]}.items():
        status, _, errors = command("serve", model, *arguments)
        assert (status, why in errors) == (2, True)


def test_feedback_joins_the_log_even_after_a_restart(store, serve):
    rows = orders(50, 1)
    ids = [each["id"] for each in asked(serve(store), rows.drop("late").with_columns(secret=1)).json()["rows"]]
    client, labels = serve(store), [{"id": each, "late": late} for each, late in zip(ids, rows["late"], strict=True)]
    told = asked(client, [*labels, {"id": "p0123456789ab-1-0", "late": "no"}], "/feedback").json()
    assert (told["added"], told["unknown_ids"], told["stored"]) == (50, ["p0123456789ab-1-0"], True)
    assert_frame_equal(store.rows()[600:], rows)
    other = "no" if rows["late"][1] == "yes" else "yes"
    told = asked(client, [labels[0], {"id": ids[1], "label": other, "late": other}], "/feedback").json()
    assert (told["repeated"], told["corrected"], store.rows()["late"][601]) == (1, 1, other)
    assert asked(client, [{"distance": 1, "late": "no"}], "/feedback").status_code == 422
    assert store.predictions()["id"].to_list() == ids
    assert "secret" not in store.predictions().columns


def test_a_label_finds_its_prediction_by_the_key(store, serve):
    client, rows = serve(store), orders(250, 1)
    asked(client, rows.drop("late"))
    assert asked(client, rows.select("order", "late"), "/feedback").json()["added"] == 250
    assert_frame_equal(store.rows()[600:], rows)


def test_rows_from_different_requests_are_each_read_as_they_were(tmp_path, serve):
    rows = mixed("binary").select("size", "y", pl.col("day").dt.strftime("%d/%m/%Y"))
    client = serve(store := fitwright.Store.init(tmp_path / "s", rows, "y", **LINEAR))
    ids = [asked(client, [{"size": 1, "day": day}]).json()["rows"][0]["id"] for day in ("12/25/2024", "03/04/2024")]
    assert asked(client, [{"id": each, "label": "late"} for each in ids], "/feedback").json()["added"] == 2
    assert store.rows()["day"][-2:].dt.month().to_list() == [12, 4]


def test_the_log_keeps_to_its_retention(store, serve):
    client = serve(store)
    ids = [asked(client, [ROW]).json()["rows"][0]["id"] for _ in range(30)]
    store.configure(log_rows=10)
    store.update()
    assert store.predictions()["id"].to_list() == ids[20:]
    assert "retention" in asked(client, [{"id": ids[0], "late": "no"}], "/feedback").json()["error"]
    store.configure(log_days=1e-9)
    store.update()
    assert store.predictions().is_empty()


def test_metrics_show_traffic_drift_and_live_loss(first_store, serve):
    client, rows = serve(fitwright.load(first_store)), orders(200, 1).with_columns(pl.col("load") + 20)
    asked(client, rows)
    assert asked(client, rows, "/feedback").json()["stored"] is False
    client.get("/no/such/route")
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = {
        (each.name.removeprefix("fitwright_"), *sorted(each.labels.values())): each.value
        for family in families
        for each in family.samples
    }
    assert found["predictions_total",] == found["labels_total",] == 200
    assert found["requests_total", "/predict", "200"] == found["requests_total", "404", "other"] == 1
    assert found["drift_distance", "load"] > 0.5
    assert found["score", "live", "log_loss"] == pytest.approx(fitwright.evaluate(first_store, rows).score.value)


def test_a_learning_server_swaps_its_model_and_loses_no_request(store, serve):
    client, deadline = serve(store, learn=True, interval=0.05), time.monotonic() + 120

    def keep_asking():
        versions = []
        while versions[-1:] in ([], ["1"]) and time.monotonic() < deadline:
            versions.append(asked(client, [ROW]).raise_for_status().json()["version"])
            time.sleep(0.05)
        return versions

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(keep_asking)
        asked(client, orders(600, 1, 35), "/feedback")
        while len(store.history().models) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        asked(client, orders(1500, 2, 35), "/feedback")
        assert asking.result()[-1] == "2"
