"""Ridge and logistic regression, from a strong penalty to a weak one."""

from collections.abc import Iterable, Iterator

import numpy as np

from fitwright.learners.learner import Lesson, Stage
from fitwright.learners.leave_one_out import left_out
from fitwright.learners.side_by_side import in_step, lessons_of_each
from fitwright.learners.signs import signed_path, signs_of
from fitwright.model.forms.linear import Linear

MOST_PRECONDITIONED = 600


def ridge_path(lesson: Lesson, penalties: Iterable[float]) -> Iterator[Stage]:
    """Preconditioned conjugate gradients, each penalty starting from the solution before it.

    scikit-learn would do this, but it takes longer to import than the whole path takes to solve.
    """
    width, target = len(lesson.matrix.levels), lesson.target
    answers = target.columns()
    typical = float(answers.var(axis=0).mean()) + 1e-4 if target.classes else 1.0
    if (signs := signs_of(lesson)) is not None:
        path = [strength * typical for strength in penalties]
        runs = [signed_path(each, path, signs) for each in (lessons_of_each(lesson) if target.is_several else [lesson])]
        yield from in_step(runs) if target.is_several else runs[0]
        return
    design = np.column_stack([lesson.matrix.values, np.ones(len(target), np.float32)])
    weights = np.zeros((width + 1, target.outputs), np.float32)
    weights[-1] = target.prior()
    scores = design @ weights
    exact = width <= min(MOST_PRECONDITIONED, len(target) if width > 100 else 100)
    weighted = design if target.weights is None else design * target.weights[:, None]
    gram = (design.T @ weighted).astype(np.float64) if exact else np.einsum("rc,rc->c", design, weighted)

    for strength in penalties:
        penalty = np.append(np.full(width, strength * typical), 1e-3).astype(np.float32)[:, None]
        bends = target.near(scores, answers).bends
        bend = 1.0 if bends is None else float(bends.mean()) + 1e-6
        if exact:
            inverse = np.linalg.inv(bend * gram + np.diag(penalty[:, 0] + 1e-6 * bend * np.diag(gram))).astype(
                np.float32
            )
        else:
            inverse = 1 / (bend * gram[:, None] + penalty)
        direction, last_slope, last_size = np.zeros_like(weights), np.zeros_like(weights), np.inf
        for _ in range(25):
            lesson.check()
            nearby = target.near(scores, answers)
            slope = design.T @ nearby.slopes + penalty * weights
            descent = inverse @ slope if exact else inverse * slope
            size = float(np.vdot(slope, descent))
            if not size > 1e-5 * (
                len(target) * typical if target.classes else float(np.sum((scores - answers) ** 2)) + 1e-6
            ):
                break
            direction = max((size - float(np.vdot(last_slope, descent))) / last_size, 0.0) * direction - descent
            last_slope, last_size = slope, size
            moved = design @ direction
            curve = float(nearby.curvature(moved[None])[0, 0] + np.vdot(direction, penalty * direction))
            step = -float(np.vdot(slope, direction)) / (curve + 1e-30)
            if target.classes or target.kinks:  # the curvature holds only nearby
                step /= max(1.0, abs(step) * float(np.sqrt(np.mean(moved**2))) / 1.5)
            weights, scores = weights + step * direction, scores + step * moved
        form = Linear(weights[:-1].copy(), weights[-1].copy())
        if lesson.leaves_one_out:
            yield Stage(form, left_out(design, answers, target.weights, penalty[:, 0], scores))
        else:
            yield Stage(form, form.apply(lesson.valid))
