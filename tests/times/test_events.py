import datetime as dt
import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from series import churn, dated, purchases
from tables import LINEAR, SHARED

import fitwright
from fitwright import InputError, Store
from fitwright.data.cells import listed
from fitwright.data.keys import key_text
from fitwright.problem.joining import Joining
from fitwright.problem.problem import Problem
from fitwright.tasks.joining import join
from fitwright.tasks.side_tables import Offered

BY_CUSTOMER = {"key": "customer", "cutoff": "cutoff", **LINEAR}


def frame_of(raw):
    return pl.DataFrame({name: pl.Series(listed(cells), strict=False) for name, cells in raw.columns.items()}).fill_nan(
        None
    )


def made(rows, *logs, horizon=None, target="y", **others):
    joining = Joining.of(("who",), ("at",), None if horizon else "cutoff", horizon, target)
    return frame_of(join(rows, Problem((target,), joining=joining), Offered(logs, **others)).rows)


def calls(seed=0):
    random = np.random.default_rng(seed)
    ends = {name: [f"c{each}" for each in random.integers(300, size=900)] for name in ("caller", "called")}
    return pl.DataFrame(ends | {"day": dated(random.integers(400, size=900))})


def test_the_columns_of_a_small_log():
    log = {"who": ["a", "b", "a", "a", "a", "a"], "at": [0, 1, 30, 38, 40, 41], "usd": [10, 99, None, 5, 20.5, 1000]}
    first, stranger = made({"who": ["a", "z"], "cutoff": [40, 40], "y": [1, 0]}, log).to_dicts()
    expected = {
        "time since last event": 0,
        "time since first event": 40,
        "events in all": 4,
        "events in last 10": 2,
        "rise in events over last 10": 1,
        "mean time between events": 40 / 3,
        "most time between events": 30,
        "time between last two events": 2,
        "total usd": 35.5,
        "mean usd": 35.5 / 3,
        "highest usd": 20.5,
        "total usd in last 3": 25.5,
    }
    assert {name: first[name] for name in expected} == pytest.approx(expected)
    assert (stranger["events in all"], stranger["total usd"], stranger["time since last event"]) == (0, 0, None)


def test_links_and_lookups():
    log = {"who": list("abcb"), "at": [1, 2, 4, 9], "item": [7, 7, 8, 8]}
    links = {"from": list("abaca"), "to": list("bacbd"), "at": [1, 2, 3, 4, 20]}
    lookups = ({"who": ["B ", "a", "a"], "age": [30, 40, 40]}, {"item": ["07", "08"], "price": [1.5, 4]})
    a, b = made({"who": ["a", "b"], "cutoff": [5, 3], "y": [0, 1]}, log, links=links, lookup=lookups).to_dicts()
    assert [a[name] for name in ("links out", "links in", "neighbours", "age", "total price")] == [2, 1, 2, 40, 1.5]
    assert (a["neighbours' mean time since last event"], b["neighbours"], b["age"]) == (2, 1, 30)
    with pytest.raises(InputError, match='different rows for who "a", on row 1 and row 2'):
        made({"who": ["a"], "cutoff": [5], "y": [0]}, log, lookup=({"who": ["a", "a"], "age": [1, 2]},))


@pytest.fixture(scope="module")
def linked_model(log):
    return fitwright.fit(churn(log, 200), "left", events=log, links=calls(), **BY_CUSTOMER)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**16))
def test_nothing_after_a_cutoff_reaches_its_row(linked_model, log, seed):
    random = np.random.default_rng(seed)
    rows = churn(log, 200).with_columns(cutoff=dated(random.integers(50, 350, len(churn(log, 200)))))
    border = rows["cutoff"][0]

    def altered(table, other):
        later = other.filter(pl.col("day") > border).sample(fraction=random.random(), seed=seed)
        return pl.concat([later[::2], table.filter(pl.col("day") <= border), later[1::2]])

    earlier = (rows["cutoff"] <= border).to_numpy()
    before = {"events": log, "links": calls()}
    after = {"events": altered(log, purchases(seed=seed + 1)), "links": altered(calls(), calls(seed + 1))}
    for result in (
        lambda each: frame_of(linked_model._given(rows, each).rows),
        lambda each: linked_model.predict(rows, **each),
    ):
        assert result(before).filter(earlier).equals(result(after).filter(earlier))


def test_later_events_do_not_change_the_fit(churn_model, log):
    rows = churn(log, 200)
    again = fitwright.fit(rows, "left", events=log.filter(pl.col("day") <= rows["cutoff"][0]), **BY_CUSTOMER)
    assert again.predict(rows, events=log).equals(churn_model.predict(rows, events=log))


def test_reasons_read_as_words_and_the_model_travels(churn_model, log, tmp_path):
    later = churn(log, 300)
    churn_model.save(tmp_path / "m.fw")
    assert fitwright.evaluate(tmp_path / "m.fw", later, events=log).metrics["roc_auc"] > 0.8
    assert '"days since last event" is' in " ".join(churn_model.explain(later[:30], events=log)["reason_1"])
    assert "days since first event" in churn_model.drift(later, events=log).drifted
    assert churn_model.report(data=later, events=log).to_html()
    again = fitwright.fit(churn(log, 200), events=log, replay=churn_model, quiet=True)
    assert fitwright.compare(churn_model, again, later, events=log).difference.value == 0
    dated = churn_model.predict(later.drop("cutoff"), events=log, cutoff=str(later["cutoff"][0]))
    assert_frame_equal(dated, churn_model.predict(later, events=log))


def test_mistakes_are_named(churn_model, log):
    rows = churn(log, 200)
    for told, call in {
        "needs 1 table as --events": lambda: churn_model.predict(rows),
        'lacks the column "cutoff"': lambda: churn_model.predict(rows.drop("cutoff"), events=log),
        "blank or unreadable on row 1": lambda: churn_model.predict({"customer": "c1", "cutoff": None}, events=log),
        "None of the rows' values": lambda: fitwright.fit(
            rows, "left", events=log.with_columns(customer=pl.lit("x")), **BY_CUSTOMER
        ),
        "--cutoff COLUMN": lambda: fitwright.fit(rows, "left", events=log, key="customer"),
        "with --key": lambda: fitwright.fit(rows, "left", events=log, cutoff="cutoff"),
        "too little history": lambda: fitwright.fit(log, key="customer", horizon="2 years"),
        "later than the last cut-off": lambda: fitwright.fit(
            rows, "left", events=log, key="customer", cutoff="2001-01-01"
        ),
    }.items():
        with pytest.raises(InputError, match=told):
            call()


def test_labels_come_only_from_windows_that_the_log_covers(log):
    renamed = log.rename({"customer": "who", "day": "at"})
    stray = pl.concat([renamed, renamed[:1].with_columns(at=dt.date(2099, 1, 1))])
    rows = made(stray, horizon="90d", target="the sum of `dollars`")
    cutoffs = rows["cutoff"].cast(pl.Date).unique().sort()
    assert (cutoffs[-1], set(cutoffs.diff().drop_nulls())) == (log["day"].max() - dt.timedelta(90), {dt.timedelta(90)})
    for who, cutoff, total in rows.select("who", pl.col("cutoff").cast(pl.Date), "dollars in the next 90 days")[
        ::37
    ].iter_rows():
        own = log.filter(pl.col("customer") == who)
        assert own["day"].min() <= cutoff
        assert total == pytest.approx(
            own.filter(pl.col("day").is_between(cutoff, cutoff + dt.timedelta(90), "right"))["dollars"].sum()
        )


def test_a_log_alone_is_enough(command, log):
    log.filter(pl.col("day") < dt.date(2024, 11, 1)).write_csv("log.csv")
    log.write_csv("longer.csv")
    stated = ["--key", "customer", "--learners", "linear", "--out", "m.fw", "--json"]
    status, out, _ = command("fit", "log.csv", "--target", "no event in the next 60 days", *stated)
    validation = json.loads(out)["validation"]
    assert (status, validation["method"], round(validation["gap"] / 86400)) == (0, "forward", 60)
    assert command("predict", "m.fw", "log.csv", "--out", "out.csv")[0] == 0
    answers = pl.read_csv("out.csv")
    assert (answers.columns[:3], len(answers)) == (["customer", "cutoff", "prediction"], log["customer"].n_unique())
    assert json.loads(command("evaluate", "m.fw", "longer.csv", "--json")[1])["metrics"]["roc_auc"] > 0.8
    assert "must cover a whole horizon" in command("evaluate", "m.fw", "log.csv")[2]
    assert command("store", "init", "store", "log.csv", "--model", "m.fw")[0] == 0


def test_several_logs_a_test_and_a_report(log, tmp_path):
    visits = purchases(seed=5).drop("dollars").rename({"day": "seen"})
    rows = pl.concat([churn(log, each) for each in (100, 150, 200)])
    others = {"test": churn(log, 300), "real_use": churn(log, 305), "report": tmp_path / "r.html", "drop": "channel"}
    model = fitwright.fit(rows, "left", events=[log, visits], gap="50d", **others, **BY_CUSTOMER)
    assert "log 2: events in all" in model.columns and not any("channel" in name for name in model.columns)
    assert model.to_dict()["test"]["metrics"]["roc_auc"] > 0.8


def test_it_is_served_and_keeps_learning(churn_model, log, serve, tmp_path):
    rows = churn(log, 250)
    with Store.init(tmp_path / "store", churn(log, 200), model=churn_model, events=log) as store:
        client = serve(store)
        sent = {
            name: json.loads(each.write_json()) for name, each in {"rows": rows[:3].drop("left"), "events": log}.items()
        }
        answers = client.post("/predict", json=sent).json()["rows"]
        expected = churn_model.predict(rows[:3], events=log)["probability_true"].to_list()
        assert [each["probability_true"] for each in answers] == expected
        assert (
            client.post("/explain", json=sent).status_code
            == client.post("/predict", json=sent | {"events": []}).status_code
            == 200
        )
        assert client.post("/predict", json={"rows": sent["rows"]}).status_code == 422
        assert client.post("/feedback", json={"rows": [{"id": answers[0]["id"], "left": True}]}).json()["added"] == 1
        assert client.get("/").status_code == client.get("/openapi.json").status_code == 200
        store.add(rows[3:], events=log)
        assert len(store.model(store.update(train=True).challenger).predict(rows, events=log)) == len(rows)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (410, "00410", True),
        (410.0, "410", True),
        (" Acme  Ltd", "ACME LTD", True),
        ("0015g00000Xa3Bc", "0015g00000Xa3BC", False),
    ],
)
def test_keys_meet_however_they_are_typed(one, other, is_same):
    assert (key_text(one) == key_text(other)) == is_same


@pytest.mark.skipif(not (SHARED / "jobs").exists(), reason="needs the shared data")
def test_cdnow():
    train, test, log = (
        SHARED / "jobs" / f"cdnow.{each}" for each in ("labels.train.parquet", "labels.test.parquet", "events.csv")
    )
    model = fitwright.fit(train, "churned", events=log, key="customer_id", cutoff="cutoff", **LINEAR)
    assert model.evaluate(test, events=log).metrics["roc_auc"] > 0.835


def test_an_event_counts_only_once_it_is_surely_past():
    def count(times, cutoff):
        return made({"who": ["a"], "cutoff": [cutoff], "y": [0]}, {"who": ["a"] * 3, "at": times})["events in all"][0]

    assert count(["2025-03-01", "2025-03-30", "2025-03-31"], "2025-03-31 09:00") == 2
    zoned = ["2025-03-01T08:00:00+10:00", "2025-03-31T08:00:00+10:00", "2025-04-01T08:00:00+10:00"]
    assert (count(zoned, "2025-04-01"), count(zoned, "2025-04-01T00:00:00Z")) == (2, 3)


def test_tables_that_number_their_own_rows_are_not_joined_by_that():
    rows = {"id": [1, 2], "who": ["a", "b"], "cutoff": [5, 5], "y": [0, 1]}
    log, prices = (
        {"who": list("aab"), "at": [1, 2, 3], "item": list("xxy")},
        {"id": [1, 2], "item": list("yx"), "price": [2, 5]},
    )
    links = {"call": [1, 2, 3], "from": list("aab"), "to": list("bba"), "at": [1, 2, 3]}
    assert made(rows, log, lookup=(prices,), links=links).select("total price", "links out").row(0) == (10, 2)
