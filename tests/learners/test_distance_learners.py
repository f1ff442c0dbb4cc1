"""Nearest neighbours and support vector machines against scikit-learn's, and vector quantisation."""

from dataclasses import fields, replace

import numpy as np
import pytest
from plain_lessons import NEW, VALUES, WEIGHTS, lesson_of, stages_of, target_of
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC, SVR

from fitwright.learners.svm import LOGIT
from fitwright.problem.target import Target, probabilities


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("weighting", ["uniform", "distance"])
def test_neighbours_match_scikit_learn(classes, weighting):
    target, rows = target_of(classes), np.concatenate([NEW, VALUES[-20:]])
    lesson = lesson_of(target, valid=rows)
    stages = stages_of("knn", lesson, 2, weighting=weighting) + stages_of("knn", lesson, k=5, weighting=weighting)
    for k, stage in zip((3, 6, 5), stages, strict=True):
        theirs = KNeighborsRegressor(k, weights=weighting, algorithm="kd_tree").fit(VALUES, target.columns())
        np.testing.assert_allclose(stage.held_out, theirs.predict(rows), atol=1e-5)
        np.testing.assert_array_equal(stage.form.apply(rows), stage.held_out)


def test_more_neighbours_than_rows_give_the_weighted_mean():
    target = target_of(0, weights=WEIGHTS * (np.arange(300) % 7 > 0))
    (stage,) = stages_of("knn", lesson_of(target), k=1000, weighting="uniform")
    np.testing.assert_allclose(stage.held_out, np.average(target.values, weights=target.weights), atol=1e-5)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("classes", [0, 2, 4])
def test_supports_match_scikit_learn(kernel, classes):
    target = target_of(classes, weights=WEIGHTS)
    (stage,) = stages_of("svm", lesson_of(target), kernel=kernel, c=0.5, gamma=0.2, degree=2)
    options = {"kernel": kernel, "C": 0.5, "gamma": 0.2, "degree": 2, "coef0": 1}
    if not classes:
        expected = SVR(**options).fit(VALUES, target.values, WEIGHTS).predict(NEW)
        np.testing.assert_allclose(stage.held_out[:, 0], expected, atol=0.01)
        return
    theirs = SVC(**options, decision_function_shape="ovo").fit(VALUES, target.values, WEIGHTS)
    expected = theirs.decision_function(NEW).reshape(len(NEW), -1) * (-1 if classes > 2 else 1)
    np.testing.assert_allclose(stage.form.decisions(NEW) / LOGIT, expected, atol=0.01)
    answers = probabilities(stage.held_out).argmax(axis=1)
    assert np.mean(answers == theirs.predict(NEW)) > 0.95


def test_pairwise_logits_that_agree_give_their_probabilities():
    (stage,) = stages_of("svm", lesson_of(target_of(4)), c=1)
    logits, form = np.array([0.5, -1, 2, 0]), stage.form
    agreeing = replace(form, coefficients=0 * form.coefficients, biases=logits[form.sides] @ [1, -1])
    np.testing.assert_allclose(np.exp(agreeing.apply(NEW[:1])), probabilities(logits[None]), rtol=1e-5)


@pytest.mark.filterwarnings("error")
def test_a_machine_that_cannot_converge_ends_quietly():
    (stage,) = stages_of("svm", lesson_of(target_of(2), 1000 * VALUES), kernel="linear", c=1e4)
    assert np.isfinite(stage.held_out).all()


@pytest.mark.parametrize("classes", [0, 2, 60])
def test_no_prototype_is_a_row(classes):
    target = target_of(classes).take(np.arange(300) // 3)
    values = VALUES[np.arange(300) // 3]
    for stage in stages_of("lvq", lesson_of(target, values), rate=1):
        assert np.linalg.norm(stage.form.points[:, None] - values, axis=2).min() > 1e-3


def test_lvq_has_the_stated_prototypes_and_gains_by_moving_them():
    target = target_of(3)
    still, moved = (stages_of("lvq", lesson_of(target, valid=VALUES), prototypes=3, passes=each)[0] for each in (0, 20))
    assert np.bincount(moved.form.first_outputs).tolist() == [3, 3, 3]
    right = [np.mean(stage.held_out.argmax(axis=1) == target.values) for stage in (still, moved)]
    assert right[1] > right[0] + 0.01


def test_lvq_learns_classes_whose_rows_are_all_alike():
    values, labels = np.eye(4, dtype=np.float32)[np.arange(60) % 3], np.arange(60) % 3
    (stage,) = stages_of("lvq", lesson_of(Target(labels, 3), values, values), 1)
    np.testing.assert_array_equal(stage.held_out.argmax(axis=1), labels)


@pytest.mark.parametrize(("name", "settings"), [("knn", {}), ("svm", {}), ("svm", {"kernel": "poly"})])
def test_a_row_alone_is_answered_as_in_a_batch_and_damaged_arrays_are_refused(name, settings):
    (stage,) = stages_of(name, lesson_of(target_of(4)), 1, **settings)
    form = stage.form
    np.testing.assert_array_equal(np.concatenate([form.apply(row[None]) for row in NEW]), stage.held_out)
    assert form.width(4) == 4
    damage = [{"outputs": 2}, {"outputs": 1}]
    damage += [{"count": 0}, {"count": 301}, {"power": -1.0}] if name == "knn" else [{"degree": -1}, {"degree": 99}]
    for field in fields(form):
        array = getattr(form, field.name)
        if isinstance(array, np.ndarray):
            damage += [{field.name: wrong} for wrong in (array[:-1], array[None], array.astype(np.float16))]
            if array.dtype.kind == "i":
                damage += [{field.name: array + 1000}, {field.name: array - 1000}]
    for change in damage:
        with pytest.raises(ValueError, match="do not fit"):
            replace(form, **change).width(4)
    with pytest.raises(ValueError, match="do not fit"):
        form.width(5)
