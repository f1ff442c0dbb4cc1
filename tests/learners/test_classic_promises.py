"""What the tree, neighbour and margin learners all promise beyond the contract."""

import re

import numpy as np
import pytest
from plain_lessons import NEW, VALUES, learner_named, lesson_of, stages_of, target_of

from fitwright.problem.target import Target

SIZES = {
    "knn": {"k": 40},
    "lvq": {"prototypes": 4},
    "svm": {"c": 1.0},
    "tree": {"leaves": 6},
    "bagging": {"trees": 5, "leaf_rows": 20},
    "random_forest": {"trees": 5, "leaf_rows": 20},
    "extra_trees": {"trees": 5, "leaf_rows": 20},
    "adaboost": {"trees": 2, "depth": 1},
    "lightgbm": {"trees": 8},
    "xgboost": {"trees": 8},
    "catboost": {"trees": 8},
}
every_learner = pytest.mark.parametrize("name", SIZES)


@pytest.mark.parametrize("name", [*SIZES, "forest"])
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_heavy_rows_draw_the_answers_towards_their_own(name, classes):
    target = target_of(classes)
    is_high = target.values > (classes - 2 if classes else 0)
    means = []
    for heavy in (is_high, ~is_high):
        (stage,) = stages_of(name, lesson_of(target.reweighted(np.where(heavy, 10, 1))), 1, **SIZES.get(name, {}))
        means.append(stage.held_out[:, -1].mean())
    assert means[0] > means[1] + 0.02


@every_learner
def test_a_stated_size_gives_one_stage(name):
    assert len(stages_of(name, lesson_of(target_of(2)), 2, **SIZES[name])) == 1


@every_learner
@pytest.mark.parametrize("present", [[3], [0, 3], [0, 2, 3]])
def test_a_class_that_the_fold_lacks_is_never_the_answer(name, present):
    target = Target(np.array(present)[target_of(len(present)).values], 5)
    (stage,) = stages_of(name, lesson_of(target), **SIZES[name])
    assert stage.form.width(4) == 5
    assert np.isfinite(stage.held_out).all()
    assert set(stage.held_out.argmax(axis=1)) == set(present)


@every_learner
def test_no_held_out_rows(name):
    (stage,) = stages_of(name, lesson_of(target_of(3), valid=NEW[:0]), **SIZES[name])
    assert stage.held_out.shape == (0, 3)


@pytest.mark.parametrize("name", ["knn", "lvq", "svm", "tree", "random_forest", "adaboost"])
def test_many_classes_of_few_rows(name):
    random = np.random.default_rng(0)
    centres, labels = random.normal(size=(60, 6)), np.arange(300) % 60
    values = (centres[labels] + 0.1 * random.normal(size=(300, 6))).astype(np.float32)
    settings = {"tree": {"leaves": 80, "leaf_rows": 2}}.get(name, {})
    (stage,) = stages_of(name, lesson_of(Target(labels, 60), values, centres.astype(np.float32)), 1, **settings)
    assert np.mean(stage.held_out.argmax(axis=1) == np.arange(60)) > 0.85


@pytest.mark.parametrize("name", ["knn", "tree", "bagging", "random_forest", "extra_trees"])
def test_several_targets_at_once(name):
    *_, stage = stages_of(name, lesson_of(Target(VALUES[:, :2].astype(float))), 4)
    assert np.square(stage.held_out - NEW[:, :2]).mean(axis=0).max() < 0.6


@every_learner
def test_every_setting_refuses_nonsense_before_training(name):
    learner, shape = learner_named(name), lesson_of(target_of(2)).shape
    for setting in learner.defaults:
        for value in (-1, "many", float("nan"), None):
            with pytest.raises(ValueError, match=rf"{name}\.{setting} must be .+, not {re.escape(repr(value))}\."):
                learner.cost({**learner.defaults, setting: value}, shape)
