import json
import shutil
import zipfile

import numpy as np
import polars as pl
import pytest
from changing_world import flipped, orders
from polars.testing import assert_frame_equal
from tables import LINEAR, ROOT, mixed

import fitwright
from fitwright import InputError, Store
from fitwright.operate import cycle


def fed(store, *batches, **options):
    """The kinds of decision of a cycle after each batch."""
    kinds = []
    for batch in batches:
        store.add(batch)
        kinds += [each.kind for each in store.update(**options).decisions]
    return kinds


def promoted(store, turn=35):
    assert fed(store, orders(600, 1, turn), orders(1500, 2, turn))[:2] == ["trained", "promoted"]
    return store


def test_decay_leads_to_a_challenger_that_must_prove_itself(store):
    assert fed(store, orders(100, 1)) == []
    assert fed(store, orders(600, 2, 35)) == ["trained"]
    assert (store.champion, "decay" in store.history().decisions[-1].text) == (1, True)
    assert not store.update().decisions  # it has seen every row, so none can speak for it
    assert "promoted" in fed(store, orders(1500, 3, 35))
    evidence = next(each.evidence for each in store.history().decisions if each.kind == "promoted")
    assert (evidence["rows"], evidence["better"] >= evidence["needed"] >= 20) == (1500, True)
    assert (
        fitwright.evaluate(store._name, later := orders(2000, 4, 35)).score.value
        < store.model(1).evaluate(later).score.value
    )


def test_drift_alone_never_promotes(tmp_path):
    store = Store.init(tmp_path / "s", orders(20_000, 0), "late", trials=1, **LINEAR)  # which leaves nothing to learn
    kinds = fed(store, *(orders(1500, seed).filter(pl.col("load") > 52) for seed in range(1, 8)))
    assert "drift" in next(each.text for each in store.history().decisions if each.kind == "trained")
    assert ("promoted" in kinds, "held" in kinds, store.champion) == (False, False, 1)


def test_copies_of_training_rows_are_no_evidence(store):
    fed(store, orders(600, 1, 35))
    assert "promoted" not in fed(store, *(orders(600, 1, 35).with_columns(pl.col("order") + copy) for copy in "abc"))


def test_the_history_is_cut_where_the_world_changed(store):
    fed(store, *(orders(1000, seed) for seed in (1, 2)))
    store.add(orders(900, 3, 180))
    store.update()
    store.release()
    assert store.model(store.update().challenger).to_dict()["rows"] <= 1000
    assert "promoted" in fed(store, orders(400, 4, 180))
    assert store.model(store.update(train=True).challenger).to_dict()["rows"] <= 1400


@pytest.mark.parametrize(
    ("spoil", "cause", "words"),
    [
        (flipped, "labels", "flipped"),
        (lambda rows: pl.concat([rows[:225], flipped(rows[225:])]), "labels", "flipped"),
        (lambda rows: rows.with_columns(pl.col("late").shuffle(0)), "labels", "labels"),
        (lambda rows: rows.with_columns(pl.col("late").replace("yes", "very")), "labels", "never had"),
        (lambda rows: rows.drop("load"), "schema", '"load"'),
        (lambda rows: rows.with_columns(load=pl.lit("heavy")), "schema", '"heavy"'),
        (lambda rows: rows.with_columns(pl.col("load") * 1000), "inputs", "far outside"),
        (lambda rows: rows.with_columns(depot=pl.lit("west")), "inputs", "category"),
        (lambda rows: rows.with_columns(load=None), "inputs", "blank"),
    ],
)
def test_a_bad_batch_is_held_and_never_learned(store, spoil, cause, words):
    fed(store, spoil(orders(300, 1)), orders(300, 2), orders(300, 3), train=True)
    (held,) = store.update().held
    assert (held.number, held.cause, words in held.reason) == (2, cause, True)
    assert (len(store.rows()), len(store.rows(batch=2))) == (1200, 300)
    assert "latest" in (text := store.history().decisions[-1].text) and "of 1,200 rows" in text


@pytest.mark.parametrize("count", [300, 12_000])
def test_one_absurd_number_holds_its_batch(tmp_path, count):
    store, rows = Store.init(tmp_path / "s", mixed("regression"), "y", **LINEAR), mixed("regression", count, 1)
    fed(store, rows.with_columns(rows["y"].scatter(8, 999_999)))
    assert '"y" is 999,999' in store.update().held[0].reason


def test_a_file_sorted_by_its_label_is_fit(store):
    assert "held" not in fed(store, orders(1000, 1).sort("late"))


def test_flipped_labels_sent_one_by_one_are_held_too(store):
    for row in flipped(orders(40, 1)).to_dicts():
        store.add(row)
    assert [each.rows for each in store.update().held] == [40]


def test_a_shift_in_the_inputs_that_persists_is_learned(store):
    batches = (orders(200, seed).with_columns(pl.col("load") + 500) for seed in range(1, 5))
    assert fed(store, *batches)[:7] == ["held"] * 3 + ["released"] * 3 + ["trained"]
    assert not store.update().held


def test_contradicting_labels_are_learned_only_once_they_have_lasted(store):
    assert set(fed(store, *(orders(200, seed, 180) for seed in range(1, 6)))) == {"held"}  # seven days have not passed
    store.configure(patience=6)
    assert fed(store, orders(200, 6, 180))[-2:] == ["released", "trained"]
    assert "promoted" in fed(store, orders(400, 7, 180))


def test_a_flipped_batch_does_not_ride_in_with_shifted_ones(store):
    store.configure(patience=3)
    shifted = [orders(200, seed).with_columns(pl.col("load") + 500) for seed in range(1, 4)]
    assert set(fed(store, *shifted[:2], flipped(shifted[2]))) == {"held"}


def test_rows_older_than_the_challengers_training_are_no_evidence(tmp_path):
    def dated(seed, turn, first):
        return orders(900, seed, turn).with_columns(day=first + pl.int_range(900) // 30)

    store = Store.init(tmp_path / "s", dated(0, 0, 0), "late", time="day", drop="day", trials=1, **LINEAR)
    assert fed(store, dated(1, 30, 30), dated(2, 30, 20)) == ["trained"]
    assert "promoted" in fed(store, dated(3, 30, 60))


def test_many_corrections_are_a_cause_to_train(store):
    assert fed(store, orders(600, 0)[:250].with_columns(pl.col("load") + 0.5)) == ["trained"]


def test_a_promoted_model_that_does_worse_is_rolled_back(store):
    assert "rolled_back" in fed(promoted(store), orders(1500, 3, -10))
    assert store.champion == 1


def test_a_person_can_pause_pin_and_roll_back(store):
    store.pause()
    assert fed(store, orders(600, 1, 35)) == []
    store.resume()
    store.pin()
    assert store.update().challenger == 2
    assert "promoted" not in fed(store, orders(1500, 2, 35))
    store.unpin()
    assert store.update().champion == 2
    assert store.rollback().champion == 1
    with pytest.raises(InputError, match="nothing to roll back"):
        store.rollback()
    assert store.pin(2).champion == 2


def test_discarding_a_learned_batch_retires_its_challenger(store):
    fed(store, orders(600, 1, 35))
    assert store.discard(2).challenger is None
    assert store.model(store.update().challenger).to_dict()["rows"] <= 600


def test_a_persons_decision_during_training_stands(store, monkeypatch):
    train = cycle.train
    monkeypatch.setattr(cycle, "train", lambda *arguments: (Store(store._name).pause(), train(*arguments))[1])
    assert fed(store, orders(600, 1, 35)) == ["paused", "overtaken"]
    assert store.update().challenger is None
    assert [path.name for path in (store._folder.path / "models").iterdir()] == ["000001.fw"]


def test_the_schedule_trains_without_other_cause(store):
    store.configure(every=2)
    assert fed(store, orders(30, 1), orders(30, 2)) == ["trained"]


def test_a_column_that_comes_to_matter_is_learned_and_never_asked_for(tmp_path, serve):
    store = Store.init(tmp_path / "s", orders(400, 0).with_columns(load=0.0), "late", trials=1, **LINEAR)
    assert "load" not in store.model().columns
    assert "load" in promoted(store).model().columns
    assert serve(store).post("/predict", json={"rows": [{"distance": 90, "depot": "east"}]}).status_code == 200


def _kinds_of_problem():
    numbers, classes = mixed("regression", 900), mixed("multiclass", 900)
    high = (pl.col("y") > 50).cast(pl.Int64)
    yield pytest.param(numbers, {"quantile": [0.1, 0.9], "weight": "w", "derive": "both = size * rate"}, id="quantiles")
    yield pytest.param(numbers.sort("day"), {"time": "day", "under": 3, "over": 1}, id="time")
    yield pytest.param(numbers.with_columns(z=pl.col("y") * 2 + pl.col("rate")), {"target": ["y", "z"]}, id="numbers")
    yield pytest.param(
        numbers.with_columns(y=high, z=pl.col("rate") * pl.col("y") > 9), {"target": ["y", "z"]}, id="labels"
    )
    yield pytest.param(numbers.with_columns(y=high, q=pl.int_range(900) // 10), {"query": "q"}, id="ranking")
    yield pytest.param(numbers.with_columns(y=high), {"cost": "1:0=2 * w", "holdout": 0.2}, id="costs")
    yield pytest.param(classes, {"order": "low,middle,high", "ordinal": "plan=basic,plus"}, id="ordinal")
    yield pytest.param(
        classes.with_columns(pl.col("y") + "|" + pl.col("plan")).drop("plan"), {"task": "multilabel"}, id="tags"
    )
    yield pytest.param(classes, {"criterion": "macro_f1", "group": "shop", "drop": "w*"}, id="groups")


@pytest.mark.parametrize(("table", "options"), list(_kinds_of_problem()))
def test_every_kind_of_problem_goes_through_a_cycle(table, options, tmp_path, serve):
    table = table.with_columns(w=1.0 + pl.int_range(900) % 3)
    store = Store.init(tmp_path / "s", table[:300], **{"target": "y"} | options, trials=1, **LINEAR)
    assert fed(store, table[300:600], train=True) == ["trained"]
    first, second = store.model(1), store.model(2)
    assert (second.task, second.score.criterion) == (first.task, first.score.criterion)
    assert second.predict(table[:3]).schema == first.predict(table[:3]).schema
    store.add(table[600:])
    store.pin()
    assert store.update().to_dict()["held"] == []
    assert (
        any(each.evidence.get("rows") == 300 for each in store.history().decisions)
        or store.history().to_dict()["trial"]["rows"] == 300
    )
    client = serve(store)
    assert (
        client.post("/predict", content=table[:60].write_csv(), headers={"content-type": "text/csv"}).status_code == 200
    )
    assert client.post("/", data={"size": "1"}).text.count("Prediction:") == 1
    assert client.get("/openapi.json").status_code == client.get("/metrics").status_code == 200


def test_the_commands(command, store):
    orders(600, 1, 35).write_csv("a.csv")
    flipped(orders(1500, 2, 35)).write_csv("b.csv")
    assert "Added 600 rows" in command("store", "add", "orders", "a.csv")[1]
    assert "Trained version 2" in command("store", "update", "orders")[1]
    command("store", "add", "orders", "b.csv")
    assert "store release orders 3" in " ".join(command("store", "update", "orders")[1].split())
    assert command("store", "release", "orders", 2)[0] == 2
    assert json.loads(command("store", "discard", "orders", 3, "--json")[1])["held"] == []
    history = json.loads(command("store", "history", "orders", "--json")[1])
    assert [each["kind"] for each in history["decisions"]] == ["created", "trained", "held", "discarded"]
    assert len({each["fingerprint"] for each in history["models"]}) == 2


def test_a_stored_store_still_opens_whole_and_learns(tmp_path, serve):
    fixture = ROOT / "tests" / "fixtures" / "store_format_1"
    with zipfile.ZipFile(fixture.with_suffix(".zip")) as archive:
        archive.extractall(tmp_path)
    store, expected = (
        Store(shutil.move(tmp_path / "store", tmp_path / "moved")),
        json.loads((tmp_path / "expected.json").read_text()),
    )
    found = store.history().to_dict()
    assert {name: found[name] for name in ("champion", "challenger", "rows")} == expected["status"]
    assert [each["text"] for each in found["decisions"]] == expected["decisions"]
    assert_frame_equal(store.rows(), pl.read_parquet(tmp_path / "rows.parquet"))
    np.testing.assert_allclose(store.model().predict_proba(store.rows()[:5]), expected["chances"], rtol=1e-4)
    assert store.model().drift(store.rows().with_columns(pl.col("load") + 30)).drifted == ["load"]
    assert store.add({"id": expected["id"], "late": "yes"}).added == 1
    store.release()
    assert "trained" in [each.kind for each in store.update().decisions]
    assert serve(store).get("/").status_code == 200


def test_flipped_labels_are_held_though_the_champion_has_gone_stale(tmp_path):
    def rows(count, seed, driver, sign=1):
        cells = np.random.default_rng(seed).normal(size=(count, 3))
        is_up = sign * (cells[:, driver] + 0.3 * cells[:, 2]) > 0
        return {"a": cells[:, 0], "b": cells[:, 1], "y": np.where(is_up, "up", "down")}

    with Store.init(tmp_path / "store", rows(600, 0, 0), "y", trials=1, **LINEAR) as store:
        store.pause()
        for seed in range(1, 3):  # the world turns from one column to the other, and a person says so
            store.add(rows(600, seed, 1))
            store.release([each.number for each in store.update().held])
        store.add(rows(40, 7, 1, sign=-1))
        (held,) = store.update().held
        assert "latest accepted rows" in held.reason
