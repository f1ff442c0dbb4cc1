"""Ridge or logistic regression on the columns, their powers and their products."""

import math
from collections.abc import Iterator

from fitwright.features.products import Products
from fitwright.features.step import Step
from fitwright.learners import descent, elastic_net, normal_equations, ridge
from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage
from fitwright.learners.penalty_paths import logistic_penalties
from fitwright.learners.plain_basis import likely_width, plain_basis
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated

HIGHEST_DEGREE = 12


def products(settings: Settings, learner: str = "polynomial") -> Products:
    stated = Stated(learner, settings)
    return Products(stated.whole("degree", 1, HIGHEST_DEGREE), stated.whole("terms", HIGHEST_DEGREE, 5000))


def steps(settings: Settings, shape: Shape) -> tuple[Step, ...]:
    return *plain_basis(settings, shape), products(settings)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    alpha = Stated("polynomial", settings).number("alpha")
    per_row = alpha / float(row_weights(lesson.target).sum())
    if lesson.target.kinks:
        return elastic_net.stages(lesson, per_row, 1)
    if lesson.target.classes:
        return staged(lesson, descent.descended(lesson, [per_row] if per_row else logistic_penalties(lesson), 0))
    return ridge.stages(lesson, alpha)


def width(step: Products, shape: Shape) -> int:
    return likely_width(shape) + min(math.comb(likely_width(shape) + step.degree, step.degree), step.most)


def cost(settings: Settings, shape: Shape) -> Cost:
    return (descent.cost if shape.classes else normal_equations.cost)(shape, width(products(settings), shape))


def most_rows(settings: Settings, shape: Shape) -> int:
    return (descent.most_rows if shape.classes else normal_equations.most_rows)(shape, width(products(settings), shape))


LEARNER = Learner(
    name="polynomial",
    about="ridge or logistic regression on powers and products of the columns",
    fit=fit,
    steps=steps,
    cost=cost,
    most_rows=most_rows,
    defaults={"degree": 2, "alpha": 0.0, "terms": 300},
    space={"degree": (2, 3, 4), "alpha": Span(1e-2, 3e3), "terms": (30, 100, 300)},
    skills=Skill.NUMBERS | Skill.CLASSES | Skill.LEAVE_ONE_OUT | Skill.READABLE,
)
