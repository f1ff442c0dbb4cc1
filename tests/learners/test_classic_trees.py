"""One tree, the averages of trees and AdaBoost, against scikit-learn's."""

from dataclasses import replace

import numpy as np
import pytest
from plain_lessons import GAPPY, NEW, VALUES, WEIGHTS, hard_rows, lesson_of, stages_of, target_of
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fitwright.learners import tree_averages
from fitwright.learners.sklearn_trees import Grower, as_form, leaf_numbers
from fitwright.model.forms.trees import Trees

AVERAGES = ["bagging", "random_forest", "extra_trees"]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_each_stage_of_a_tree_is_the_library_tree_of_that_size(classes):
    target = target_of(classes, weights=WEIGHTS)
    stages = stages_of("tree", lesson_of(target, GAPPY), 5, leaf_rows=10)
    assert [len(stage.form.leaves) for stage in stages] == [2, 3, 4, 6, 8]
    for stage in stages:
        kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
        theirs = kind(max_leaf_nodes=len(stage.form.leaves), min_samples_leaf=10, random_state=0)
        theirs.fit(GAPPY, target.values, WEIGHTS)
        rows = hard_rows(stage.form)
        expected = theirs.predict_proba(rows)[:, -target.outputs :] if classes else theirs.predict(rows)[:, None]
        assert len(stage.form.roots) == 1
        np.testing.assert_allclose(stage.form.apply(rows), expected, atol=1e-5)


@pytest.mark.parametrize(("settings", "leaves"), [({"leaves": 1}, 1), ({"leaves": 7}, 7), ({"depth": 2}, 4)])
def test_a_tree_has_the_stated_size(settings, leaves):
    (stage,) = stages_of("tree", lesson_of(target_of(0)), **settings)
    assert len(stage.form.leaves) == leaves


@pytest.mark.parametrize("name", [*AVERAGES, "adaboost"])
def test_an_ensemble_has_the_stated_size(name):
    (stage,) = stages_of(name, lesson_of(target_of(2)), trees=11, depth=1)
    assert (len(stage.form.roots), len(stage.form.leaves)) == (11, 22)


@pytest.mark.parametrize("name", [*AVERAGES, "adaboost", "tree"])
def test_no_leaf_is_a_single_row(name):
    *_, stage = stages_of(name, lesson_of(target_of(0)), 20 if name == "tree" else 1)
    first = replace(stage.form, roots=stage.form.roots[:1], first_outputs=stage.form.first_outputs[:1])
    assert np.bincount(leaf_numbers(first, VALUES)).min() >= 2


def test_a_forest_too_large_to_hold_is_refused():
    with pytest.raises(ValueError, match="Ask for fewer"):
        stages_of("bagging", lesson_of(target_of(0), rows=10**6), trees=5000, leaf_rows=1)


def test_leaves_vote_as_the_library_predicts():
    target, random = target_of(7), np.random.default_rng(0)
    theirs = DecisionTreeClassifier(max_depth=4, random_state=0).fit(GAPPY, target.values, WEIGHTS)
    form = Grower(GAPPY, target).votes(as_form(theirs.tree_), WEIGHTS, random)
    rows = hard_rows(form)
    np.testing.assert_array_equal(Trees.joined([form, form], 0.5).apply(rows), np.eye(7)[theirs.predict(rows)])
    assert form.width(4) == 7
    for wrong in (form.leaf_outputs + 7, form.leaf_outputs - 7, form.leaf_outputs[1:], form.leaf_outputs * 1.0):
        with pytest.raises(ValueError, match="do not fit"):
            replace(form, leaf_outputs=wrong).width(4)
    with pytest.raises(ValueError, match="do not fit"):
        replace(form, first_outputs=form.first_outputs + 6).width(4)


def test_a_forest_votes_where_shares_would_be_too_large(monkeypatch):
    monkeypatch.setattr(tree_averages, "MOST_CELLS", 40_000)
    (stage,) = stages_of("random_forest", lesson_of(target_of(20)), 1)
    assert stage.form.leaves.shape[1] == 1
    np.testing.assert_allclose(stage.held_out.sum(axis=1), 1, rtol=1e-6)


@pytest.mark.parametrize("classes", [2, 4])
def test_adaboost_gives_the_library_votes(classes):
    target = target_of(classes, weights=WEIGHTS)
    (stage,) = stages_of("adaboost", lesson_of(target), trees=12, depth=2, leaf_rows=20, rate=0.7, column_share=1)
    weak = DecisionTreeClassifier(max_depth=2, min_samples_leaf=20)
    theirs = AdaBoostClassifier(weak, n_estimators=12, learning_rate=0.7, random_state=0)
    votes = theirs.fit(VALUES, target.values, WEIGHTS).decision_function(NEW).reshape(len(NEW), -1)
    ours = stage.held_out - (stage.held_out.mean(axis=1, keepdims=True) if classes > 2 else 0)
    np.testing.assert_allclose(ours / ours.std(), votes / votes.std(), atol=1e-4)


def test_adaboost_is_as_good_with_numbers_as_the_library():
    target, truth = target_of(0), (NEW[:, 0] * NEW[:, 1] + NEW[:, 2]) / 1.5
    (stage,) = stages_of("adaboost", lesson_of(target), trees=30, depth=5, leaf_rows=1, rate=1, column_share=1)
    theirs = AdaBoostRegressor(DecisionTreeRegressor(max_depth=5), n_estimators=30, random_state=0)
    errors = theirs.fit(VALUES, target.values).predict(NEW) - truth
    assert np.square(stage.held_out[:, 0] - truth).mean() < 1.1 * np.square(errors).mean()
