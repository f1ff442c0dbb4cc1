"""Linear discriminant analysis, with the shared covariance shrunk towards its diagonal.

scikit-learn forms a columns-by-columns matrix for each class and each shrinkage. Here one decomposition, of the
smaller side of the table, serves them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fitwright.features.basis import Basis
from fitwright.learners import normal_equations
from fitwright.learners.centred import row_weights
from fitwright.learners.class_sums import class_sums
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Skill, Span, Stage
from fitwright.learners.plain_basis import likely_width
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated
from fitwright.model.forms.linear import Linear

PATH = (0.9, 0.6, 0.3, 0.1, 0.02, 0.002)
LEAST_SHRINKAGE = 1e-8
LEAST_SPREAD = 0.01  # of a column's variance is taken to lie within the classes, even if none was seen there
MANY_CLASSES = 30


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    shrinkage = Stated("lda", settings).number("shrinkage", most=1)
    return staged(lesson, _forms(lesson, [max(shrinkage, LEAST_SHRINKAGE)] if shrinkage else PATH))


def _forms(lesson: Lesson, shrinkages: Sequence[float]) -> Iterator[Linear]:
    labels, classes, weights = lesson.target.values, lesson.target.classes, row_weights(lesson.target)
    counts = np.bincount(labels, weights, classes)
    centre = weights @ lesson.matrix.values / weights.sum()
    cells = lesson.matrix.values - centre
    means = class_sums(cells * weights[:, None], labels, classes) / np.maximum(counts, 1e-30)[:, None]
    between = counts @ means**2 / weights.sum()
    cells -= means[labels]
    freedom = max(1 - np.count_nonzero(counts) / np.count_nonzero(weights), 1 / len(labels))
    cells *= np.sqrt(weights / (weights.sum() * freedom))[:, None]
    spreads = np.sqrt(np.maximum(np.einsum("rc,rc->c", cells, cells), LEAST_SPREAD * between) + 1e-12)
    cells /= spreads
    means /= spreads
    lesson.check()
    variances, axes = _principal_axes(cells)
    along = axes.T @ means.T
    priors = np.log(np.where(counts > 0, counts, 0.5) / weights.sum())
    for shrinkage in shrinkages:
        # Off the axes nothing is left of the covariance but the shrinkage.
        excess = 1 / ((1 - shrinkage) * variances + shrinkage) - 1 / shrinkage
        slopes = means.T / shrinkage + axes @ (excess[:, None] * along)
        heights = -0.5 * np.einsum("kc,ck->k", means, slopes)
        # A class without rows has no slopes. At the others' average height it is never the likeliest.
        heights[counts == 0] = counts @ heights / weights.sum()
        slopes /= spreads[:, None]
        bias = priors + heights - centre @ slopes
        if classes == 2:
            slopes, bias = np.diff(slopes, axis=1), np.diff(bias)
        yield Linear(np.ascontiguousarray(slopes, np.float32), bias.astype(np.float32))


def _principal_axes(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of `cells.T @ cells` that are not 0, and their axes as columns."""
    is_wide = cells.shape[1] > len(cells)
    variances, axes = np.linalg.eigh(cells @ cells.T if is_wide else cells.T @ cells)
    real = variances > 1e-10 * max(variances[-1], 1)
    variances, axes = variances[real], axes[:, real]
    return variances, cells.T @ (axes / np.sqrt(variances)) if is_wide else axes


def cost(settings: Settings, shape: Shape) -> Cost:
    width = likely_width(shape)
    side = min(shape.rows, width)
    seconds = shape.rows * width * (2e-8 + 4e-11 * side + 1e-11 * shape.outputs) + 2e-10 * side**3
    return Cost(seconds, 28.0 * shape.rows * width + 40.0 * width * (side + shape.outputs))


LEARNER = Learner(
    name="lda",
    about="linear discriminant analysis with shrinkage",
    fit=fit,
    # Shrinking towards the diagonal gives the same answers at any scale, so the user's need not be kept.
    steps=lambda settings, shape: (Basis(),),
    cost=cost,
    # Its work, unlike that of least squares, hardly grows with the classes.
    most_rows=lambda settings, shape: normal_equations.most_rows(replace(shape, outputs=1), likely_width(shape)),
    defaults={"shrinkage": 0.0},
    space={"shrinkage": Span(1e-3, 1.0)},
    share=0.3,
    skills=Skill.CLASSES | Skill.READABLE,
    is_automatic=lambda shape: shape.classes >= MANY_CLASSES or (shape.classes > 0 and shape.columns > shape.rows),
)
