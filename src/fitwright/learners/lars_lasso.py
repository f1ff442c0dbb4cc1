"""The lasso, by least-angle regression, which finds the model for every penalty in one pass."""

import warnings
from collections.abc import Iterator

import numpy as np

from fitwright.learners import elastic_net, lasso
from fitwright.learners.centred import Centred
from fitwright.learners.learner import Answers, Cost, Learner, Lesson, Settings, Shape, Skill, Stage
from fitwright.learners.penalty_paths import least_shrunk, sparse_penalties
from fitwright.learners.plain_basis import likely_width, plain_basis
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated
from fitwright.model.forms.linear import Linear

IMPORT_SECONDS = 2.0
TIE_BREAK = 1e-5  # the most by which a column is stretched: the path goes astray where two columns are the same
# A filter that is put back afterwards is not safe among threads, so this one stays, and names only these messages.
HARMLESS = "Regressors in active set degenerate|Early stopping the lars path"


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    alpha = Stated("lars_lasso", settings).number("alpha")
    if lesson.target.kinks:  # least angles exist only for a squared error
        return elastic_net.stages(lesson, alpha, 1)
    return staged(lesson, least_shrunk(_forms(lesson, alpha)))


def _forms(lesson: Lesson, alpha: float) -> Iterator[Linear]:
    from sklearn.linear_model import lars_path

    warnings.filterwarnings("ignore", HARMLESS)
    problem = Centred.of(lesson.matrix.values, lesson.target)
    rows, width = problem.design.shape
    stretches = 1 + TIE_BREAK * np.random.default_rng(0).random((width, 1))
    design = problem.design * stretches.T
    alphas = [alpha] if alpha else sparse_penalties(design, problem.answers, problem.total)
    wanted = np.array(alphas) * problem.total / rows  # scikit-learn takes the mean over rows, not over weights
    products = None if problem.is_wide else design.T @ design
    slopes = np.empty((len(alphas), width, problem.answers.shape[1]))
    for output, answers in enumerate(problem.answers.T):
        lesson.check()
        corners, _, path = lars_path(
            design, answers, Gram=products, max_iter=4 * min(rows, width) + 10, alpha_min=wanted[-1], method="lasso"
        )
        # Between its corners the path is straight.
        slopes[:, :, output] = np.array([np.interp(-wanted, -corners, line) for line in path]).T
    yield from map(problem.form, slopes * stretches)


def cost(settings: Settings, shape: Shape) -> Cost:
    width = likely_width(shape)
    side = min(shape.rows, width)
    seconds = shape.rows * width * (2e-8 + 4e-11 * side) + shape.outputs * side * (2e-4 + 2e-9 * side * width)
    return Cost(seconds, 32.0 * shape.rows * (width + shape.outputs) + 60.0 * side * width, IMPORT_SECONDS)


def most_rows(settings: Settings, shape: Shape) -> int:
    """One output's path cannot be interrupted. It has about as many corners as the design has rows or columns."""
    width = likely_width(shape)
    side = int(np.sqrt(0.5 * shape.seconds / (2e-9 * width)))
    rows = min(0.3 * shape.seconds / (width * (2e-8 + 4e-11 * width)), 3e7 / (width + shape.outputs))
    return max(int(rows) if width <= side else side, 200)


LEARNER = Learner(
    name="lars_lasso",
    about="the lasso by least-angle regression (scikit-learn)",
    fit=fit,
    steps=plain_basis,
    cost=cost,
    most_rows=most_rows,
    defaults=lasso.LEARNER.defaults,
    space=lasso.LEARNER.space,
    answers=Answers.MEANS,
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.READABLE,
)
