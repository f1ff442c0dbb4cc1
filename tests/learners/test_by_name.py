"""The classic learners as a user reaches them: by name, with settings, under a loss or a way of validating."""

import json

import numpy as np
import polars as pl
import pytest
from plain_lessons import SIGNAL, VALUES
from sklearn.linear_model import QuantileRegressor

import fitwright
from fitwright.learners import normal_equations
from fitwright.learners.learner import discover

DATA = pl.DataFrame(VALUES, list("abcd")).with_columns(y=SIGNAL + 2 * VALUES[:, 3])
QUICK = {"seconds": 600, "threads": 1, "quiet": True}


@pytest.mark.parametrize("learner", ["least_squares", "lasso", "ridge"])
def test_under_and_over_reach_the_loss_of_quantile_regression(learner):
    def cost(answers):
        errors = np.asarray(answers) - DATA["y"].to_numpy()
        return np.maximum(errors, -4 * errors).mean()

    model = fitwright.fit(DATA, "y", learners=learner, under=4, over=1, trials=1, **QUICK)
    least = cost(QuantileRegressor(quantile=0.8, alpha=0).fit(VALUES, DATA["y"]).predict(VALUES))
    assert cost(model.predict(DATA)["prediction"]) == pytest.approx(least, rel=0.01)


def test_leaving_one_out_takes_one_fit(monkeypatch):
    fits, forms = [], normal_equations.forms
    monkeypatch.setattr(normal_equations, "forms", lambda *given: fits.append(given) or forms(*given))
    model = fitwright.fit(DATA, "y", learners="least_squares", validation="loo", trials=1, **QUICK)
    design, y = np.column_stack([VALUES, np.ones(len(VALUES))]), DATA["y"].to_numpy()
    hat = design @ np.linalg.pinv(design)
    assert len(fits) == 1
    assert model.score.value == pytest.approx(np.sqrt(np.mean(((y - hat @ y) / (1 - np.diag(hat))) ** 2)), rel=0.01)


def test_a_setting_is_fixed_listed_or_searched(command):
    DATA.write_parquet("data.parquet")

    def settings_tried(*options):
        status, out, errors = command("fit", "data.parquet", "--target", "y", "--folds", 3, "--json", *options)
        assert status == 0, errors
        return sorted(entry["name"] for entry in json.loads(out)["leaderboard"] if entry["name"][-1].isdigit())

    assert settings_tried("--learners", "knn", "--set", "knn.k=5") == ["knn 1"]
    assert settings_tried("--learners", "knn", "--set", "knn.k=3,5,9") == ["knn 1 k=3", "knn 2 k=5", "knn 3 k=9"]
    searched = settings_tried("--learners", "ridge", "--set", "ridge.alpha=2..90", "--trials", 3)
    alphas = {float(name.split("=")[1]) for name in searched}
    assert len(alphas) == 3
    assert 2 <= min(alphas) < max(alphas) <= 90


@pytest.mark.parametrize("setting", ["knn.k=9999", "lasso.alpha=-1", "elastic_net.l1_ratio=2", "svm.kernel=wave"])
def test_a_setting_that_makes_no_sense_is_refused_by_name(setting):
    with pytest.raises(fitwright.InputError, match=f"{setting.split('=')[0]} must be"):
        fitwright.fit(DATA, "y", learners=setting.split(".")[0], settings=setting, **QUICK)


def test_every_learner_is_listed(command):
    status, out, _ = command("learners", "--json")
    assert status == 0
    assert {each["name"] for each in json.loads(out)["learners"]} == discover().keys()
