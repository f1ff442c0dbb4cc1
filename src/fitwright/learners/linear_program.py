"""The linear model with the least piecewise-linear loss, found exactly by HiGHS."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitwright.learners.centred import row_weights
from fitwright.learners.descent import descended
from fitwright.learners.learner import Lesson
from fitwright.model.forms.linear import Linear
from fitwright.problem.target import Target

TINY = 1e-6  # an L1 penalty that only chooses among equally good models
FEWEST_ROWS = 50


def solve(design: np.ndarray, target: Target, l1: float, signs: np.ndarray | None = None) -> Linear:
    """Minimises the weighted mean of `target.kinks` plus `l1 * Σ |coefficient|`, for one output.

    `design` is (rows, columns), without ones. A coefficient whose sign is 1 is not negative, and -1 not positive.

    It solves the dual, which has a constraint for each column where the primal has one for each row and knot. The
    variables are how much of each jump applies at each row. The constraints keep the summed slope along each column
    within the penalty, and their prices are the coefficients.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    if target.kinks is None or target.outputs != 1:
        raise ValueError("A linear program needs one target with a piecewise-linear loss.")
    kinks, (rows, columns) = target.kinks, design.shape
    weights = row_weights(target)
    signs = np.zeros(columns, int) if signs is None else np.asarray(signs)
    # Less its median, a 0/1 column is sparse again.
    middles = np.median(design, axis=0).astype(np.float64)
    sums = sparse.csc_array(np.vstack([(design - middles).T, np.ones(rows)]))
    leeway = l1 * weights.sum()
    lows = np.append(np.zeros(rows * len(kinks.knots)), np.where(signs > 0, -np.inf, -leeway))
    highs = np.append(np.outer(kinks.jumps, weights), np.where(signs < 0, np.inf, leeway))
    result = linprog(
        np.append(np.add.outer(np.array(kinks.knots), target.values.ravel()), np.zeros(columns)),
        A_eq=sparse.hstack([sums] * len(kinks.knots) + [sparse.eye_array(columns + 1, columns)]),
        b_eq=-kinks.starts[0] * (sums @ weights),
        bounds=np.column_stack([lows, highs]),
        method="highs-ds",
        options={"presolve": False},
    )
    if not result.success:
        raise ValueError(f"The linear program could not be solved: {result.message}")
    slopes, bias = np.split(result.eqlin.marginals, [columns])
    slopes = np.where(signs * slopes < 0, 0, slopes) + 0.0  # the solver keeps to signs only within its tolerance
    return Linear(slopes[:, None].astype(np.float32), (bias - middles @ slopes).astype(np.float32))


def most_rows(columns: int, seconds: float, knots: int = 1) -> int:
    """How many rows `solve`, which cannot be interrupted, gets through in about this time."""
    return max(int(seconds / (1e-5 + 2e-8 * columns**2) / knots), FEWEST_ROWS)


def solved(lesson: Lesson, penalties: Sequence[float], share: float) -> Iterator[Linear]:
    """A model for each L1 penalty, exact if one solution takes no more than this share of the fold's time.

    Otherwise the loss has its corners rounded, which costs far less than leaving out rows would.
    """
    values, kinks = lesson.matrix.values, lesson.target.kinks
    # The solver's work follows the cells that differ from their column's median.
    sample = values[:500]
    width = round(np.sqrt(values.shape[1] * np.count_nonzero(sample != np.median(sample, axis=0)) / len(sample)))
    if len(values) > most_rows(width, share * lesson.shape.seconds, len(kinks.knots) if kinks else 1):
        yield from descended(lesson, penalties, 1)
        return
    for l1 in penalties:
        lesson.check()
        yield solve(values, lesson.target, l1)
