"""Linear models whose weights keep to the signs that monotone columns call for."""

from collections.abc import Iterable, Iterator

import numpy as np

from fitwright.features.basis import RAMP, BasisColumns
from fitwright.learners.learner import Lesson, Stage
from fitwright.model.forms.linear import Linear


def signs_of(lesson: Lesson) -> np.ndarray | None:
    """For each column after a `Basis`. Every ramp rises, so ramps of one sign add up to a monotone curve."""
    if not lesson.shape.monotone:
        return None
    basis = lesson.steps[-1]
    assert isinstance(basis, BasisColumns)
    directions = np.append(lesson.shape.monotone, 0)  # the last stands for the columns that steps have added
    return directions[np.minimum(basis.sources, len(directions) - 1)] * (basis.kinds == RAMP)


def signed_path(lesson: Lesson, penalties: Iterable[float], signs: np.ndarray) -> Iterator[Stage]:
    from scipy.optimize import minimize

    target, answers, design = lesson.target, lesson.target.columns(), lesson.matrix.values.astype(np.float64)
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (*signs, 0)]

    def objective(weights: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
        lesson.check()
        scores = (design @ weights[:-1] + weights[-1])[:, None]
        slopes = target.near(scores, answers).slopes[:, 0]
        loss = float(target.losses(scores).sum() + 0.5 * penalty * weights[:-1] @ weights[:-1])
        return loss, np.append(slopes @ design + penalty * weights[:-1], slopes.sum())

    weights = np.append(np.zeros(len(signs)), target.prior())
    for penalty in penalties:
        options = {"maxiter": 60, "ftol": 1e-7}
        weights = minimize(objective, weights, (penalty,), "L-BFGS-B", jac=True, bounds=bounds, options=options).x
        form = Linear(weights[:-1, None].astype(np.float32), weights[-1:].astype(np.float32))
        yield Stage(form, form.apply(lesson.valid))
