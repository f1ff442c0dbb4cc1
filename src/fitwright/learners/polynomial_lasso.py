"""A short formula: the lasso picks among the columns, their powers and their products, and those are fitted afresh.

Without that second fit (the relaxed lasso), a penalty weak enough to leave the true terms whole lets in many others.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitwright.features.products import Products
from fitwright.features.step import Matrix
from fitwright.learners import descent, elastic_net, lasso, normal_equations, polynomial
from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Lesson, Settings, Stage
from fitwright.learners.plain_basis import plain_basis
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated
from fitwright.model.forms.linear import Linear

NAME = "polynomial_lasso"
STEADYING = 0.3  # an L2 penalty on the summed loss, which keeps a term that parts the classes finite


def products(settings: Settings) -> Products:
    return polynomial.products(settings, NAME)


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    picks = elastic_net.forms(lesson, Stated(NAME, settings).number("alpha"), 1)
    return staged(lesson, (_relaxed(lesson, form) for form in picks))


def _relaxed(lesson: Lesson, form: Linear) -> Linear:
    kept, target = np.flatnonzero(form.weights.any(axis=1)), lesson.target
    if not len(kept):
        return form
    narrow = replace(lesson, matrix=Matrix(lesson.matrix.values.take(kept, axis=1), (0,) * len(kept)))
    if target.classes or target.kinks:
        fresh = next(descent.descended(narrow, [STEADYING / row_weights(target).sum()], 0))
    else:
        fresh = next(normal_equations.forms(narrow, [0.0]))
    weights = np.zeros_like(form.weights)
    weights[kept] = fresh.weights
    return Linear(weights, fresh.bias)


LEARNER = replace(
    lasso.LEARNER,
    name=NAME,
    about="a short formula of the columns, their powers and their products, picked by the lasso",
    fit=fit,
    steps=lambda settings, shape: (*plain_basis(settings, shape), products(settings)),
    cost=lambda settings, shape: descent.cost(shape, polynomial.width(products(settings), shape)),
    most_rows=lambda settings, shape: descent.most_rows(shape, polynomial.width(products(settings), shape)),
    defaults=polynomial.LEARNER.defaults,
    space={"degree": (1, 2, 3), "terms": (30, 100, 300)},
    is_automatic=polynomial.LEARNER.is_automatic,
)
