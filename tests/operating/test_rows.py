"""What a store takes in, and keeps."""

import datetime as dt
import json
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from changing_world import flipped, orders
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from tables import LINEAR, ROOT, mixed

import fitwright
from fitwright import InputError, Store


def counts(added):
    return added.added, added.corrected, added.repeated


def test_labels_may_come_twice_or_corrected(store):
    rows = orders(100, 1)
    assert counts(store.add(rows)) == (100, 0, 0)
    assert counts(store.add(rows)) == (0, 0, 100)
    assert counts(store.add(flipped(rows[:3]).select("order", "late"))) == (0, 3, 0)
    assert_frame_equal(store.rows()[600:], pl.concat([flipped(rows[:3]), rows[3:]]))


def test_adding_an_old_file_again_does_not_undo_its_corrections(store):
    rows = orders(100, 1)
    store.add(rows)
    store.add([{"order": "order 1/0", "load": 7, "late": "no"}, {"order": "order 1/1", "depot": "west", "late": "no"}])
    assert counts(store.add(rows)) == (0, 0, 100)
    assert store.rows()[600:602].drop("order", "late").rows() == [
        (rows[0, 1], 7, rows[0, 3]),
        (rows[1, 1], rows[1, 2], "west"),
    ]


def test_repairing_a_held_batch_keeps_its_good_rows(store):
    rows = orders(200, 1)
    store.add(pl.concat([flipped(rows[:120]), rows[120:]]))
    store.update()
    store.add(rows)
    store.update()
    for decide in (store.release, store.discard):
        assert decide(2).to_dict()["rows"]["accepted"] == 800
        assert_frame_equal(store.rows()[600:], rows)


def test_a_key_that_lost_its_zeros_is_the_same_key(tmp_path):
    rows = orders(200, 0).with_columns(order=pl.int_range(200))
    store = Store.init(
        tmp_path / "s", rows.with_columns(pl.col("order").cast(pl.String).str.zfill(6)), "late", key="order", **LINEAR
    )
    assert counts(store.add(rows)) == (0, 0, 200)


def test_a_label_for_an_unknown_row_is_named(store):
    with pytest.raises(InputError, match="order 9/0"):
        store.add(orders(1, 9).select("order", "late"))
    added = store.add([{"order": "nobody", "late": "no"}, *orders(1, 9).to_dicts()])
    assert (added.added, added.unknown_ids) == (1, ["nobody"])
    assert store.add([{"id": None, "late": "no"}, *orders(1, 8).to_dicts()]).unknown == 1


def test_without_a_key_rows_that_never_repeat_by_chance_are_recognised(tmp_path):
    store, rows = (
        Store.init(tmp_path / "s", orders(300, 0).drop("order"), "late", **LINEAR),
        orders(60, 1).drop("order"),
    )
    store.add(rows[:40])
    assert counts(store.add(pl.concat([flipped(rows[:1]), rows[1:]]))) == (20, 1, 39)


def test_coarse_rows_that_repeat_by_chance_are_all_kept(tmp_path):
    def coarse(seed):
        return orders(300, seed).select("depot", "late", far=pl.col("distance") > 100)

    store = Store.init(tmp_path / "s", coarse(0), "late", **LINEAR)
    assert [counts(store.add(coarse(seed))) for seed in (1, 2, 1)] == [(300, 0, 0), (300, 0, 0), (0, 0, 300)]
    assert [store.add(coarse(3)[:1]).added for _ in range(2)] == [1, 1]
    assert counts(store.add(pl.concat([coarse(2), coarse(4)]))) == (300, 0, 300)
    assert [store.add(coarse(seed).sort(pl.all())).added for seed in (5, 6)] == [300, 300]


def test_rows_are_not_merged_when_the_column_that_tells_them_apart_is_left_out(tmp_path):
    rows = orders(300, 0).select("order", "depot", "late", far=pl.col("distance") > 100)
    store = Store.init(tmp_path / "s", rows, "late", **LINEAR)
    assert [store.add(rows[:1].drop("order")).added for _ in range(2)] == [1, 1]


def test_a_key_must_name_one_row_each(tmp_path):
    with pytest.raises(InputError, match="more than once"):
        Store.init(tmp_path / "s", orders(300, 0), "late", key="depot", **LINEAR)
    assert not list(tmp_path.iterdir())


def test_files_of_other_habits_mix_and_a_challenger_reads_as_the_first_model(tmp_path):
    def german(rows, path):
        text = rows.with_columns(
            (pl.col("size") * 100 + 2000).round(2).cast(pl.String).str.replace(".", ",", literal=True) + " €",
            pl.col("day").dt.strftime("%d/%m/%Y"),
        )
        text.select("size", "day", "y").write_csv(path, separator=";")
        return path

    store = Store.init(tmp_path / "s", german(mixed("binary", 300), tmp_path / "a.csv"), "y", trials=1, **LINEAR)
    typed = mixed("binary", 100, 1).select((pl.col("size") * 100 + 2000).round(2), "day", "y")
    assert store.add(typed).added == 100
    assert store.add(german(mixed("binary", 100, 1), tmp_path / "b.csv")).repeated == 100
    assert store.rows()["size"][300:].to_list() == typed["size"].to_list()
    challenger = store.model(store.update(train=True).challenger)
    spelled = challenger.predict({"size": "2.050,5 €", "day": "01/02/2024"})
    assert_frame_equal(spelled, challenger.predict({"size": 2050.5, "day": dt.date(2024, 2, 1)}))
    assert spelled["notes"][0] is None


def test_a_failed_add_keeps_nothing(store, tmp_path):
    (tmp_path / "cut.jsonl").write_text(orders(30, 1).write_ndjson() + '{"order": ')
    for data, why in ((tmp_path / "cut.jsonl", "not valid JSON"), (orders(30, 1).drop("late"), '"late"')):
        with pytest.raises(InputError, match=why):
            store.add(data)
    assert len(store.rows()) == 600


@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["yes", "no"])), min_size=1, max_size=6), max_size=4)
)
def test_each_row_has_the_last_label_that_was_sent(store, batches):
    rows, expected = orders(10, 1).to_dicts(), dict(store.rows().select("order", "late").rows())
    for batch in batches:
        store.add([rows[at] | {"late": label} for at, label in batch])
        expected |= {rows[at]["order"]: label for at, label in batch}
    assert store.rows().select("order", "late").rows() == list(expected.items())


def test_what_cannot_be_a_store_is_refused(tmp_path, first_store):
    own = fitwright.fit(
        orders(200, 0), "late", criterion=lambda truth, answers: float(np.mean(truth == answers)), **LINEAR
    )
    for why, arguments in {
        "declared": {"model": own},
        "be declared": {"data": orders(200, 0), "target": "late", "criterion": len},
        "--replay": {"model": ROOT / "tests" / "fixtures" / "format_1_binary.fw"},
        "--patience": {"model": first_store, "patience": "soon"},
        "Leave out --target": {"model": first_store, "target": "late"},
    }.items():
        with pytest.raises(InputError, match=why):
            Store.init(tmp_path / "s", **arguments)
    with pytest.raises(InputError, match="left alone"):
        Store.init(first_store, orders(200, 0), "late")
    with pytest.raises(InputError, match="not a store"):
        Store(tmp_path)


def test_a_damaged_or_newer_store_is_refused_in_words(store, command):
    with closing(sqlite3.connect("orders/store.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "upgrade fitwright" in command("store", "history", "orders")[2]
    (store._folder.path / "store.sqlite").write_bytes(b"not a database" * 100)
    status, out, _ = command("store", "update", "orders", "--json")
    assert (status, "damaged" in json.loads(out)["error"]) == (2, True)


@pytest.mark.parametrize("is_discarded", [False, True])
def test_a_growing_file_does_not_bring_back_rows_that_were_set_aside(store, is_discarded):
    bad, good = flipped(orders(100, 1)), orders(100, 2)
    store.add(bad)
    store.update()
    if is_discarded:
        store.discard(2)
    assert counts(store.add(pl.concat([bad, good]))) == (100, 0, 100)
    store.update()
    assert_frame_equal(store.rows()[600:], good)


def test_a_label_by_id_neither_undoes_a_correction_nor_doubles_its_row(tmp_path, serve):
    with Store.init(tmp_path / "s", mixed("binary"), "y", trials=1, **LINEAR) as store:
        row = json.loads(mixed("binary", 1, 5).drop("y").write_json())[0]
        asked = serve(store).post("/predict", json={"rows": [row]}).json()["rows"][0]["id"]
        store.add([{"id": asked, "y": "late"}])
        assert counts(store.add([row | {"y": "on time"}])) == (0, 1, 0)
        store.add([{"id": asked, "size": 1.25, "y": "late"}])
        assert counts(store.add([{"id": asked, "y": "late"}])) == (0, 0, 1)


def test_a_challenger_ignores_columns_that_requests_do_not_send(tmp_path, serve):
    with Store.init(tmp_path / "s", orders(600, 0).with_columns(rain=0), "late", trials=1, **LINEAR) as store:
        serve(store).post("/predict", json={"rows": orders(5, 2).to_dicts()})
        store.add(orders(600, 1).with_columns(rain=pl.int_range(600) % 3))
        assert "rain" not in store.model(store.update(train=True).challenger).columns
