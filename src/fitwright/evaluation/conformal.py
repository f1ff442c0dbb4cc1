"""Prediction intervals from held-out errors, scaled by a model of where errors are large."""

import math

import numpy as np

from fitwright.features.basis import Basis
from fitwright.features.step import Matrix
from fitwright.model.blend import Blend, Link
from fitwright.model.forms.linear import Linear
from fitwright.model.spread import COVERAGE, Spread, spread_inputs
from fitwright.problem.target import Target

MOST_ROWS = 6000
MOST_COLUMNS = 100
MOST_RAMPS = 160


def fit_spread(matrix: Matrix, scores: np.ndarray, truth: np.ndarray, output: int, is_lopsided: bool) -> Spread:
    """Ridge regression on the log of the errors. Its leave-one-out answers scale the conformal quantile.

    A prediction that was made to err on one side is lopsided, and each end of its interval is found by itself.
    """
    rows = slice(None, None, -(-len(truth) // MOST_ROWS))
    scores = scores[:, output : output + 1]
    misses = (truth[rows] - scores[rows, 0]).astype(np.float64)
    logs = np.log(np.abs(misses) + 0.3 * np.median(np.abs(misses)) + 1e-7)
    uses_columns = len(matrix.levels) <= MOST_COLUMNS
    inputs = Matrix(spread_inputs(matrix.values[rows], scores[rows], uses_columns), (*matrix.levels * uses_columns, 0))
    each = MOST_RAMPS // len(inputs.levels)
    step = Basis(tame=True, ramps=min(each, 4) if each > 1 else 0, most_levels=min(max(each, 2), 8))
    basis, design = step.fit(inputs, Target(logs), seed=0)
    weights, bias, left_out = _ridge(design.values.astype(np.float64), logs)

    lowest, highest = float(left_out.min()), float(left_out.max())
    ratios = misses / np.exp(left_out)
    below = above = _reach(np.abs(ratios), COVERAGE)
    if is_lopsided:
        below, above = (max(_reach(side, (1 + COVERAGE) / 2), 0.0) for side in (-ratios, ratios))
    form = Linear(weights.astype(np.float32)[:, None], np.zeros(1, np.float32))
    log_error = Blend.of([("log error", 1.0, Link(), [(basis, form)])], np.array([bias]))
    lean = (above - below) / (above + below or 1.0)
    return Spread(log_error, uses_columns, lowest, highest, (below + above) / 2, lean, output)


def _reach(ratios: np.ndarray, share: float) -> float:
    return float(np.sort(ratios)[min(math.ceil(share * (len(ratios) + 1)), len(ratios)) - 1])


def _ridge(design: np.ndarray, answers: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """Weights, bias and leave-one-out answers, at the penalty that makes the last of these best."""
    centre, mean = design.mean(axis=0), float(answers.mean())
    design = design - centre
    strengths, axes = np.linalg.eigh(design.T @ design)
    rotated = design @ axes
    shrinkage = 1 / (np.maximum(strengths, 0)[:, None] + np.geomspace(30, 3e5, 9))
    weights = (rotated.T @ (answers - mean))[:, None] * shrinkage
    leverage = np.minimum(rotated**2 @ shrinkage + 1 / len(answers), 0.99)
    misses = ((answers - mean)[:, None] - rotated @ weights) / (1 - leverage)
    best = int((misses**2).sum(axis=0).argmin())
    chosen = axes @ weights[:, best]
    return chosen, mean - float(centre @ chosen), answers - misses[:, best]
