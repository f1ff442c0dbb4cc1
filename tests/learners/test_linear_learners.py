"""The classic linear learners give what scikit-learn, or brute force, gives."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from plain_lessons import lesson_of, stages_of
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import PolynomialFeatures

from fitwright.features.basis import Basis
from fitwright.features.products import Monomials, Products
from fitwright.features.step import Matrix
from fitwright.learners.learner import Shape, Skill, discover
from fitwright.learners.linear_program import solve
from fitwright.learners.polynomial_lasso import STEADYING
from fitwright.problem.kinks import Kinks
from fitwright.problem.target import Target, probabilities

NAMES = ["least_squares", "polynomial", "ridge", "lasso", "lars_lasso", "elastic_net", "logistic", "naive_bayes", "lda"]
NAMES += ["polynomial_lasso"]
ROWS = 200
random = np.random.default_rng(0)
VALUES = (random.normal(size=(ROWS, 6)) @ (np.eye(6) + 0.3 * random.normal(size=(6, 6)))).astype(np.float32)
SIGNAL = VALUES[:, 0] - 0.5 * VALUES[:, 1] + 0.3 * VALUES[:, 2] * VALUES[:, 0] + 0.6 * random.normal(size=ROWS)
WEIGHTS = random.uniform(0.1, 3, ROWS).astype(np.float32)
WIDE = np.column_stack([VALUES[:30], random.normal(size=(30, 70))]).astype(np.float32)
BAND = Kinks((-1.0,), (-0.3, 0.0, 0.5), (0.7, 0.5, 2.0))


def target_of(classes=0, **extras):
    return Target(np.digitize(SIGNAL, np.linspace(-0.7, 0.7, classes - 1)) if classes else SIGNAL, classes, **extras)


def stages(name, values, target, levels=None, valid=None, leaves_one_out=False, **settings):
    """Without the learner's steps, so that a library can be given the very same columns."""
    lesson = lesson_of(target, values, values if valid is None else valid, seconds=60.0)
    matrix = Matrix(values, levels or lesson.matrix.levels)
    return stages_of(name, replace(lesson, matrix=matrix, leaves_one_out=leaves_one_out), **settings)


@pytest.mark.parametrize("values", [VALUES, WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize(
    ("name", "settings", "theirs"),
    [
        ("least_squares", {}, linear_model.LinearRegression()),
        ("ridge", {"alpha": 20.0}, linear_model.Ridge(20)),
        ("lasso", {"alpha": 0.08}, linear_model.Lasso(0.08, tol=1e-9)),
        ("lars_lasso", {"alpha": 0.08}, linear_model.Lasso(0.08, tol=1e-9)),
        ("elastic_net", {"alpha": 0.2, "l1_ratio": 0.3}, linear_model.ElasticNet(0.2, l1_ratio=0.3, tol=1e-9)),
    ],
)
def test_weighted_regression_matches_scikit_learn(name, settings, theirs, values):
    target = target_of(weights=WEIGHTS).take(slice(len(values)))
    (stage,) = stages(name, values, target, **settings)
    theirs.fit(values.astype(float), target.values, sample_weight=target.weights.astype(float))
    np.testing.assert_allclose(stage.form.weights[:, 0], theirs.coef_, atol=3e-4)
    np.testing.assert_array_equal(stage.form.weights[:, 0] == 0, theirs.coef_ == 0)
    np.testing.assert_allclose(stage.held_out[:, 0], theirs.predict(values), atol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0.0, 0.5, 1.0])
def test_logistic_matches_scikit_learn(classes, l1_ratio):
    target = target_of(classes, weights=WEIGHTS)
    (stage,) = stages("logistic", VALUES, target, c=0.1, l1_ratio=l1_ratio)
    theirs = linear_model.LogisticRegression(alpha=10, l1_ratio=l1_ratio, solver="saga", tol=1e-7, max_iter=3000)
    theirs.set_params(random_state=0).fit(VALUES.astype(float), target.values, sample_weight=WEIGHTS)
    np.testing.assert_allclose(probabilities(stage.held_out), theirs.predict_proba(VALUES), atol=1e-3)


def test_the_two_lassos_agree_on_columns_that_repeat_each_other():
    codes = np.column_stack([np.arange(ROWS) % 4, np.arange(ROWS) % 4, np.arange(ROWS) % 3])
    raw = Matrix(np.column_stack([VALUES, VALUES[:, 0], codes]).astype(np.float32), (0,) * 7 + (4, 4, 3))
    target = Target(SIGNAL + codes[:, 0])
    values = Basis().fit(raw, target, 0)[1].values
    for alpha in (0.1, 0.01, 0.001):
        (first,), (second,) = (stages(name, values, target, alpha=alpha) for name in ("lasso", "lars_lasso"))
        np.testing.assert_allclose(first.held_out, second.held_out, atol=2e-3)


@pytest.mark.parametrize("name", ["lasso", "lars_lasso"])
def test_each_stage_of_a_sparse_path_has_new_terms_even_beside_a_dominant_column(name):
    values = VALUES / VALUES.std(axis=0)
    path = stages(name, values, Target((100 * values[:, 0] + values[:, 3] + 0.1 * SIGNAL) / 100))
    kept = [tuple(np.flatnonzero(stage.form.weights)) for stage in path]
    assert kept[0] == (0,)
    assert 3 in kept[1]


def test_products_match_scikit_learn():
    _, ours = Products(3).fit(Matrix(VALUES, (0,) * 6), target_of(), 0)
    np.testing.assert_allclose(ours.values, PolynomialFeatures(3, include_bias=False).fit_transform(VALUES), rtol=1e-5)


def test_products_leave_out_what_levels_already_say():
    levels = np.eye(3)[np.arange(ROWS) % 3]
    values = np.column_stack([levels, np.arange(ROWS) % 2]).astype(np.float32) - 0.3
    fitted, _ = Products().fit(Matrix(values, (0,) * 4), target_of(), 0)
    assert fitted.factors.tolist() == [[0, 3], [1, 3], [2, 3]]


def test_too_many_products_keep_the_telling_columns():
    values = np.random.default_rng(1).normal(size=(1000, 60)).astype(np.float32)
    fitted, _ = Products(most=12).fit(Matrix(values, (0,) * 60), Target(values[:, 41].astype(float) ** 2), 0)
    assert len(fitted.factors) <= 12
    assert [41, 41] in fitted.factors.tolist()


@pytest.mark.parametrize("values", [VALUES[:30], WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize(
    ("name", "settings"), [("least_squares", {}), ("ridge", {"alpha": 3.0}), ("polynomial", {"alpha": 1e-3})]
)
def test_leaving_one_out_equals_fitting_without_each_row(name, settings, values):
    assert Skill.LEAVE_ONE_OUT in discover()[name].skills
    # The last column is a level that one row has to itself, and one row has no weight.
    values = np.column_stack([values, np.arange(30) == 7]).astype(np.float32)
    target = target_of(weights=WEIGHTS * (np.arange(ROWS) != 3)).take(slice(30))
    (stage,) = stages(name, values, target, leaves_one_out=True, **settings)
    for row in range(30):
        others = np.arange(30) != row
        (without,) = stages(name, values[others], target.take(others), valid=values[[row]], **settings)
        assert stage.held_out[row] == pytest.approx(without.held_out[0], abs=2e-3)


@pytest.mark.parametrize("l1", [0.0, 0.05])
def test_linear_program_matches_quantile_regression(l1):
    form = solve(VALUES, target_of(weights=WEIGHTS, kinks=Kinks.pinball(0.8)), l1)
    theirs = linear_model.QuantileRegressor(quantile=0.8, alpha=l1).fit(VALUES.astype(float), SIGNAL, WEIGHTS)
    np.testing.assert_allclose(form.weights[:, 0], theirs.coef_, atol=1e-5)
    assert form.bias[0] == pytest.approx(theirs.intercept_, abs=1e-5)
    assert np.count_nonzero(form.weights) == np.count_nonzero(np.abs(theirs.coef_) > 1e-9)


@pytest.mark.parametrize("signs", [(0, 0), (1, 1), (-1, -1)])
def test_linear_program_finds_the_best_corner_for_several_knots(signs):
    values, target, l1 = VALUES[:9, :2], target_of(weights=WEIGHTS, kinks=BAND).take(slice(9)), 0.02
    design = np.column_stack([values, np.ones(9)])

    def objective(point):
        return target.losses((design @ point)[:, None]).sum() / target.weights.sum() + l1 * np.abs(point[:2]).sum()

    # The optimum lies where three planes meet, each of which puts a row on a knot or a coefficient at 0.
    planes = [[*row, value + knot] for row, value in zip(design, target.values, strict=True) for knot in BAND.knots]
    systems = np.array(list(itertools.combinations([*planes, *np.eye(2, 4)], 3)))
    systems = systems[np.abs(np.linalg.det(systems[:, :, :3])) > 1e-9]
    corners = np.linalg.solve(systems[:, :, :3], systems[:, :, 3:])[:, :, 0]
    best = min(objective(corner) for corner in corners if (corner[:2] * signs > -1e-9).all())

    form = solve(values, target, l1, np.array(signs))
    assert (form.weights[:, 0] * signs >= 0).all()
    assert objective(np.append(form.weights, form.bias)) == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize("name", NAMES[:6])
def test_a_barely_penalised_model_reaches_the_least_piecewise_linear_loss(name):
    target = target_of(weights=WEIGHTS, kinks=BAND)
    least = target.losses(solve(VALUES, target, 0).apply(VALUES)).mean()
    reached = target.losses(stages(name, VALUES, target)[-1].held_out).mean()
    assert reached == pytest.approx(least, rel=2e-3 if name in ("ridge", "elastic_net") else 2e-4)


def test_rows_too_many_for_a_linear_program_are_all_learned_from():
    target = target_of(kinks=Kinks.pinball(0.8))
    least = target.losses(solve(VALUES, target, 0).apply(VALUES)).mean()
    (stage,) = stages_of("least_squares", lesson_of(target, VALUES, VALUES, seconds=1e-6))
    assert least < target.losses(stage.held_out).mean() < 1.002 * least


@pytest.mark.parametrize("classes", [0, 2])
def test_the_terms_that_a_lasso_picks_are_fitted_afresh(classes):
    target = target_of(classes)
    (picked,), (relaxed,) = (stages(name, VALUES, target, alpha=0.1) for name in ("lasso", "polynomial_lasso"))
    kept = picked.form.weights[:, 0] != 0
    assert 0 < kept.sum() < len(kept)
    theirs = linear_model.LogisticRegression(alpha=STEADYING) if classes else linear_model.LinearRegression()
    expected = np.zeros(len(kept))
    expected[kept] = theirs.fit(VALUES[:, kept].astype(float), target.values).coef_.ravel()
    np.testing.assert_allclose(relaxed.form.weights[:, 0], expected, atol=3e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_lda_matches_scikit_learn(classes):
    target = target_of(classes)
    (stage,) = stages("lda", VALUES, target, shrinkage=1e-8)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(VALUES.astype(float), target.values)
    # That solver divides the scatter by the rows, and not by the degrees of freedom.
    priors = np.log(theirs.priors_) if classes > 2 else np.diff(np.log(theirs.priors_))
    scores = (theirs.decision_function(VALUES).reshape(ROWS, -1) - priors) * (ROWS - classes) / ROWS + priors
    np.testing.assert_allclose(probabilities(stage.held_out), probabilities(scores), atol=1e-4)


def test_lda_on_a_wide_table_inverts_the_shrunk_covariance():
    target = target_of(2).take(slice(30))
    (stage,) = stages("lda", WIDE, target, shrinkage=0.3)
    means = np.array([WIDE[target.values == label].mean(axis=0) for label in (0, 1)], float)
    within = np.cov((WIDE - means[target.values]).T, ddof=2)
    slopes = np.linalg.solve(0.7 * within + 0.3 * np.diag(np.diag(within)), means[1] - means[0])
    np.testing.assert_allclose(stage.form.weights[:, 0], slopes, atol=1e-4)


def test_classic_learners_join_a_search_unasked_only_where_they_are_strong():
    def joining(rows, columns, classes):
        return [name for name in NAMES if discover()[name].is_automatic(Shape(rows, columns, 1, 5.0, classes))]

    assert joining(1000, 64, 30) == ["lda"]
    assert joining(60, 2000, 2) == ["lasso", "lda"]
    assert joining(1000, 64, 29) == []


@pytest.mark.parametrize("classes", [2, 3])
def test_naive_bayes_matches_scikit_learn_and_ignores_gaps_and_new_levels(classes):
    target, codes = target_of(classes, weights=WEIGHTS), np.digitize(VALUES[:, 1:3], [-1, 0, 1])
    values = np.column_stack([VALUES[:, 0], codes]).astype(np.float32)
    (stage,) = stages("naive_bayes", values, target, (0, 5, 4), var_smoothing=1e-9)
    bells = GaussianNB().fit(values[:, :1].astype(float), target.values, WEIGHTS)
    tables = CategoricalNB(fit_prior=False).fit(codes, target.values, WEIGHTS)
    by_number, by_levels = bells.predict_joint_log_proba(values[:, :1]), tables.predict_joint_log_proba(codes)

    def check(rows, logs):
        answers = stage.form.apply(rows.astype(np.float32))
        np.testing.assert_allclose(probabilities(answers), probabilities(logs), atol=1e-4)

    check(values, by_number + by_levels)
    check(np.where([True, False, False], np.nan, values), np.log(bells.class_prior_) + by_levels)
    check(np.where([False, True, True], [0, 4, np.nan], values), by_number)


def test_naive_bayes_learns_from_the_cells_that_are_not_gaps():
    target, values = target_of(2), np.where(np.arange(ROWS)[:, None] < 80, np.nan, VALUES[:, :1])
    (gappy,) = stages("naive_bayes", values, target, var_smoothing=0.1)
    (whole,) = stages("naive_bayes", values[80:], target.take(slice(80, None)), var_smoothing=0.1)
    np.testing.assert_allclose(gappy.form.bells, whole.form.bells, rtol=1e-5)


def test_naive_bayes_predicts_a_number_that_is_mostly_one_value():
    spending = np.minimum(VALUES[:, 0] + 0.5, 0).astype(float)
    answers = stages("naive_bayes", VALUES[:, :1].copy(), Target(spending))[-1].held_out[:, 0]
    assert np.mean((answers - spending) ** 2) < 0.2 * spending.var()


def test_forms_refuse_arrays_that_do_not_fit():
    values = np.column_stack([VALUES[:, 0], np.arange(ROWS) % 3]).astype(np.float32)
    form = stages("naive_bayes", values, target_of(), (0, 3))[0].form
    assert form.width(2) == 1
    damaged = [replace(form, **{name: array[:-1]}) for name, array in vars(form).items()]
    damaged += [replace(form, numbers=form.numbers + 2), replace(form, starts=form.starts + 1)]
    damaged += [Monomials(np.array([factors], np.int32)) for factors in ([0, 2], [-2, 0])]
    for each in damaged:
        with pytest.raises(ValueError, match="do not fit"):
            each.width(2)


@pytest.mark.parametrize("name", NAMES)
def test_rows_without_weight_change_nothing(name):
    learner = discover()[name]
    target = target_of(3, weights=(np.arange(ROWS) < 120).astype(np.float32))
    settings = {key: 0.05 for key in ("alpha", "c", "shrinkage", "var_smoothing") if key in learner.defaults}
    (weighted,) = stages(name, VALUES, target, **settings)
    (cut,) = stages(name, VALUES[:120], target_of(3).take(slice(120)), valid=VALUES, **settings)
    np.testing.assert_allclose(probabilities(weighted.held_out), probabilities(cut.held_out), atol=2e-3)


@pytest.mark.parametrize("name", NAMES)
def test_a_class_without_rows_is_never_the_answer(name):
    *_, stage = stages(name, VALUES, replace(target_of(3), classes=4))
    assert np.isfinite(stage.held_out).all()
    assert (stage.held_out.argmax(axis=1) < 3).all()
    assert stages(name, VALUES[:4], target_of(3).take(slice(4)), valid=VALUES[:0])[0].held_out.shape == (0, 3)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("value", [-1, float("nan"), "high"])
def test_a_bad_setting_is_refused_by_name(name, value):
    learner = discover()[name]
    for key in learner.defaults:
        with pytest.raises(ValueError, match=f"{name}.{key} must be"):
            learner.steps({**learner.defaults, key: value}, Shape(ROWS, 6, 1, 5.0))
            stages(name, VALUES, target_of(2), **{key: value})
