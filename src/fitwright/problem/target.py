"""The answers that a model learns from, and the raw scores that stand for them.

Learners answer in raw scores, shaped (rows, outputs): the standardised number for regression, one logit for
two classes, and a logit a class for more. Scores add up, which makes a blend a weighted sum.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np


class Task(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    REGRESSION = "regression"


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # class indices, or standardised numbers
    classes: int = 0
    groups: np.ndarray | None = None  # rows that share a number here are never split apart

    def __len__(self) -> int:
        return len(self.values)

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    def take(self, rows: np.ndarray | slice) -> "Target":
        return Target(self.values[rows], self.classes, None if self.groups is None else self.groups[rows])

    def leaders(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row of each group, in order, and for each row the position of its group among those."""
        if self.groups is None:
            return np.arange(len(self)), np.arange(len(self))
        _, firsts, groups = np.unique(self.groups, return_index=True, return_inverse=True)
        leaders = np.sort(firsts)
        return leaders, np.searchsorted(leaders, firsts)[groups]

    def repetition(self) -> float:
        """How much groups inflate the variance of a mean over the rows."""
        return 1.0 if self.groups is None else float((np.bincount(self.groups) ** 2).sum()) / len(self)

    def columns(self) -> np.ndarray:
        """What `expected` gives for a perfect model: the numbers, or 0 and 1 for each class."""
        if self.classes > 2:
            return (self.values[:, None] == np.arange(self.classes)).astype(np.float32)
        return self.values.astype(np.float32)[:, None]

    def prior(self) -> np.ndarray:
        """The scores of the best constant answer. Half a row is added so that no class is impossible."""
        if not self.classes:
            return np.array([self.values.mean()], np.float32)
        logs = np.log(np.bincount(self.values, minlength=self.classes) + 0.5).astype(np.float32)
        return logs - logs.mean() if self.classes > 2 else logs[1:] - logs[0]

    def expected(self, scores: np.ndarray) -> np.ndarray:
        if not self.classes:
            return scores
        return probabilities(scores) if self.classes > 2 else 0.5 + 0.5 * np.tanh(0.5 * scores)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Each row's log loss, or half its squared error: either way the slope is `expected - columns`."""
        if not self.classes:
            return 0.5 * (scores[:, 0] - self.values) ** 2
        if self.classes == 2:
            against = np.where(self.values, -scores[:, 0], scores[:, 0])
            return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        lowered = scores - scores.max(axis=1, keepdims=True)
        return np.log(np.exp(lowered).sum(axis=1)) - lowered[np.arange(len(self)), self.values]

    def curvature(self, expected: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """Second derivatives of the summed loss along `directions`, shaped (count, rows, outputs)."""
        if self.classes > 2:
            along = np.einsum("drk,rk->dr", directions, expected)
            directions = (directions - along[:, :, None]) * np.sqrt(expected)
        elif self.classes:
            directions = directions * np.sqrt(expected * (1 - expected))
        flat = directions.reshape(len(directions), -1)
        return flat @ flat.T


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores as one probability for each class."""
    if scores.shape[1] == 1:
        scores = scores * np.array([0, 1], scores.dtype)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
