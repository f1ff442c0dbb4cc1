"""What the classic learners promise beyond the contract."""

import re
from itertools import chain, repeat

import numpy as np
import pytest
from plain_lessons import NEW, learner_named, lesson_of, stages_of, target_of

from fitwright.learners.learner import Stopped
from fitwright.problem.target import Target

SIZES = {
    "knn": {"k": 40},
    "lvq": {"prototypes": 4},
    "svm": {"c": 1.0},
    "tree": {"leaves": 6},
    "bagging": {"trees": 5, "leaf_rows": 20},
    "random_forest": {"trees": 5, "leaf_rows": 20},
    "extra_trees": {"trees": 5, "leaf_rows": 20},
    "adaboost": {"trees": 2, "depth": 2},
    "lightgbm": {"trees": 8},
    "xgboost": {"trees": 8},
    "catboost": {"trees": 8},
}
every_learner = pytest.mark.parametrize("name", SIZES)


@pytest.mark.parametrize("name", [name for name in SIZES if "trees" in SIZES[name]])
def test_a_stage_of_many_trees_stops_midway(name):
    lesson, answers = lesson_of(target_of(2)), chain([False] * 4, repeat(True))
    lesson.stop.is_set = lambda: next(answers)
    with pytest.raises(Stopped):
        stages_of(name, lesson, 1, trees=2000)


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


@every_learner
def test_every_setting_refuses_nonsense_before_training(name):
    learner, shape = learner_named(name), lesson_of(target_of(2)).shape
    for setting in learner.defaults:
        for value in (-1, "many", float("nan"), None):
            with pytest.raises(ValueError, match=rf"{name}\.{setting} must be .+, not {re.escape(repr(value))}\."):
                learner.cost({**learner.defaults, setting: value}, shape)


@pytest.mark.parametrize("name", ["knn", "lvq", "svm", "ridge", "lasso"])
def test_the_scales_that_the_user_chose_are_kept_and_other_columns_are_standardised(name):
    learner, lesson = learner_named(name), lesson_of(target_of(2), NEW * np.float32([1, 10, 0.1, 300]), scaled=(1, 2))
    (step,) = learner.steps(learner.defaults, lesson.shape)
    spreads = step.fit(lesson.matrix, lesson.target, 0)[1].values.std(axis=0)
    np.testing.assert_allclose(spreads, [1, *lesson.matrix.values.std(axis=0)[1:3], 1], rtol=1e-4)
