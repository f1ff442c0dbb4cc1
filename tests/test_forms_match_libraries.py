"""Each form gives what the library that fitted it gives, or what an independent solver does."""

from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import ExtraTreeRegressor

from fitwright.features.positions import Positions
from fitwright.features.step import Matrix
from fitwright.learners import kernel, network, network_training
from fitwright.learners.kernel_centres import centres_of
from fitwright.learners.learner import Lesson, Shape
from fitwright.learners.lightgbm_library import Binned, Booster
from fitwright.learners.ridge_path import ridge_path
from fitwright.learners.sklearn_trees import as_form
from fitwright.model.forms.trees import Trees
from fitwright.problem.target import Target

random = np.random.default_rng(0)
VALUES = random.normal(size=(600, 4)).astype(np.float32)
SIGNAL = VALUES[:, 0] * VALUES[:, 1] + VALUES[:, 2] + random.normal(size=600)
GAPPY = np.where((random.random(VALUES.shape) < 0.2) & [True, True, False, False], np.nan, VALUES)


def target_of(classes):
    return Target(np.digitize(SIGNAL, np.linspace(-1, 1, classes - 1)), classes) if classes else Target(SIGNAL)


def on_thresholds(form):
    """Rows with a value on each threshold, and one step to either side."""
    rows = GAPPY[np.arange(len(form.features)) % len(GAPPY)]
    for direction in (None, -np.inf, np.inf):
        cells = form.thresholds if direction is None else np.nextafter(form.thresholds, np.float32(direction))
        rows[np.arange(len(rows)), form.features // 2] = np.clip(cells, -1e15, 1e15)
        yield rows.copy()


@pytest.mark.parametrize(("classes", "objective"), [(0, "regression"), (2, "binary"), (3, "multiclass")])
def test_trees_match_lightgbm(classes, objective):
    target = target_of(classes)
    binned = Binned(GAPPY, target.values, 255)
    booster = Booster(binned, target.outputs, {"objective": objective, "num_class": target.outputs, "num_leaves": 9})
    parts = []
    for first in (0, 10):
        for _ in range(10):
            booster.add_round()
        parts.append(booster.trees(first, 1))
    form, theirs = Trees.joined(parts), lightgbm.Booster(model_str=booster.description(0, 1).decode())
    for rows in (GAPPY, *on_thresholds(form)):
        np.testing.assert_allclose(
            form.apply(rows), theirs.predict(rows, raw_score=True).reshape(len(rows), -1), atol=1e-5
        )

    unseen_gap, median = GAPPY.copy(), GAPPY.copy()
    unseen_gap[:, 2], median[:, 2] = np.nan, binned.medians[2]
    np.testing.assert_array_equal(form.apply(unseen_gap), form.apply(median))


@pytest.mark.parametrize("classes", [0, 3])
def test_trees_match_scikit_learn(classes):
    tree = ExtraTreeRegressor(min_samples_leaf=3, random_state=0).fit(GAPPY, target_of(classes).columns())
    form = as_form(tree.tree_)
    for rows in (GAPPY, np.full((1, 4), np.nan, np.float32), *on_thresholds(form)):
        np.testing.assert_allclose(form.apply(rows), tree.predict(rows).reshape(len(rows), -1), atol=1e-5)


def lesson_of(matrix, target, steps=()):
    return Lesson(matrix, steps, target, matrix.values, Shape(len(target), 4, target.outputs, 5.0), 0)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_ridge_path_matches_scikit_learn(classes):
    target = target_of(classes)
    *_, stage = ridge_path(lesson_of(Matrix(VALUES, (0,) * 4), target), [300.0, 30.0])
    if classes:
        penalty = 30 * float(target.columns().var(axis=0).mean())
        theirs = LogisticRegression(alpha=penalty, tol=1e-8).fit(VALUES, target.values).predict_proba(VALUES)
        theirs = theirs[:, -target.outputs :]
    else:
        theirs = Ridge(30).fit(VALUES, target.values).predict(VALUES)[:, None]
    np.testing.assert_allclose(target.expected(stage.held_out), theirs, atol=0.01)


def test_kernel_on_rows_matches_scikit_learn():
    points, answers = VALUES[:200], SIGNAL[:200, None].astype(np.float32)
    region = kernel.fit_region(points, answers, None, points, 2.0, [0.1])
    exact = np.exp(-region.sharpness * np.linalg.norm(VALUES[:, None] - points, axis=2))
    theirs = KernelRidge(alpha=0.1, kernel="precomputed").fit(exact[:200], answers - answers.mean()).predict(exact)
    np.testing.assert_allclose(
        kernel.similarities(VALUES, points, region.sharpness) @ region.weights, theirs, atol=0.03
    )


def test_centres_are_means_of_several_different_rows():
    centres = centres_of(np.repeat(VALUES[:90], 3, axis=0))
    assert len(centres) == 30
    assert np.linalg.norm(centres[:, None] - VALUES, axis=2).min() > 1e-3
    np.testing.assert_allclose(centres.mean(axis=0), VALUES[:90].mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_network_slopes_match_finite_differences(classes):
    values = np.column_stack([GAPPY[:32, :3], np.arange(32) % 5]).astype(np.float32)
    target, settings = target_of(classes).take(slice(32)).reweighted(1 + np.arange(32) % 3), network.LEARNER.defaults
    knots, matrix = Positions(4).fit(Matrix(values, (0, 0, 0, 5)), target, 0)
    lesson, random = lesson_of(matrix, target, (knots,)), np.random.default_rng(0)
    layout = network.lay_out(lesson, settings, random)
    state = network.starting_state(layout, lesson, settings, random)
    state[network_training.VALUE] += 0.1 * random.standard_normal(state.shape[1], np.float32)
    start, answers = state[network_training.VALUE].copy(), np.column_stack([target.values, target.weights])
    keep_all, kind = np.ones(10_000, np.float32), network_training.Loss.of(target)
    network_training.train(
        layout, state, matrix.values[None], np.float32([answers]), kind, keep_all, np.zeros(1, int), np.zeros(1), 4.0, 0
    )

    def loss(parameters):
        return target.losses(network.as_form(layout, parameters).apply(matrix.values).astype(float)).mean()

    for index in [*range(4), *random.integers(4, 4 + len(layout.fixed), 30), *random.integers(len(start), size=30)]:
        nudge = np.float32(0.01) * (np.arange(len(start)) == index)
        slope = (loss(start + nudge) - loss(start - nudge)) / 0.02
        assert state[network_training.SLOPE, index] == pytest.approx(slope, abs=3e-4, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_sweeping_a_batch_of_trees_equals_walking_each_row(seed):
    random, parts = np.random.default_rng(seed), [Trees.constant(np.array([0.5, -1, 2]), 1)]
    for splits in random.integers(1, 40, 30):
        children = np.full((2 * splits + 1, 2), -1)
        for made in range(1, 2 * splits, 2):
            children[random.choice(np.flatnonzero(children[:made, 0] < 0))] = made, made + 1
        cuts, leaves = random.integers(-2, 3, len(children)).astype(np.float32), random.normal(size=(len(children), 1))
        tree = Trees.of_nodes(children, random.integers(8, size=len(children)), cuts, leaves)
        parts.append(replace(tree, outputs=3, first_outputs=random.integers(3, size=1, dtype=np.int32)))
    trees = Trees.joined(random.permutation(parts[:5]).tolist() + parts[5:])
    rows = random.choice([-2, -1, 0, 0.5, 1, 3, np.nan], (300, 4)).astype(np.float32)
    assert trees.width(4) == 3
    assert trees._stops is not None
    assert (trees.apply(rows) == np.concatenate([trees.apply(row[None]) for row in rows])).all()
