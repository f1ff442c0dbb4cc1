"""A linear or logistic model with a mixture of the lasso's and the ridge's penalties."""

from collections.abc import Iterator

import numpy as np

from fitwright.learners import descent, linear_program
from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Learner, Lesson, Settings, Skill, Span, Stage
from fitwright.learners.penalty_paths import least_shrunk, sparse_penalties
from fitwright.learners.plain_basis import likely_width, plain_basis
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated
from fitwright.model.forms.linear import Linear

LEAST_RATIO = 0.05  # for placing the path: a pure ridge penalty never empties the model


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    stated = Stated("elastic_net", settings)
    return stages(lesson, stated.number("alpha"), stated.number("l1_ratio", most=1))


def stages(lesson: Lesson, alpha: float, l1_ratio: float) -> Iterator[Stage]:
    return staged(lesson, forms(lesson, alpha, l1_ratio))


def forms(lesson: Lesson, alpha: float, l1_ratio: float) -> Iterator[Linear]:
    """One model or, if `alpha` is 0, ever less penalised ones."""
    is_program = lesson.target.kinks is not None and l1_ratio == 1
    alphas = [alpha] if alpha else _path(lesson, l1_ratio, 4 if is_program else 2)
    if is_program:
        return least_shrunk(linear_program.solved(lesson, alphas, 0.5 if alpha else 0.15))
    return least_shrunk(descent.descended(lesson, alphas, l1_ratio))


def _path(lesson: Lesson, l1_ratio: float, step: float) -> list[float]:
    target = lesson.target
    pulls = target.near(np.tile(target.prior(), (len(target), 1)), target.columns()).slopes
    penalties = sparse_penalties(lesson.matrix.values, pulls, float(row_weights(target).sum()), step)
    return [penalty / max(l1_ratio, LEAST_RATIO) for penalty in penalties]


LEARNER = Learner(
    name="elastic_net",
    about="linear or logistic regression with both L1 and L2 penalties",
    fit=fit,
    steps=plain_basis,
    cost=lambda settings, shape: descent.cost(shape, likely_width(shape)),
    most_rows=lambda settings, shape: descent.most_rows(shape, likely_width(shape)),
    defaults={"alpha": 0.0, "l1_ratio": 0.5},
    space={"alpha": Span(1e-4, 0.3), "l1_ratio": Span(0.05, 0.95, log=False)},
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.READABLE,
)
