"""What every discovered learner and step must do. A learner is spared only the skills that it does not claim."""

import dataclasses
import importlib
import itertools
import pkgutil
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from plain_lessons import NEW, VALUES, lesson_of, stages_of, target_of
from tables import mixed

import fitwright
from fitwright import features
from fitwright.features.arithmetic import Arithmetic
from fitwright.features.encoding import Encoding
from fitwright.features.group_means import GroupMeans
from fitwright.features.step import Matrix
from fitwright.learners.learner import Lesson, Shape, Skill, Span, Stopped, discover
from fitwright.model.file import transforms
from fitwright.model.simplicity import terms
from fitwright.problem.problem import Problem
from fitwright.problem.target import Target
from fitwright.search.proposals import portfolio
from fitwright.search.roster import is_installed
from fitwright.search.weights import weigh
from fitwright.tasks.training_table import read_training_table


def discovered_steps():
    for entry in pkgutil.iter_modules(features.__path__):
        module = importlib.import_module(f"{features.__name__}.{entry.name}")
        for kind in vars(module).values():
            if dataclasses.is_dataclass(kind) and hasattr(kind, "fit") and kind.__module__ == module.__name__:
                yield kind()


def learners(*cases):
    """Every learner that has a case's skill, with the case's other arguments."""
    return [
        pytest.param(
            learner,
            *rest,
            id="-".join(map(str, [name, *rest])),
            marks=pytest.mark.skipif(not is_installed(learner), reason=f"needs the extra {learner.extra}"),
        )
        for name, learner in discover().items()
        for skill, *rest in cases
        if skill in learner.skills
    ]


def claiming(skill):
    return pytest.mark.parametrize("learner", learners([skill]))


STEPS = [*discovered_steps(), GroupMeans(3, crosses=4)]
TASKS = [(Skill.NUMBERS, "regression"), (Skill.CLASSES, "binary"), (Skill.CLASSES, "multiclass")]
every_learner = claiming(Skill(0))
every_learner_and_task = pytest.mark.parametrize(("learner", "task"), learners(*TASKS))
every_learner_and_count_of_classes = pytest.mark.parametrize(
    ("learner", "classes"), learners((Skill.NUMBERS, 0), (Skill.CLASSES, 2), (Skill.CLASSES, 4))
)
every_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: type(step).__name__)


@cache
def encoded(task):
    training = read_training_table(mixed(task, 500), Problem(("y",)), 0)
    return Encoding.of(training.table).matrix(training.table), training.target


def awkward_rows(values):
    """The rows, then each with a gap, an enormous value, or the most negative one in some column."""
    changed = [values.copy() for _ in range(3)]
    for copy, cell in zip(changed, (np.nan, 1e15, -1e15), strict=True):
        copy[np.arange(len(copy)), np.arange(len(copy)) % copy.shape[1]] = cell
    return np.concatenate([values, *changed])


def lesson_for(learner, settings, matrix, target, held=100, **shaping):
    shape = Shape(len(target) - held, len(matrix.levels), target.outputs, 5.0, target.classes, **shaping)
    train, valid = Matrix(matrix.values[held:], matrix.levels), awkward_rows(matrix.values[:held])
    fitted_steps = []
    for step in learner.steps(settings, shape):
        fitted, train = step.fit(train, target.take(slice(held, None)), 0)
        if fitted:
            fitted_steps.append(fitted)
            valid = fitted.apply(valid)
    return Lesson(train, tuple(fitted_steps), target.take(slice(held, None)), valid, shape, seed=1)


def assert_same_alone(transform, values):
    batch = transform.apply(values)
    assert batch.dtype == np.float32
    assert batch.shape == (len(values), transform.width(values.shape[1]))
    assert transform.apply(values[:0]).shape == (0, batch.shape[1])
    np.testing.assert_array_equal(np.concatenate([transform.apply(row[None]) for row in values]), batch)
    assert transforms()[transform.name] is type(transform)


@every_learner_and_task
def test_learner_learns_and_its_form_gives_its_answers(learner, task):
    matrix, target = encoded(task)
    lesson = lesson_for(learner, learner.defaults, matrix, target)
    stage = list(itertools.islice(learner.fit(lesson, learner.defaults), 4))[-1]

    assert np.isfinite(stage.held_out).all()
    np.testing.assert_allclose(stage.form.apply(lesson.valid), stage.held_out, rtol=1e-4, atol=1e-4)
    assert_same_alone(stage.form, lesson.valid[::3])
    truth, prior = target.take(slice(100)), target.prior()
    constant = weigh(np.zeros((0, 100, target.outputs), np.float32), truth, prior).loss
    assert weigh(stage.held_out[None, :100], truth, prior).loss < 0.9 * constant


@every_learner
def test_learner_repeats_itself(learner):
    matrix, target = encoded("multiclass")
    runs = [learner.fit(lesson_for(learner, learner.defaults, matrix, target), learner.defaults) for _ in range(2)]
    for first, second in itertools.islice(zip(*runs, strict=True), 2):
        np.testing.assert_array_equal(first.held_out, second.held_out)


@every_learner
def test_learner_stops_when_told(learner):
    lesson = lesson_for(learner, learner.defaults, *encoded("binary"))
    under_way = learner.fit(lesson, learner.defaults)
    next(under_way)
    lesson.stop.set()
    for stages in (under_way, learner.fit(lesson, learner.defaults)):
        with pytest.raises(Stopped):
            next(stages)


@every_learner_and_count_of_classes
@pytest.mark.parametrize("end", [0, -1])
def test_learner_copes_with_barren_folds_at_the_ends_of_its_space(learner, end, classes):
    ends = {name: (each.low, each.high) if isinstance(each, Span) else each for name, each in learner.space.items()}
    settings = {**learner.defaults, **{name: options[end] for name, options in ends.items()}}
    values = np.tile(np.array([1, np.nan, 0], np.float32), (6, 1))
    target = Target(np.array([1, 1, 0, 0, 0, 0]) * (1 if classes else 1.0), classes)
    lesson = lesson_for(learner, settings, Matrix(values, (0, 0, 40)), target, held=2)
    assert np.isfinite(next(learner.fit(lesson, settings)).held_out).all()


@every_learner_and_count_of_classes
def test_heavy_rows_draw_the_answers_towards_their_own(learner, classes):
    target = target_of(classes)
    is_high = target.values > (classes - 2 if classes else 0)
    means = []
    for heavy in (is_high, ~is_high):
        weighted = target.reweighted(np.where(heavy, 10, 1))
        lesson = lesson_for(learner, learner.defaults, Matrix(VALUES, (0,) * 4), weighted)
        means.append(next(learner.fit(lesson, learner.defaults)).held_out[:100, -1].mean())
    assert means[0] > means[1] + 0.02


@claiming(Skill.SEVERAL | Skill.NUMBERS)
def test_learner_of_several_targets_learns_each(learner):
    lesson = lesson_for(learner, learner.defaults, Matrix(VALUES, (0,) * 4), Target(VALUES[:, :2].astype(float)))
    *_, stage = itertools.islice(learner.fit(lesson, learner.defaults), 5)
    assert np.square(stage.held_out[:100] - VALUES[:100, :2]).mean(axis=0).max() < 0.6


@pytest.mark.parametrize(
    ("learner", "classes"), learners((Skill.MONOTONE | Skill.NUMBERS, 0), (Skill.MONOTONE | Skill.CLASSES, 2))
)
def test_monotone_learner_keeps_to_the_directions(learner, classes):
    directions = (-1, 1, 1, 0)
    lesson = lesson_for(learner, learner.defaults, Matrix(VALUES, (0,) * 4), target_of(classes), monotone=directions)
    *_, stage = itertools.islice(learner.fit(lesson, learner.defaults), 3)

    def answers(values):
        for transform in (*lesson.steps, stage.form):
            values = transform.apply(values)
        return values

    for direction, step in zip(directions, 0.3 * np.eye(4, dtype=np.float32), strict=True):
        assert (direction * (answers(NEW + step) - answers(NEW))).min() >= -1e-5
    assert answers(NEW).std() > 0.05


@claiming(Skill.LEAVE_ONE_OUT)
def test_learner_that_leaves_one_out_answers_as_if_without_each_row(learner):
    target = target_of(0)
    stage = stages_of(learner.name, dataclasses.replace(lesson_of(target), leaves_one_out=True))[-1]
    for row in range(3):
        others = np.arange(len(target)) != row
        without = stages_of(learner.name, lesson_of(target.take(others), VALUES[others], VALUES[[row]]))[-1]
        assert stage.held_out[row] == pytest.approx(without.held_out[0], abs=1e-3)


@claiming(Skill.READABLE)
def test_readable_learner_can_be_written_out(learner):
    lesson = lesson_for(learner, learner.defaults, *encoded("binary"))
    assert terms([*lesson.steps, next(learner.fit(lesson, learner.defaults)).form]) > 0


@every_learner_and_task
def test_learner_survives_saving(learner, task, tmp_path):
    few = {f"{learner.name}.trees": 12} if "trees" in learner.defaults else None
    quick = {"settings": few, "folds": 2, "trials": 1, "seconds": 600, "threads": 1, "quiet": True}
    model = fitwright.fit(mixed(task, 200), "y", learners=learner.name, out=tmp_path / "m.fw", **quick)
    assert {member["learner"] for member in model.to_dict()["members"]} == {learner.name}
    new = mixed(task, 50, seed=1)
    assert fitwright.load(tmp_path / "m.fw").predict(new).equals(model.predict(new))


def test_finding_the_learners_imports_none_of_their_libraries():
    code = "import sys; from fitwright.learners.learner import discover; discover(); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "fitwright.learners.svm" in imported
    assert not {"sklearn", "scipy.optimize", "scipy.sparse", "lightgbm", "xgboost", "catboost"} & set(imported)


def test_the_portfolio_names_only_real_settings():
    for name, listed in portfolio().items():
        for settings in listed:
            assert settings.keys() - {"bend_target"} <= discover()[name].defaults.keys()


@every_step
def test_step_treats_a_row_alike_alone_and_in_a_batch(step, task):
    matrix, target = encoded(task)
    before = matrix.values.copy()
    fitted, trained = step.fit(matrix, target, 0)
    np.testing.assert_array_equal(matrix.values, before)
    assert trained.values.shape == (len(target), len(trained.levels))
    assert fitted.width(len(matrix.levels)) == len(trained.levels)
    assert_same_alone(fitted, awkward_rows(matrix.values[:40]))
    assert not np.isinf(fitted.apply(awkward_rows(matrix.values))).any()


def test_group_means_do_not_show_a_row_its_own_answer():
    random = np.random.default_rng(0)
    codes, answers = random.integers(1000, size=(4000, 1)).astype(np.float32), random.normal(size=4000)
    fitted, trained = GroupMeans().fit(Matrix(codes, (1000,)), Target(answers), 0)
    assert np.corrcoef(fitted.apply(codes)[:, 1], answers)[0, 1] > 0.3
    assert abs(np.corrcoef(trained.values[:, 1], answers)[0, 1]) < 0.07


def test_crosses_find_a_pair_that_matters_only_together():
    random = np.random.default_rng(0)
    codes = random.integers(20, size=(3000, 5))
    answers = random.normal(size=(20, 20))[codes[:, 1], codes[:, 3]] + random.normal(size=3000)
    fitted, _ = GroupMeans(99, crosses=3).fit(Matrix(codes.astype(np.float32), (20,) * 5), Target(answers), 0)
    assert [sorted(pair) for pair in fitted.pairs.tolist()] == [[1, 3]]


def test_arithmetic_finds_a_ratio():
    values = np.random.default_rng(0).uniform(1, 5, (2000, 4)).astype(np.float32)
    ratio = values[:, 0] / values[:, 2]
    _, trained = Arithmetic().fit(Matrix(values, (0,) * 4), Target(np.sin(4 * np.log(ratio))), 0)
    assert abs(np.corrcoef(np.log(trained.values[:, 4]), np.log(ratio))[0, 1]) > 0.999
