"""LightGBM by its own name, and XGBoost and CatBoost against what they predict themselves."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from plain_lessons import GAPPY, NEW, SIGNAL, VALUES, WEIGHTS, hard_rows, learner_named, lesson_of, stages_of, target_of

from fitwright.learners import catboost, xgboost
from fitwright.problem.kinks import Kinks

extras = pytest.mark.parametrize("name", ["xgboost", "catboost"])
every_task = pytest.mark.parametrize("classes", [0, 2, 3])


@every_task
def test_stages_add_up_to_what_xgboost_predicts(classes):
    library = pytest.importorskip("xgboost")
    target = target_of(classes, weights=WEIGHTS)
    lesson, settings = lesson_of(target, GAPPY), {**xgboost.LEARNER.defaults, "rate": 0.3, "column_share": 1.0}
    *_, stage = stages_of("xgboost", lesson, 3, **settings)

    def matrix(rows, **more):
        return library.DMatrix(rows, base_margin=np.tile(target.prior(), (len(rows), 1)), nthread=1, **more)

    chosen = xgboost.parameters(lesson, xgboost.plan_of(settings, lesson.shape))
    rounds, rows = len(stage.form.roots) // target.outputs - 1, hard_rows(stage.form)
    theirs = library.train(chosen, matrix(GAPPY, label=target.values, weight=WEIGHTS), rounds)
    expected = theirs.predict(matrix(rows), output_margin=True).reshape(len(rows), -1)
    np.testing.assert_allclose(stage.form.apply(rows), expected, atol=1e-5)


@every_task
def test_trees_match_catboost(classes):
    library = pytest.importorskip("catboost")
    lesson, edges = lesson_of(target_of(classes), GAPPY), catboost.edges_of(GAPPY, 128)
    chosen = catboost.parameters(lesson, catboost.plan_of(catboost.LEARNER.defaults, lesson.shape))
    theirs = library.CatBoost({**chosen, "iterations": 8}).fit(catboost.binned(GAPPY, edges), lesson.target.values)
    form = catboost.as_form(theirs, edges)
    rows = hard_rows(form)
    expected = theirs.predict(catboost.binned(rows, edges), thread_count=1).reshape(len(rows), -1)
    assert form.width(4) == lesson.target.outputs
    np.testing.assert_allclose(form.apply(rows), expected, atol=1e-5)


def test_bins_tell_apart_gaps_and_the_closest_values():
    pytest.importorskip("catboost")
    low = np.float32(1234.567)
    values = np.array([np.nan, low, np.nextafter(low, np.float32(np.inf)), 2000], np.float32)[:, None]
    assert catboost.binned(values, catboost.edges_of(values, 16)).ravel().tolist() == [0, 1, 2, 3]


@extras
def test_stated_trees_and_depth(name):
    (stage,) = stages_of(name, lesson_of(target_of(0)), trees=9, depth=1)
    assert len(stage.form.features) == 9


def test_lightgbm_has_the_stated_size_whatever_the_time():
    stages = [stages_of("lightgbm", lesson_of(target_of(0), seconds=each), trees=9, leaves=3) for each in (1e-4, 1e4)]
    assert len(stages[0][0].form.features) == 9 * 2
    np.testing.assert_array_equal(stages[0][0].held_out, stages[1][0].held_out)


@extras
@pytest.mark.parametrize("monotone", [(), (0, 0, 1, 0)])
def test_a_quantile_is_learned(name, monotone):
    target = target_of(0, kinks=Kinks.pinball(0.8))
    (stage,) = stages_of(name, lesson_of(target, valid=VALUES, monotone=monotone), trees=60, depth=3)
    assert np.mean(stage.held_out[:, 0] > SIGNAL) == pytest.approx(0.8, abs=0.07)
    assert target.losses(stage.held_out).mean() < 0.75 * target.losses(0 * stage.held_out + target.prior()).mean()


@extras
def test_monotone_columns_are_kept_to_under_a_quantile(name):
    *_, stage = stages_of(name, lesson_of(target_of(0, kinks=Kinks.pinball(0.3)), GAPPY, monotone=(-1, 0, 1)), 2)
    for column, direction in ((0, -1), (2, 1)):
        moved = NEW + 0.3 * np.eye(4, dtype=np.float32)[column]
        assert (direction * (stage.form.apply(moved) - stage.held_out)).min() >= -1e-6
    assert stage.held_out.std() > 0.1


@extras
def test_threads_change_nothing_and_nothing_is_printed_or_written(name, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    learner, settings = learner_named(name), {"rate": 0.3, "column_share": 0.5, "row_share": 0.6}
    alone = stages_of(name, lesson_of(target_of(2)), 4, **settings)[-1]
    runs = [learner.fit(lesson_of(target_of(2)), {**learner.defaults, **settings}) for _ in range(5)]
    with ThreadPoolExecutor(2) as pool:
        for _ in range(4):
            stages = list(pool.map(next, runs))
    for stage in stages:
        np.testing.assert_array_equal(stage.held_out, alone.held_out)
    assert capfd.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())
