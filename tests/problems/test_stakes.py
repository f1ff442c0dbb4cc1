"""What errors cost changes what is learned and answered."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.linear_model import LinearRegression, QuantileRegressor
from sklearn.metrics import f1_score, mean_squared_log_error, roc_auc_score
from tables import LINEAR, ONCE, mixed

import fitwright
from fitwright import InputError


def loans(rows=1500, seed=0, base=-1.0):
    random = np.random.default_rng(seed)
    risk, amount = random.normal(size=rows), random.uniform(100, 2000, rows).round()
    is_bad = 1.5 * risk + base + random.logistic(size=rows) > 0
    return pl.DataFrame({"risk": risk, "amount": amount, "y": np.where(is_bad, "bad", "good")})


def demand(rows=800, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return pl.DataFrame({"x": x, "y": 100 + 20 * x + 10 * noise})


@pytest.mark.parametrize(
    "cost", [["bad:good=5", "good:bad=1"], {"bad:good": 5}, {("bad", "good"): 5}, {"bad": {"good": 5}}]
)
def test_costs_set_the_threshold_and_the_score(cost, reopened):
    model, new = reopened(fitwright.fit(loans(), "y", cost=cost, **LINEAR)), loans(seed=1)
    answers, evaluation = model.predict(new), model.evaluate(new)
    assert (answers["prediction"] == "bad").equals(answers["probability_bad"] > 1 / 6)
    paid = np.mean(np.where(new["y"] == "bad", 5, 1) * (answers["prediction"] != new["y"]).to_numpy())
    assert (evaluation.score.criterion, evaluation.score.value) == ("cost", pytest.approx(paid))
    assert evaluation.comparisons[0].saving == pytest.approx((new["y"] == "good").mean() - paid)
    assert "a row" in model.summary()


def test_a_cost_may_be_a_column(reopened):
    model = reopened(fitwright.fit(loans(), "y", cost=["bad:good=0.5*amount", "good:bad=100"], **LINEAR))
    new = loans(seed=1)
    answers = model.predict(new)
    chance = answers["probability_bad"]
    assert (answers["prediction"] == "bad").equals(chance * 0.5 * new["amount"] > (1 - chance) * 100)
    assert "usual" in model.predict({"risk": 0.0, "amount": None})["notes"][0]


def test_a_threshold_is_tuned_for_f1(reopened):
    train, new = loans(base=-3), loans(5000, 1, base=-3)
    plain, tuned = (reopened(fitwright.fit(train, "y", criterion=name, **LINEAR)) for name in ("log_loss", "f1"))
    assert tuned.evaluate(new).score.value > plain.evaluate(new, "f1").score.value + 0.05


def test_a_function_is_a_criterion_that_the_saved_model_does_without(reopened):
    def caught(truth, answers):
        return f1_score(truth == "bad", answers == "bad")

    train, new = loans(600, base=-3), loans(seed=1, base=-3)
    model, named = (fitwright.fit(train, "y", criterion=each, **LINEAR) for each in (caught, "f1"))
    loaded = reopened(model)
    assert loaded.predict(new).equals(named.predict(new))
    assert model.evaluate(new).score.value == pytest.approx(named.evaluate(new).score.value)
    assert loaded.evaluate(new).score.criterion == "log_loss"
    assert loaded.evaluate(new, caught).score == model.evaluate(new).score


def test_a_function_of_scores_gets_probabilities():
    ours, theirs = (fitwright.fit(loans(300), "y", criterion=each, **LINEAR) for each in ("roc_auc", roc_auc_score))
    assert theirs.score.value == pytest.approx(ours.score.value)


@pytest.mark.parametrize("learner", ["linear", "additive", "boosting", "network", "kernel"])
def test_learners_aim_at_the_quantile_that_lopsided_costs_call_for(learner, reopened):
    model = reopened(fitwright.fit(demand(), "y", under=4, over=1, learners=learner, **ONCE))
    new = demand(4000, 1)
    answers = model.predict(new)
    assert (new["y"] <= answers["prediction"]).mean() == pytest.approx(0.8, abs=0.04)
    assert model.evaluate(new).score.value < 1.08 * 5 * 10 * norm.pdf(norm.ppf(0.8))
    assert new["y"].is_between(answers["lower"], answers["upper"]).mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize(
    ("stated", "theirs"), [({}, LinearRegression()), ({"quantile": 0.9}, QuantileRegressor(quantile=0.9, alpha=0))]
)
def test_one_classic_learner_gives_the_textbook_model(stated, theirs):
    train = demand(301)
    model = fitwright.fit(train, "y", learners="least_squares", **stated, **ONCE)
    exact = theirs.fit(train[["x"]], train["y"]).predict(train[["x"]])
    np.testing.assert_allclose(model.predict(train)["prediction"], exact, rtol=1e-4)
    assert fitwright.fit(train, replay=model, quiet=True).predict(train).equals(model.predict(train))


def test_quantiles_come_side_by_side_and_never_cross(reopened):
    model, new = reopened(fitwright.fit(demand(), "y", quantile=[0.9, 0.1, 0.5], **ONCE)), demand(4000, 1)
    answers = model.predict(new)
    for quantile in (0.1, 0.5, 0.9):
        assert (new["y"] <= answers[f"quantile_{quantile}"]).mean() == pytest.approx(quantile, abs=0.04)
    assert answers["prediction"].is_between(answers["quantile_0.1"], answers["quantile_0.9"]).all()


def test_a_loss_may_forgive_small_errors():
    model = fitwright.fit(demand(), "y", loss={-20: 30, -10: 0, 5: 0, 15: 10}, **LINEAR)
    new = demand(seed=1)
    errors = (model.predict(new)["prediction"] - new["y"]).to_numpy()
    expected = np.mean(3 * np.maximum(-10 - errors, 0) + np.maximum(errors - 5, 0))
    assert model.evaluate(new).score.value == pytest.approx(expected)


def test_a_row_costs_what_all_its_targets_do():
    frame = demand(200).with_columns(z=pl.col("y") ** 2)
    model = fitwright.fit(frame, ["y", "z"], under=1, over=1, **LINEAR)
    errors = model.predict(frame)[["prediction_y", "prediction_z"]].to_numpy() - frame[["y", "z"]].to_numpy()
    assert model.evaluate(frame).score.value == pytest.approx(np.abs(errors).sum(axis=1).mean())


def test_a_tuned_shift_keeps_a_positive_target_positive():
    frame = demand(300).with_columns(y=(pl.col("y") / 20 - 5).exp())
    model = fitwright.fit(frame, "y", criterion=mean_squared_log_error, **LINEAR)
    assert model.predict(frame)["prediction"].min() >= 0


def test_several_quantiles_can_be_monotone():
    model = fitwright.fit(demand(200), "y", quantile=[0.1, 0.9], monotone={"x": "down"}, learners="additive", **ONCE)
    assert not any(note.startswith("Skipped") for note in model.notes)
    assert model.predict({"x": [-2.0, 0.0, 2.0]})["quantile_0.9"].diff().max() <= 1e-6


def test_the_median_ignores_wild_values():
    wild = demand().with_columns(y=pl.col("y") + 1000 * (pl.int_range(pl.len()) % 10 == 0))
    model = fitwright.fit(wild, "y", criterion="mae", **LINEAR)
    assert model.predict({"x": 0.0})["prediction"][0] == pytest.approx(100, abs=4)


@pytest.mark.parametrize("learner", ["linear", "additive", "boosting", "network", "kernel", "forest"])
def test_heavy_rows_count_for_more(learner):
    """Two halves disagree, and nothing but the weight tells them apart."""
    frame = demand(600).with_columns(w=pl.Series([9.0, 1.0] * 300))
    frame = frame.with_columns(y=pl.when(pl.col("w") == 9).then("y").otherwise(200 - pl.col("y")))
    model = fitwright.fit(frame, "y", weight="w", learners=learner, **ONCE)
    new = demand(seed=1)
    assert model.columns == ["x"]
    assert np.polyfit(new["x"], model.predict(new)["prediction"], 1)[0] == pytest.approx(16, abs=3)


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_a_monotone_column_never_turns_back(task):
    model = fitwright.fit(mixed(task), "y", monotone={"rate": "up"}, **ONCE)
    for row in mixed(task, 5, seed=1).drop("rate").iter_rows(named=True):
        answers = model.predict([row | {"rate": rate} for rate in np.linspace(-4, 4, 60)])
        moved = answers["prediction" if task == "regression" else f"probability_{model.to_dict()['positive']}"]
        assert moved.diff().min() >= -1e-6


def test_costs_on_the_command_line(command):
    loans(300).write_csv("loans.csv")
    stated = ("--target", "y", "--cost", "bad:good=5", "--cost", "good:bad=1", "--learners", "linear")
    assert command("fit", "loans.csv", *stated, "--out", "m.fw")[0] == 0
    assert json.loads(command("evaluate", "m.fw", "loans.csv", "--json")[1])["score"]["criterion"] == "cost"
    assert command("fit", "loans.csv", "--replay", "m.fw", "--out", "again.fw")[0] == 0
    assert fitwright.predict("m.fw", "loans.csv").equals(fitwright.predict("again.fw", "loans.csv"))


@pytest.mark.parametrize(
    ("task", "options", "told"),
    [
        ("binary", {"cost": "early:late=5"}, '"early", which "y" does not have'),
        ("binary", {"cost": "late=5"}, "TRUE:PREDICTED=AMOUNT"),
        ("binary", {"cost": ["late:on time=5", "late:on time=3"]}, "contradicts"),
        ("binary", {"cost": ["late:on time=0", "on time:late=1"]}, "always answering"),
        ("binary", {"cost": "late:on time=price"}, "--cost names a column"),
        ("binary", {"cost": "late:on time=shop"}, "needs a column of numbers"),
        ("binary", {"cost": "late:on time=5", "criterion": "f1"}, "Choose one"),
        ("binary", {"under": 2, "over": 1}, "--under does not suit classes"),
        ("binary", {"criterion": "cost"}, "needs its amounts"),
        ("binary", {"criterion": "acuracy"}, "Did you mean accuracy"),
        ("binary", {"criterion": lambda truth, answers: 1.0}, "same value"),
        ("binary", {"weight": "size"}, "blank or negative"),
        ("binary", {"time": "shop"}, "needs a column of dates"),
        ("binary", {"time": "size"}, "fractions in no order"),
        ("binary", {"time": "day", "validation": "kfold"}, "learn from the future"),
        ("binary", {"time": "day", "gap": "soon"}, "such as 7d"),
        ("binary", {"time": "day", "gap": "9 years"}, "Lower --gap"),
        ("binary", {"gap": "7d"}, "Give --time"),
        ("binary", {"group": "y"}, "is the target"),
        ("binary", {"group": "plan", "folds": 5}, "as many groups"),
        ("binary", {"order": "late,early"}, '"early"'),
        ("binary", {"task": "ranking"}, "Give --query"),
        ("binary", {"monotone": {"shop": "up"}}, "needs numbers"),
        ("binary", {"monotone": {"size": "up"}, "learners": "network"}, "cannot keep to --monotone"),
        ("multiclass", {"task": "ordinal"}, "--order must place every class"),
        ("regression", {"loss": {-1: 1, 1: 2, 2: 3}}, "not convex"),
        ("regression", {"loss": {1: 1, 2: 3}}, "rise on both sides"),
        ("regression", {"under": 2}, "go together"),
        ("regression", {"under": 0, "over": 1}, "above 0"),
        ("regression", {"quantile": 90}, "between 0 and 1"),
        ("regression", {"quantile": 0.9, "under": 2, "over": 1}, "Choose one"),
        ("regression", {"criterion": "f1"}, "does not suit"),
        ("regression", {"learners": "logistic"}, "classes only"),
        ("regression", {"settings": "boosting.depht=3"}, "no boosting setting"),
    ],
)
def test_an_impossible_statement_is_refused_before_any_training(task, options, told, monkeypatch):
    monkeypatch.setattr("fitwright.search.schedule.run", lambda *_: pytest.fail("training began"))
    with pytest.raises(InputError, match=told):
        fitwright.fit(mixed(task, 100), "y", quiet=True, **options)
