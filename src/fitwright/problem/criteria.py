"""What a model is judged by.

`truth` is class indices or numbers, and `answers` is a probability for each class or a number.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fitwright.problem.target import Task

LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Measure:
    """A value, and each row's first-order effect on it, from which its noise follows."""

    value: float
    influence: np.ndarray


@dataclass(frozen=True)
class Criterion:
    name: str
    measure: Callable[[np.ndarray, np.ndarray], Measure]
    for_classes: bool
    higher_is_better: bool = False  # then the best value is 1; otherwise it is 0
    is_share: bool = False  # lies between 0 and 1

    def suits(self, task: Task) -> bool:
        return self.for_classes == (task is not Task.REGRESSION)


def _mean(values: np.ndarray) -> Measure:
    mean = float(values.mean(dtype=np.float64))
    return Measure(mean, values - mean)


def log_loss(truth: np.ndarray, answers: np.ndarray) -> Measure:
    chances = np.where(truth >= 0, answers[np.arange(len(truth)), truth], 0)
    return _mean(-np.log(np.maximum(chances, LEAST_PROBABILITY)))


def accuracy(truth: np.ndarray, answers: np.ndarray) -> Measure:
    return _mean(answers.argmax(axis=1) == truth)


def roc_auc(truth: np.ndarray, answers: np.ndarray) -> Measure:
    """With more than two classes, the mean of each class against the rest. NaN if only one class is there."""
    counts = np.bincount(truth[truth >= 0], minlength=answers.shape[1])
    labels = np.flatnonzero((counts > 0) & (counts < len(truth)))
    if not len(labels):
        return Measure(np.nan, np.zeros(len(truth)))
    areas, influence = [], np.zeros(len(truth))
    for label in labels[-1:] if answers.shape[1] == 2 else labels:
        inside, chances = truth == label, answers[:, label]
        beaten, beating = (
            _share_below(chances[inside], chances[~inside]),
            _share_below(chances[~inside], chances[inside]),
        )
        areas.append(beaten.mean())
        influence[inside] += (beaten - areas[-1]) / inside.mean()
        influence[~inside] += (1 - beating - areas[-1]) / (1 - inside.mean())
    return Measure(float(np.mean(areas)), influence / len(areas))


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    return (np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")) / (2 * len(others))


def rmse(truth: np.ndarray, answers: np.ndarray) -> Measure:
    errors = answers - truth
    unit = float(np.abs(errors).max()) or 1.0  # squares of huge numbers would overflow
    squares = _mean((errors / unit) ** 2)
    root = squares.value**0.5
    return Measure(root * unit, squares.influence * unit / (2 * root or 1.0))


def r2(truth: np.ndarray, answers: np.ndarray) -> Measure:
    error, spread = rmse(truth, answers), rmse(truth, np.full(len(truth), truth.mean()))
    if not spread.value:
        return Measure(np.nan, np.zeros(len(truth)))
    ratio = error.value / spread.value
    return Measure(1 - ratio**2, -2 * ratio * (error.influence - ratio * spread.influence) / spread.value)


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("log_loss", log_loss, for_classes=True),
        Criterion("accuracy", accuracy, for_classes=True, higher_is_better=True, is_share=True),
        Criterion("roc_auc", roc_auc, for_classes=True, higher_is_better=True, is_share=True),
        Criterion("rmse", rmse, for_classes=False),
        Criterion("r2", r2, for_classes=False, higher_is_better=True),
    )
}
