"""Naive Bayes, with a bell curve for each number and a table for each category.

scikit-learn has one estimator for each kind of column, and neither takes gaps or predicts a number.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fitwright.features.step import starts_of
from fitwright.learners.bands import bands_of
from fitwright.learners.centred import row_weights
from fitwright.learners.class_sums import class_sums
from fitwright.learners.learner import Cost, Learner, Lesson, Settings, Shape, Span, Stage
from fitwright.learners.staging import staged
from fitwright.learners.stated import Stated
from fitwright.model.forms.bayes import Bayes
from fitwright.problem.target import Target

PATH = (1.0, 0.2, 0.04, 0.008, 0.001)
MOST_TABLE_CELLS = 100_000  # of one category; its rarest levels are left out
FEWEST_ROWS = 5  # in a bin of the target


def fit(lesson: Lesson, settings: Settings) -> Iterator[Stage]:
    stated = Stated("naive_bayes", settings)
    smoothing, bins = stated.number("var_smoothing"), stated.whole("bins", 2, 1000)
    alpha, trust = max(stated.number("alpha"), 1e-10), stated.share("trust")
    return staged(lesson, _forms(lesson, [smoothing] if smoothing else PATH, bins, alpha, trust))


def _forms(lesson: Lesson, smoothings: Sequence[float], bins: int, alpha: float, trust: float) -> Iterator[Bayes]:
    values, levels, target = lesson.matrix.values, np.array(lesson.matrix.levels), lesson.target
    labels, centres = (target.values, np.zeros(0, np.float32)) if target.classes else _binned(target, bins)
    classes, weights = target.classes or len(centres), row_weights(target)
    counts = np.bincount(labels, weights, classes)
    priors = np.log(np.where(counts > 0, counts, 0.5)).astype(np.float32)

    categories, tables = np.flatnonzero(levels).astype(np.int32), []
    for column in categories:
        lesson.check()
        kept = min(levels[column], max(MOST_TABLE_CELLS // classes, 32))
        tables.append(trust * _table(values[:, column], kept, labels, classes, weights, alpha))
    starts = starts_of([len(table) for table in tables])
    evidence = np.concatenate([np.zeros((0, classes)), *tables]).astype(np.float32)

    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    numbers = np.flatnonzero((levels == 0) & varies).astype(np.int32)
    means, variances, overall = _moments(values[:, numbers], labels, classes, weights)
    for smoothing in smoothings:
        widths = (variances + smoothing * overall + 1e-60).T
        layers = [means.T, np.sqrt(trust / (2 * widths)), -trust / 2 * np.log(widths)]
        bells = np.ascontiguousarray(np.stack(layers, axis=1), np.float32)
        yield Bayes(priors, numbers, bells, categories, starts, evidence, centres)


def _binned(target: Target, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's band, and the mean of each band."""
    labels = bands_of(target.values, min(bins, max(len(target) // FEWEST_ROWS, 2)))
    weights = row_weights(target) + 1e-30
    return labels, (np.bincount(labels, weights * target.values) / np.bincount(labels, weights)).astype(np.float32)


def _table(
    codes: np.ndarray, levels: int, labels: np.ndarray, classes: int, weights: np.ndarray, alpha: float
) -> np.ndarray:
    """The logarithm of each level's share in each class. A level that no row has is evidence for nothing."""
    known = codes < levels
    places = codes[known].astype(np.intp) * classes + labels[known]
    counts = np.bincount(places, weights[known], levels * classes).reshape(levels, classes)
    seen = counts.any(axis=1, keepdims=True)
    return seen * np.log((counts + alpha) / (counts.sum(axis=0) + alpha * max(int(seen.sum()), 1)))


def _moments(
    values: np.ndarray, labels: np.ndarray, classes: int, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Means and variances (classes, columns), and each column's own variance, which a class with only gaps takes."""
    shares = ~np.isnan(values) * weights[:, None]
    totals = shares.sum(axis=0) + 1e-30
    cells = np.nan_to_num(values).astype(np.float64)
    centre = np.einsum("rc,rc->c", shares, cells) / totals
    cells -= centre
    counts, sums, squares = (class_sums(shares * part, labels, classes) for part in (1, cells, cells**2))
    overall, means = squares.sum(axis=0) / totals, sums / (counts + 1e-30)
    variances = np.where(counts > 0, np.maximum(squares / (counts + 1e-30) - means**2, 0), overall)
    return centre + means, variances, overall


def cost(settings: Settings, shape: Shape) -> Cost:
    cells, classes = shape.rows * shape.columns, shape.classes or 10
    return Cost(cells * (5e-8 + 2e-10 * classes), 50.0 * cells + 100.0 * shape.columns * classes)


LEARNER = Learner(
    name="naive_bayes",
    about="naive Bayes; a number is predicted through ranges of it",
    fit=fit,
    cost=cost,
    most_rows=lambda settings, shape: max(int(min(5e6 * shape.seconds, 1e7) / shape.columns), 2000),
    defaults={"alpha": 1.0, "var_smoothing": 0.0, "bins": 10, "trust": 1.0},
    space={"alpha": Span(0.05, 10.0), "var_smoothing": Span(1e-3, 1.0), "bins": Span(4, 40), "trust": Span(0.1, 1.0)},
)
