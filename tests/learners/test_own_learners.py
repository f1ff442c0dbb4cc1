"""A learner from outside the package, as an object or through an entry point."""

import importlib
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from plain_lessons import GAPPY, SIGNAL
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import HuberRegressor
from tables import mixed

import fitwright
from fitwright.plugins import Basis, Learner, Linear, Skill, Span, Stage, linear_form, trees_form

QUICK = {"trials": 1, "folds": 3, "seconds": 600, "quiet": True}
DATA = mixed("regression", 200)
PACKAGE = """
from dataclasses import dataclass
from typing import ClassVar
import numpy as np
from fitwright.plugins import Basis, Learner, Skill, Stage

@dataclass(frozen=True)
class Slope:
    name: ClassVar[str] = "shop_slope"
    slope: np.ndarray
    def apply(self, values): return values[:, :1] * self.slope
    def width(self, inputs): return 1
    def nanoseconds(self): return 1.0

def fit(lesson, settings):
    form = Slope(np.float32([np.mean(lesson.matrix.values[:, 0] * lesson.target.values)]))
    yield Stage(form, form.apply(lesson.valid))

LEARNER = Learner("any", "a line through the first column", fit, lambda *_: (Basis(),), skills=Skill.NUMBERS)
"""


def fit_huber(lesson, settings):
    fitted = HuberRegressor(epsilon=settings["epsilon"]).fit(lesson.matrix.values, lesson.target.values)
    form = linear_form(fitted.coef_, fitted.intercept_)
    yield Stage(form, form.apply(lesson.valid))


HUBER = Learner(
    "huber",
    "a robust line",
    fit_huber,
    lambda settings, shape: (Basis(),),
    defaults={"epsilon": 1.35},
    space={"epsilon": Span(1.1, 3.0)},
    skills=Skill.NUMBERS,
)


def members(model):
    return {member["learner"] for member in model.to_dict()["members"]}


def test_a_saved_model_needs_none_of_the_learners_code(tmp_path):
    model = fitwright.fit(DATA, "y", learners=[HUBER], out=tmp_path / "m.fw", **QUICK)
    assert members(model) == {"huber"}
    DATA.write_parquet(tmp_path / "new.parquet")
    command = [sys.executable, "-m", "fitwright", "predict", "m.fw", "new.parquet", "--out", "answers.parquet"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert pl.read_parquet(tmp_path / "answers.parquet").equals(model.predict(DATA))

    with pytest.raises(fitwright.InputError, match='no learner "huber"'):
        fitwright.fit(DATA, replay=tmp_path / "m.fw", quiet=True)
    again = fitwright.fit(DATA, replay=tmp_path / "m.fw", learners=[HUBER], quiet=True)
    assert again.predict(DATA).equals(model.predict(DATA))


def test_its_settings_are_swept_and_it_learns_several_targets():
    data, options = DATA.with_columns(z=pl.col("y").sin() + pl.col("rate")), QUICK | {"trials": 2}
    model = fitwright.fit(data, ["y", "z"], learners=[HUBER], settings={"huber.epsilon": [1.2, 2]}, **options)
    assert {"huber 1 epsilon=1.2", "huber 2 epsilon=2"} <= {entry.name for entry in model.leaderboard}
    assert members(model) == {"huber"}


@pytest.mark.parametrize(
    ("stage", "told"),
    [
        (lambda form, answers: (form, answers), "must yield Stage"),
        (lambda form, answers: Stage(HuberRegressor(), answers), "HuberRegressor is not a form"),
        (lambda form, answers: Stage(Linear(form.weights.astype(float), form.bias), answers), "not float32"),
        (lambda form, answers: Stage(linear_form([form.weights[:, 0]] * 2, 0), answers), "gives 2 answers a row"),
        (lambda form, answers: Stage(form, answers[:, 0]), "held-out answers are shaped"),
        (lambda form, answers: {}["oops"], "oops"),
    ],
)
def test_a_mistake_in_it_is_told_and_spoils_no_model(stage, told, tmp_path):
    def fit(lesson, settings):
        form = linear_form(np.ones(len(lesson.matrix.levels)), 0)
        yield stage(form, form.apply(lesson.valid))

    model = fitwright.fit(DATA, "y", learners=[replace(HUBER, fit=fit)], out=tmp_path / "m.fw", **QUICK)
    assert any(note.startswith("Skipped huber") and told in note for note in model.notes)
    assert members(fitwright.load(tmp_path / "m.fw")) == {"linear"}


def test_a_built_in_name_is_refused():
    with pytest.raises(fitwright.InputError, match="taken by a built-in"):
        fitwright.fit(DATA, "y", learners=[replace(HUBER, name="ridge")], **QUICK)


def test_a_forest_of_scikit_learn_becomes_a_form():
    forest = RandomForestRegressor(5, random_state=0).fit(GAPPY, SIGNAL)
    np.testing.assert_allclose(trees_form(*forest.estimators_).apply(GAPPY)[:, 0], forest.predict(GAPPY), atol=1e-5)


def test_a_package_offers_a_learner_and_a_form_through_entry_points(command, monkeypatch, tmp_path):
    listing = tmp_path / "site" / "shop-1.0.dist-info" / "entry_points.txt"
    listing.parent.mkdir(parents=True)
    (listing.parent / "METADATA").write_text("Metadata-Version: 2.1\nName: shop\nVersion: 1.0\n")
    listing.write_text("[fitwright.learners]\nslope = shop:LEARNER\n[fitwright.forms]\nshop_slope = shop:Slope\n")
    (tmp_path / "site" / "shop.py").write_text(PACKAGE)
    monkeypatch.syspath_prepend(tmp_path / "site")
    importlib.invalidate_caches()

    assert "A line through the first column." in command("learners")[1]
    model = fitwright.fit(DATA, "y", learners="slope", out="m.fw", **QUICK)
    assert members(model) == {"slope"}
    assert fitwright.load("m.fw").predict(DATA).equals(model.predict(DATA))

    listing.write_text("[fitwright.learners]\nslope = shop:ABSENT\n")
    with pytest.raises(fitwright.InputError, match="install the package that offers it"):
        fitwright.load("m.fw")
    with pytest.raises(fitwright.InputError, match="slope could not be loaded from shop:ABSENT"):
        fitwright.fit(DATA, "y", learners="slope", **QUICK)
