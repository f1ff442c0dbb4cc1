import json
import pickle

import numpy as np
import polars as pl
import pytest
from browsing import FAULTS, needs_chromium
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from series import RULES, dated, parted, sales
from tables import NASTY, ONCE

import fitwright
from fitwright import InputError
from fitwright.forecasting.backtests import plan_backtests
from fitwright.forecasting.describing import describe
from fitwright.forecasting.history import later_history
from fitwright.forecasting.panel import Asks


def many(values, **options):
    """Forecasts the rows of a matrix."""
    series, period = np.indices(values.shape).reshape(2, -1)
    return fitwright.forecast({"id": series, "t": period, "y": values.ravel()}, "y", "t", key="id", **RULES | options)


def test_the_forecast_is_the_cheapest_amount_and_uses_what_is_known(forecaster, shops):
    table, later = forecaster.table, shops[1]
    assert table.columns == ["shop", "day", "prediction", "lower", "upper", "notes"]
    assert_frame_equal(table.select("shop", "day"), later.select("shop", "day"))
    assert 0.62 < (later["units"] <= table["prediction"]).mean() < 0.92
    lift = (table["prediction"] / later["units"]).filter(later["promoted"]).mean()
    assert 0.85 < lift < 1.3
    scored = forecaster.evaluate(later, shops[0])
    assert scored.comparisons[0].baseline == "seasonal naive (7)"
    assert scored.comparisons[0].saving > scored.score.value
    assert "That saves" in forecaster.summary()


def test_a_saved_model_forecasts_from_newer_history(forecaster, shops, tmp_path):
    past, later = shops
    forecaster.save(tmp_path / "m.fw")
    loaded = fitwright.load(tmp_path / "m.fw")
    assert_frame_equal(loaded.predict(later, past), forecaster.table)
    newer, last = parted(sales(days=260), 7)
    assert (loaded.predict(last, newer)["prediction"] - last["units"]).abs().mean() < 0.25 * last["units"].mean()
    assert_frame_equal(loaded.predict(later[::-1], past[::-1]), forecaster.table[::-1])
    assert pickle.loads(pickle.dumps(forecaster))._outlook is None
    with pytest.raises(InputError, match=r'lacks "promoted".*shop "s0".*2024-07-05'):
        loaded.predict(later.drop("promoted"), past)
    with pytest.raises(InputError, match=r'shop "s0".*2024-09-10.*horizon is 14'):
        loaded.predict(last, past)
    with pytest.raises(InputError, match="drift does not apply"):
        fitwright.drift(loaded, later)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.integers(10, 170))
def test_nothing_after_an_origin_reaches_its_forecast(forecaster, shops, seed, origin):
    random, whole, model = np.random.default_rng(seed), shops[0], forecaster._core
    is_later = pl.col("day") > dated(origin).item()
    noise = pl.Series(random.integers(-50, 5000, len(whole)))
    changed = whole.with_columns(units=pl.when(is_later).then(noise).otherwise("units"))
    future = whole.filter(is_later, pl.col("day") <= dated(origin + 14).item()).drop("units")
    thinned = changed.filter(~is_later | pl.Series(random.random(len(whole)) < 0.5))
    answers = [forecaster.predict(future, each) for each in (whole.filter(~is_later), changed, thinned)]
    assert answers[0].equals(answers[1]) and answers[0].equals(answers[2])

    # The same for a backtest, whose panel does hold the later values.
    asks = Asks.of(np.repeat(np.arange(6), 14), np.full(84, origin), np.tile(np.arange(1, 15), 6))[0]
    panels = (
        later_history(each, shops[1], model.outline, model.record.question.reading).panel for each in (whole, changed)
    )
    first, second = (describe(each, asks, model.outline, 0.75, 1) for each in panels)
    np.testing.assert_array_equal(first.matrix.values, second.matrix.values)
    np.testing.assert_array_equal(model.fan_of(first, asks.steps, False).forecasts, answers[0]["prediction"])


def test_a_fold_learns_only_what_was_known_at_its_origins(forecaster):
    history, random = forecaster._outlook.history, np.random.default_rng(0)
    tests = plan_backtests(history.panel, history.outline, 5000, 5000, random)
    *judging, last = tests.folds(3, random)
    assert all(tests.targets[fold.train].max() <= tests.origins[fold.valid].min() for fold in judging)
    assert not tests.is_judged[last.train].any()


@pytest.mark.parametrize("is_walk", [False, True])
def test_intervals_and_totals_hold_their_share(is_walk):
    noise = np.random.default_rng(0).normal(size=(400, 92))
    values = 100 + (noise.cumsum(axis=1) if is_walk else 5 * noise)
    model = many(values[:, :80], horizon=12, quantile=[0.01, 0.25, 0.5, 0.99])
    table, truth = model.table, values[:, 80:]
    ordered = table.select("quantile_0.01", "lower", "quantile_0.25", "quantile_0.5", "upper", "quantile_0.99")
    assert (np.diff(ordered.to_numpy()) >= 0).all()
    inside = pl.Series(truth.ravel()).is_between(table["lower"], table["upper"]).to_numpy().reshape(truth.shape)
    assert 0.83 < inside.mean(axis=0).min() < inside.mean(axis=0).max() < 0.96
    totals, sums = model.predict(total="horizon"), pl.Series(truth.sum(axis=1))
    assert 0.84 < ((totals["lower"] <= sums) & (sums <= totals["upper"])).mean() < 0.95
    summed_width = (table["upper"] - table["lower"]).sum()
    assert (totals["upper"] - totals["lower"]).sum() < (0.97 if is_walk else 0.5) * summed_width


def test_sparse_demand_is_never_negative_and_its_totals_are_not_summed_quantiles():
    values = np.random.default_rng(0).poisson(0.15, (300, 60))
    model = many(values, horizon=12, under=3, over=1)
    assert model.table["lower"].min() == 0 and model.table["prediction"].median() == 0
    assert 2 <= model.predict(total="horizon")["prediction"].median() <= 4  # the truth is 3


def test_a_falling_series_stops_at_zero_unless_it_has_been_below():
    falling = np.linspace(100, 2, 50)
    table = many(np.array([falling, falling - 30]), horizon=10).table
    assert table["lower"][:10].min() == 0 and table["prediction"][-1] < -35


@pytest.mark.parametrize("season", [5, 12, 30])
def test_a_season_is_found_in_plain_numbers(season):
    random, period = np.random.default_rng(season), np.arange(8 * season)
    values = 50 + 0.1 * period + 10 * np.sin(2 * np.pi * period / season) + random.normal(size=len(period))
    model = many(values[None, :-season], horizon=season)
    assert model.to_dict()["seasons"] == [season]
    assert np.abs(model.table["prediction"].to_numpy() - values[-season:]).mean() < 2.5
    assert many(random.normal(size=(5, 100)), horizon=1).to_dict()["seasons"] == []


@pytest.mark.parametrize("values", [[3, 4], [5] * 30, [0] * 30, [1, 2, 3, 4, 5], [-2.5, 1e9, 3, 7, 0, 1] * 5])
def test_short_flat_and_wild_series_get_finite_answers(values):
    for stakes in ({}, {"under": 3, "over": 1}, {"criterion": "mase"}):
        model = many(np.array([values], float), horizon=3, **stakes)
        assert np.isfinite(model.table.select("prediction", "lower", "upper").to_numpy()).all()
        assert json.dumps(model.to_dict(), allow_nan=False) and model.report().to_html()
        if len(set(values)) == 1:
            assert model.table["prediction"].to_list() == pytest.approx(values[:3], abs=1e-6)


def test_new_short_and_ended_series_are_named():
    past, later = parted(sales(days=120).drop("promoted"), 7)
    shop, day = pl.col("shop"), pl.col("day")
    past = past.filter(shop != "s0", (shop != "s1") | (day > day.max() - pl.duration(days=2)))
    past = past.filter((shop != "s2") | (day < day.max() - pl.duration(days=40)))
    table = fitwright.forecast(past, "units", "day", key="shop", future=later, **RULES).table
    notes = dict(table.select("shop", "notes").iter_rows())
    assert [(notes[each] or "")[:14] for each in ("s0", "s1", "s2", "s3")] == [
        "no history, so",
        "the history is",
        "may have ended",
        "",
    ]
    assert 20 < table["prediction"].min() < table["prediction"].max() < 130


def test_holidays_are_learned_from_the_library(compiled):
    import holidays

    days = dated(np.arange(6 * 365 - 30), "2019-01-01")
    is_off = np.array([each in holidays.US() for each in days.tolist()])
    riders = np.random.default_rng(0).poisson(1000 * np.where(is_off, 0.3, 1))
    stated = {"horizon": 14, "holidays": "us", "learners": "boosting", **ONCE}
    table = fitwright.forecast({"day": days[:-14], "riders": riders[:-14]}, "riders", "day", **stated).table
    assert table["prediction"].filter(is_off[-14:]).max() < 650 and table["prediction"].median() > 950
    with pytest.raises(InputError, match="ISO code"):
        fitwright.forecast({"day": days, "riders": riders}, "riders", "day", **stated | {"holidays": "Atlantis"})


def test_the_command_line(command, shops):
    shops[0].drop("promoted").write_csv("past.csv")
    shops[1].write_csv("later.csv")
    stated = "past.csv --target units --time day --key shop --horizon 14 --learners rules"
    status, out, _ = command("forecast", *stated.split(), "--save", "m.fw", "--out", "first.csv", "--json")
    assert (status, json.loads(out)["score"]["criterion"]) == (0, "rmse")
    for arguments in (["--history", "past.csv"], ["past.csv"], ["later.csv", "--history", "past.csv"]):
        assert command("predict", "m.fw", *arguments, "--out", "again.csv")[0] == 0
        assert_frame_equal(pl.read_csv("again.csv"), pl.read_csv("first.csv"))
    assert command("predict", "m.fw", "past.csv", "--total", "week", "--out", "weeks.csv")[0] == 0
    assert pl.read_csv("weeks.csv")["periods"].to_list() == [3, 7, 4] * 6
    assert "On 84 rows" in command("evaluate", "m.fw", "later.csv", "--history", "past.csv")[1]
    assert command("forecast", *stated.split(), "--out", "past.csv")[0] == 2


def test_it_is_served(forecaster, shops, serve):
    client, (past, later) = serve(forecaster), (json.loads(each.write_json()) for each in shops)
    rows = client.post("/predict", json={"rows": later, "history": past}).json()["rows"]
    assert [row["prediction"] for row in rows] == forecaster.table["prediction"].to_list()
    assert (rows[0]["day"], len({row["id"] for row in rows})) == ("2024-07-05", 84)
    assert len(client.post("/predict?total=horizon", json={"rows": later, "history": past}).json()["rows"]) == 6
    for body in ({"rows": later[:1]}, {"history": []}, {"history": [1]}, {"rows": later, "history": 3}):
        assert client.post("/predict", json=body).status_code == 422
    schema = client.get("/openapi.json").json()["paths"]["/predict"]["post"]["requestBody"]["content"][
        "application/json"
    ]
    assert client.post("/predict", json=schema["schema"]["examples"][0]).status_code == 200
    name = client.get("/openapi.json").json()["info"]["title"]  # that of the file, once another test has saved it
    for path in ("/", "/metrics", "/health", f"/v2/models/{name}"):
        assert (answer := client.get(path)).status_code == 200, (path, answer.text)
    assert "s0" not in client.get("/").text


@needs_chromium
@pytest.mark.parametrize("width", [360, 1280])
def test_the_report_reads_in_a_browser(tab, width):
    rows = sales(5, 100).with_columns(pl.col("shop").replace([f"s{each}" for each in range(5)], NASTY))
    model = fitwright.forecast(rows.rename({"units": NASTY[0]}), NASTY[0], "day", key="shop", horizon=7, **RULES)
    tab.set_viewport_size({"width": width, "height": 800})
    tab.set_content(model.report().to_html())
    assert (tab.evaluate(FAULTS), tab.locator("[role=img]").count()) == ([], 7)
