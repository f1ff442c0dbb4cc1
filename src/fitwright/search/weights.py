"""The weights of a blend: a small convex problem over held-out scores.

Weights are not negative and need not add up to 1, so they calibrate the blend as well.
"""

from dataclasses import dataclass

import numpy as np

from fitwright.problem.target import Target

EVENNESS = 6.0  # the precision of the belief that members deserve equal weights
SMALLNESS = 0.05  # keeps the weight of a member that says nothing at 0
CLEAR_GAIN = 3.0  # of log-likelihood, which two free numbers reach by luck once in twenty times


@dataclass(frozen=True)
class Weights:
    members: np.ndarray
    offset: np.ndarray
    loss: float  # the mean, on the rows that were weighed
    worth: np.ndarray  # about how much the summed loss would rise without each member, in units of its noise

    def scores(self, candidates: np.ndarray) -> np.ndarray:
        return np.tensordot(self.members.astype(np.float32), candidates, 1) + self.offset.astype(np.float32)


def weigh(candidates: np.ndarray, target: Target, prior: np.ndarray, start: np.ndarray | None = None) -> Weights:
    """Newton's method on `candidates` (count, rows, outputs) and on an offset, whose weight has either sign."""
    count = len(candidates)
    lean = prior if target.outputs > 1 else np.ones(1, np.float32)
    directions = np.concatenate([candidates - prior, np.broadcast_to(lean, (1, len(target), len(prior)))])
    # Exact laws need more digits than float32 leaves in a matrix of products.
    directions = directions if target.classes else directions.astype(np.float64)
    flat, answers = directions.reshape(count + 1, -1), target.columns()
    # One row's worth of doubt is spread over the labels, so no class is ruled out for not being among these rows.
    doubt = (1 / target.classes - answers) / (len(target) + 1) if target.classes else 0 * answers
    answers += doubt

    penalty = np.diag(np.append(np.full(count, EVENNESS + SMALLNESS), 1.0))
    penalty[:count, :count] -= EVENNESS / max(count, 1)
    noise = 1.0
    if not target.classes:
        # Each weighs in as a likelihood would: squared errors over their variance, other losses over their mean.
        least = min(float(target.losses(scores).mean()) for scores in (*candidates, np.zeros_like(answers) + prior))
        noise = 2 * least / target.outputs + 1e-14
        penalty *= noise

    def scored(weights: np.ndarray) -> tuple[np.ndarray, float, float]:
        scores = (weights.astype(flat.dtype) @ flat).reshape(answers.shape) + prior
        loss = float(target.losses(scores).sum(dtype=np.float64))
        return scores, loss, loss - float(np.vdot(doubt, scores)) + 0.5 * float(weights @ penalty @ weights)

    weights = np.append(np.full(count, 1 / max(count, 1)) if start is None else start, 0.0)
    scores, loss, objective = scored(weights)
    for _ in range(20):
        nearby = target.near(scores, answers)
        curvature = nearby.curvature(directions) + penalty
        slope = flat @ nearby.slopes.reshape(-1) + penalty @ weights
        step = _least_nonnegative(curvature, curvature @ weights - slope) - weights
        before = objective
        for _ in range(8):
            attempt = scored(weights + step)
            if attempt[2] <= before:
                weights, (scores, loss, objective) = weights + step, attempt
                break
            step /= 2
        if not (target.classes or target.kinks) or before - objective < 0.02 * noise + 1e-4 * objective:
            break
    used = np.append(weights[:-1] > 0, True)
    worth = np.zeros(count + 1)
    worth[used] = weights[used] ** 2 / (2 * np.diag(np.linalg.inv(curvature[np.ix_(used, used)])))
    offset = prior * (1 - weights[:-1].sum()) + weights[-1] * lean
    return Weights(weights[:-1], offset, loss / len(target), worth[:-1] / noise)


def as_learned(scores: np.ndarray, target: Target, prior: np.ndarray) -> Weights:
    """Leaves one model as its method made it, unless scaling and shifting it gains more than noise would."""
    fitted, loss = weigh(scores[None], target, prior), float(target.losses(scores).mean())
    noise = 1.0 if target.classes else 2 * fitted.loss / target.outputs
    if (loss - fitted.loss) * len(target) > CLEAR_GAIN * noise + 1e-9:
        return fitted
    return Weights(np.ones(1), np.zeros(len(prior)), loss, fitted.worth)


def _least_nonnegative(curvature: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """Minimises `w·curvature·w / 2 - pull·w` with all but the last of `w` at least 0, by block pivoting."""
    free = np.ones(len(pull), bool)
    for attempt in range(20 + 10 * len(pull)):
        weights = np.zeros(len(pull))
        weights[free] = np.linalg.solve(curvature[np.ix_(free, free)], pull[free])
        wrong = np.flatnonzero(np.where(free, weights < 0, pull > curvature @ weights + 1e-12 * np.abs(pull))[:-1])
        if not len(wrong):
            break
        # Swapping all at once is quick but may cycle. Swapping the last alone cannot.
        free[wrong if attempt < 10 else wrong[-1:]] ^= True
    weights[:-1] = np.maximum(weights[:-1], 0)
    return weights
