"""Linear models under any of the target's losses, with L1 and L2 penalties, by SciPy's L-BFGS-B.

scikit-learn's solvers cannot be interrupted, warn when they stop early, and know only the classes that a fold holds.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fitwright.learners.centred import row_weights
from fitwright.learners.learner import Cost, Lesson, Shape
from fitwright.model.forms.linear import Linear
from fitwright.problem.target import Target

IMPORT_SECONDS = 0.5
THOROUGH = {"maxiter": 1000, "gtol": 3e-6, "ftol": 1e-12}
# Along a path each penalty carries on from the last, and this takes a quarter of the time for nearly the same loss.
BRISK = {"maxiter": 150, "gtol": 3e-5, "ftol": 1e-8}
ANCHOR = 1e-3  # holds each intercept near the prior, so that a class without rows gets a finite one
ROUNDING = 0.01  # of the corners of a piecewise-linear loss, in standard deviations of the target


def descended(lesson: Lesson, alphas: Sequence[float], l1_ratio: float) -> Iterator[Linear]:
    """Minimises `mean loss + alpha * (l1_ratio * Σ |w| + (1 - l1_ratio) * Σ w² / 2)`, each from the solution before.

    Under an L1 penalty a coefficient is the difference of two parts that are not negative, which makes the objective
    smooth and leaves exact zeros.
    """
    from scipy.optimize import Bounds, minimize

    target, total = lesson.target, float(row_weights(lesson.target).sum())
    means = lesson.matrix.values.mean(axis=0, dtype=np.float64)
    design, answers, prior = lesson.matrix.values - means, target.columns(), target.prior()
    bend = float(answers.var(axis=0).mean()) + 1e-3 if target.classes else 1.0
    curvatures = bend * np.einsum("rc,rc->c", design, design)[:, None] / len(design) + 1e-30
    signs = np.array([1.0, -1.0] if l1_ratio else [1.0])
    parts, shift = np.zeros((len(signs), len(means), target.outputs)), np.zeros(target.outputs)
    lows = np.append(np.full(parts.size, 0 if l1_ratio else -np.inf), shift - np.inf)

    def unpacked(point: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[: parts.size].reshape(parts.shape) * units, point[parts.size :] / np.sqrt(bend)

    def objective(point: np.ndarray, units: np.ndarray, l1: float, l2: float) -> tuple[float, np.ndarray]:
        lesson.check()
        parts, shift = unpacked(point, units)
        slopes = np.tensordot(signs, parts, 1)
        loss, pulls = _loss(target, design @ slopes + (prior + shift), answers)
        value = (loss + ANCHOR * (shift @ shift) / 2) / total + l1 * parts.sum() + l2 * np.vdot(slopes, slopes) / 2
        by_part = np.multiply.outer(signs, design.T @ pulls / total + l2 * slopes) + l1
        by_shift = (pulls.sum(axis=0) + ANCHOR * shift) / total
        return float(value), np.append(by_part * units, by_shift / np.sqrt(bend))

    options = BRISK if len(alphas) > 1 else THOROUGH
    for alpha in alphas:
        l1, l2 = alpha * l1_ratio, alpha * (1 - l1_ratio)
        # In these units every variable is about equally curved, whatever the scales of the columns.
        units = 1 / np.sqrt(curvatures + l2)
        start = np.append(parts / units, shift * np.sqrt(bend))
        bounds = Bounds(lows, np.inf) if l1_ratio else None
        found = minimize(objective, start, (units, l1, l2), "L-BFGS-B", True, bounds=bounds, options=options)
        parts, shift = unpacked(found.x, units)
        slopes = np.tensordot(signs, parts, 1)
        yield Linear(slopes.astype(np.float32), (prior + shift - means @ slopes).astype(np.float32))


def _loss(target: Target, scores: np.ndarray, answers: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss, and its slope by each score."""
    if target.kinks is None:
        return float(target.losses(scores).sum()), target.near(scores, answers).slopes
    errors, starts, weights = scores - answers, np.array(target.kinks.starts), row_weights(target)[:, None]
    losses, slopes = errors * starts, np.zeros_like(errors) + starts
    for knot, jump in zip(target.kinks.knots, target.kinks.jumps, strict=True):
        distance = np.hypot(errors - knot, ROUNDING)
        losses += jump / 2 * (errors - knot + distance)
        slopes += jump / 2 * (1 + (errors - knot) / distance)
    return float((weights * losses).sum()), weights * slopes


def _row_seconds(shape: Shape, width: int) -> float:
    """Of one row in one iteration."""
    return 1.2e-9 * width * (1 + shape.outputs / 8) + 4e-8 * shape.outputs


def cost(shape: Shape, width: int) -> Cost:
    """For a design of this many columns."""
    variables = 2 * width * shape.outputs
    seconds = 40 * (2e-4 + shape.rows * _row_seconds(shape, width) + 2e-7 * variables)
    return Cost(seconds, shape.rows * (12.0 * width + 60 * shape.outputs) + 400.0 * variables, IMPORT_SECONDS)


def most_rows(shape: Shape, width: int) -> int:
    """Leaves time for a few hundred iterations."""
    return max(int(min(shape.seconds / 300 / _row_seconds(shape, width), 3e7 / (width + 5 * shape.outputs))), 1000)
