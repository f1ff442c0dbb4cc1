import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import LINEAR, NASTY, ONCE, ROOT, mixed

import fitwright
from fitwright import InputError
from fitwright.diagnosis.two_samples import chance_of


@pytest.fixture(scope="module")
def model(compiled):
    return fitwright.fit(mixed("binary", 2000), "y", learners="additive", **ONCE)


def fresh(rows=600, seed=1):
    return mixed("binary", rows, seed).drop("y")


def some(share):
    return pl.int_range(pl.len()) % round(1 / share) == 0


def column(report, name):
    return next(each for each in report.to_dict()["columns"] if each["column"] == name)


def test_like_rows_seldom_raise_an_alarm(model):
    assert sum(model.drift(fresh(rows, seed)).alarm for seed in range(1, 21) for rows in (40, 300, 3000)) <= 3


@pytest.mark.parametrize(
    ("name", "change", "kind"),
    [
        ("size", pl.col("size") + 0.4, "values"),
        ("rate", pl.col("rate") * 1.6, "values"),
        ("size", pl.when(~some(0.05)).then("size"), "gaps"),
        ("shop", pl.when(some(0.05)).then(pl.lit("kiosk")).otherwise("shop"), "new_categories"),
        ("plan", pl.when(some(0.5)).then(pl.lit("plus")).otherwise("plan"), "values"),
        ("day", pl.col("day") + pl.duration(days=200), "values"),
    ],
)
def test_a_planted_shift_is_named(model, name, change, kind):
    report = model.drift(fresh().with_columns(change.alias(name)))
    assert report.drifted == [name]
    assert [each["kind"] for each in column(report, name)["changes"]] == [kind]


def test_the_effect_size_is_the_share_of_rows_that_moved(model):
    report = model.drift(fresh(5000).with_columns(pl.col("size") + 1, pl.when(~some(0.25)).then("rate")))
    assert column(report, "size")["distance"] == pytest.approx(0.383, abs=0.03)  # between two normal laws
    assert column(report, "rate")["distance"] == pytest.approx(0.25)


def test_columns_are_ranked_by_reliance_and_predictions_follow(model):
    report = model.drift(fresh().with_columns(pl.col("weight") * 5, pl.col("size") + 0.8))
    assert report.drifted == ["size", "weight"]
    assert report.to_dict()["predictions"][0]["status"] == "drifted"


def test_a_change_in_how_columns_go_together_is_joint_drift(model):
    rows = fresh(1000)
    report = model.drift(rows.with_columns(rate=0.6 * pl.col("size") + 0.8 * pl.col("rate")))
    assert (report.alarm, report.drifted) == (True, [])
    assert report.to_dict()["joint"]["pairs"][0]["columns"] == ["size", "rate"]


@pytest.mark.parametrize("rows", [0, 1, 29])
def test_a_tiny_batch_is_too_little_data(model, rows):
    report = model.drift(fresh(rows).with_columns(pl.col("size") + 9))
    assert (report.alarm, report.score) == (False, None)
    assert "Too little data" in str(report)
    assert "Too little data" in report.to_html()


def test_empty_and_constant_columns_are_too_little_data(model):
    stuck = fresh().with_columns(size=None, rate=0.5)
    report = model.drift(stuck)
    assert set(report.drifted) == {"size", "rate"}
    assert all("too little data" in column(report, name)["note"] for name in ("size", "rate"))
    always = model.drift(stuck, against=fresh(seed=2).with_columns(size=None, rate=0.5))
    assert not always.alarm
    assert {column(always, name)["status"] for name in ("size", "rate")} == {"too little data"}


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_loss_is_estimated_without_labels(task, compiled):
    model, rows = fitwright.fit(mixed(task, 3000), "y", learners="boosting", **ONCE), mixed(task, 12_000, 1)
    easy = rows.filter(pl.col("size").abs() > 1.3, pl.col("rate") > 0)
    report, truth = model.drift(easy.drop("y")), model.evaluate(easy).score.value
    assert truth < 0.6 * model.score.value
    assert abs(report.score.value - truth) < 0.25 * (model.score.value - truth)
    assert "assumes" in str(report)
    assert model.drift(easy).score.value == pytest.approx(truth)


def test_labels_show_decay_where_the_inputs_are_steady(model):
    report = model.drift(mixed("binary", 600, 1).with_columns(pl.col("y").shuffle(0)))
    assert (report.drifted, report.findings[0].kind) == ([], "decay")


def test_the_error_of_numbers_is_estimated_from_their_intervals(compiled):
    def table(seed):
        x, z, noise = np.random.default_rng(seed).normal(size=(3, 5000))
        return pl.DataFrame({"x": x, "z": z, "y": 3 * z + np.exp(x / 2) * noise})

    model, noisy = fitwright.fit(table(0), "y", **LINEAR), table(1).filter(pl.col("x") > 0.5)
    assert (
        1.15 * model.score.value < model.drift(noisy.drop("y")).score.value < 1.05 * model.evaluate(noisy).score.value
    )


def test_rows_in_groups_and_many_levels_raise_no_false_alarm(compiled):
    def visits(seed):
        random = np.random.default_rng(seed)
        age, town = np.repeat(random.normal(size=100), 12), random.integers(400, size=1200)
        patient = np.repeat(np.arange(100) + 100 * seed, 12)
        return pl.DataFrame(
            {"patient": patient, "age": age, "town": [f"t{each}" for each in town], "y": age + random.normal(size=1200)}
        )

    model = fitwright.fit(visits(0), "y", group="patient", **LINEAR)
    assert sum(model.drift(visits(seed)).alarm for seed in range(1, 21)) <= 2


def test_a_model_with_few_different_answers_raises_no_false_alarm(compiled):
    model = fitwright.fit(mixed("binary", 2000).select("plan", "y", big=pl.col("size") > 0), "y", **LINEAR)
    assert not model.drift(fresh(3000).select("plan", big=pl.col("size") > 0)).alarm


def test_a_few_wild_values_and_a_column_turned_to_text_are_named(model):
    rows = fresh(2000).with_columns(
        pl.when(~some(0.02)).then("size").otherwise(-999), pl.format("{} kg", "rate").alias("rate")
    )
    assert set(model.drift(rows).drifted) == {"size", "rate"}


def test_every_task_has_drift():
    for path in sorted((ROOT / "tests" / "fixtures").glob("format_2_*.fw")):
        rows = pl.read_parquet(path.with_suffix(".parquet"))
        if (model := fitwright.load(path))._core.portrait is None:
            with pytest.raises(InputError, match="--against"):
                model.drift(rows)
        report = model.drift(rows, against=rows)
        assert not report.alarm
        json.dumps(report.to_dict(), allow_nan=False)


def test_the_command_writes_a_page_in_which_names_stay_text(command, compiled):
    rows = mixed("regression").rename({"size": NASTY[0]})
    fitwright.fit(rows, "y", out="m.fw", **LINEAR)
    rows.with_columns(pl.col(NASTY[0]) + 2, shop=pl.lit("<b>kiosk")).write_csv("new.csv")
    status, out, _ = command("drift", "m.fw", "new.csv", "--out", "drift.html", "--json")
    assert (status, set(json.loads(out)["drifted"])) == (0, {NASTY[0], "shop"})
    with open("drift.html", encoding="utf-8") as page:  # noqa: PTH123
        html = page.read()
    assert "<script" not in html
    assert "&lt;b&gt;kiosk" in html


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 500), st.integers(0, 500)), min_size=1, max_size=12), st.booleans())
def test_a_chance_is_the_same_either_way_round(counts, is_ordered):
    table = np.array(counts, np.float64).T
    assert 0 <= chance_of(table, is_ordered) <= 1
    assert chance_of(table, is_ordered) == pytest.approx(chance_of(table[::-1], is_ordered), rel=1e-6, abs=1e-300)
    assert chance_of(np.array([table[0], table[0]]), is_ordered) == 1
