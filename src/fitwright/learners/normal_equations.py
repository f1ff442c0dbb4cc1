"""Least squares and ridge regression in closed form.

NumPy solves them in less time than scikit-learn takes to import, and one matrix of products serves every penalty.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fitwright.learners.centred import Centred, row_weights
from fitwright.learners.learner import Cost, Lesson, Shape, Stage
from fitwright.learners.leave_one_out import left_out
from fitwright.model.forms.linear import Linear

DEPENDENT = 1e-11  # a direction with less than this share of the greatest variance holds only rounding
VANISHING = 1e-6  # of the summed weight: a penalty that acts as the least-norm solution does


def forms(lesson: Lesson, penalties: Sequence[float]) -> Iterator[Linear]:
    """Minimises `Σ weight * error² + penalty * Σ coefficient²`. With no penalty, ties go to the least norm."""
    lesson.check()
    problem = Centred.of(lesson.matrix.values, lesson.target)
    design = problem.design
    products = design @ design.T if problem.is_wide else design.T @ design
    wanted = problem.answers if problem.is_wide else design.T @ problem.answers
    for penalty in penalties:
        if penalty:
            solved = np.linalg.solve(products + np.diag(penalty + DEPENDENT * np.diag(products)), wanted)
        else:
            solved = np.linalg.pinv(products, DEPENDENT, hermitian=True) @ wanted
        yield problem.form(design.T @ solved if problem.is_wide else solved)


def solutions(lesson: Lesson, penalties: Sequence[float]) -> Iterator[Stage]:
    values, target = lesson.matrix.values, lesson.target
    for penalty, form in zip(penalties, forms(lesson, penalties), strict=True):
        if lesson.leaves_one_out:
            with_ones = np.column_stack([values, np.ones(len(values), np.float32)])
            each = np.append(np.full(values.shape[1], penalty or VANISHING * row_weights(target).sum()), 0)
            yield Stage(form, left_out(with_ones, target.columns(), target.weights, each, form.apply(values)))
        else:
            yield Stage(form, form.apply(lesson.valid))
        lesson.check()


def cost(shape: Shape, width: int) -> Cost:
    """For a design of this many columns."""
    side = min(shape.rows, width)
    cells = shape.rows * (width + shape.outputs)
    return Cost(cells * (1.5e-8 + 4e-11 * side) + 1e-10 * side**3, 20.0 * cells + 32.0 * side**2)


def most_rows(shape: Shape, width: int) -> int:
    """Few enough that the products, and solving them, take well under the fold's time."""
    rows = int(0.3 * shape.seconds / ((width + shape.outputs) * (1.5e-8 + 4e-11 * width)))
    side = int((0.3 * shape.seconds / 2.5e-10) ** (1 / 3))
    return max(min(rows, int(3e7 / (width + shape.outputs))) if width <= side else side, 500)
