"""Selection and reduction as steps that every learner takes first, and the quick score that selection goes by."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fitwright.errors import InputError
from fitwright.features.basis import Basis
from fitwright.features.projection import FACTORS, PCA, Projection
from fitwright.features.selection import METHODS, Columns, Losses, Selection
from fitwright.features.step import Matrix, Step
from fitwright.learners import boosting, linear
from fitwright.learners.learner import Learner, Lesson, Shape
from fitwright.problem.folds import Fold, Folding
from fitwright.problem.problem import Problem, check_choice
from fitwright.problem.target import Target
from fitwright.search.roster import adapted
from fitwright.search.weights import weigh

QUICK_TREES = {"trees": 30, "rate": 0.2, "fixed_rate": True, "size": 0.4, "column_share": 1.0, "leaf_rows": 8}
ROWS_IN_A_STEP = 1500


def scores_by(matrix: Matrix, target: Target, folds: list[Fold], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The held-out rows, and the loss of each under a blend of a linear model and a few boosted trees."""
    rows, members = np.concatenate([fold.valid for fold in folds]), []
    for learner, stated in ((linear.LEARNER, {}), (boosting.LEARNER, QUICK_TREES)):
        parts = [
            _held_out(adapted(learner, target), {**learner.defaults, **stated}, matrix, target, fold, seed)
            for fold in folds
        ]
        members.append(np.concatenate(parts))
    stacked, truth = np.array(members, np.float32), target.take(rows)
    return rows, truth.losses(weigh(stacked, truth, target.prior()).scores(stacked))


def _held_out(
    learner: Learner, settings: Mapping[str, Any], matrix: Matrix, target: Target, fold: Fold, seed: int
) -> np.ndarray:
    train, valid, known = (
        Matrix(matrix.values[fold.train], matrix.levels),
        matrix.values[fold.valid],
        target.take(fold.train),
    )
    shape, fitted = Shape(len(known), len(matrix.levels), target.outputs, 1.0, target.classes), []
    for step in learner.steps(settings, shape):
        transform, train = step.fit(train, known, seed)
        if transform:
            valid = transform.apply(valid)
            fitted.append(transform)
    answers = np.zeros((len(valid), target.outputs), np.float32) + known.prior()
    for stage, _ in zip(
        learner.fit(Lesson(train, tuple(fitted), known, valid, shape, seed), settings), range(2), strict=False
    ):
        answers = stage.held_out
    return answers


def only(matrix: Matrix, columns: Columns | list[int]) -> Matrix:
    return Matrix(np.ascontiguousarray(matrix.values[:, columns]), tuple(matrix.levels[at] for at in columns))


def _scorer(matrix: Matrix, target: Target, seed: int) -> Losses:
    some, known = Matrix(matrix.values[:ROWS_IN_A_STEP], matrix.levels), target.take(slice(ROWS_IN_A_STEP))
    folding = Folding(3, 2, ROWS_IN_A_STEP, seed)
    folds = folding.split(np.arange(len(known)), known) or folding.split(
        np.arange(len(known)), replace(known, times=None)
    )
    return lambda columns: scores_by(only(some, columns), known, folds, seed)[1]


def first_steps(problem: Problem, seconds: float) -> tuple[Step, ...]:
    steps: list[Step] = []
    if problem.select:
        check_choice("--select method", problem.select, METHODS)
        steps.append(Selection(problem.select, _scorer, int(np.clip(seconds, 6, 100))))
    if problem.reduce:
        method, _, count = problem.reduce.rpartition(":") if problem.reduce[-1].isdigit() else (problem.reduce, "", "0")
        if method not in ("", PCA, FACTORS) or not count.isdecimal() or len(count) > 4:
            raise InputError(
                f'--reduce takes pca or factors, and perhaps how many, as in "pca:10". Not "{problem.reduce}".'
            )
        if problem.monotone:
            raise InputError("--reduce mixes the columns, so --monotone could not hold. Leave one of them out.")
        steps += [Basis(tame=True), Projection(method or PCA, int(count))]
    return tuple(steps)


def narrowed(known: dict[str, Learner], first: tuple[Step, ...]) -> dict[str, Learner]:
    def after(learner: Learner) -> Learner:
        return replace(learner, steps=lambda settings, shape: (*first, *learner.steps(settings, shape)))

    return {name: after(learner) for name, learner in known.items()} if first else known
