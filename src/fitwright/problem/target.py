"""The answers that a model learns from, the raw scores that stand for them, and the loss between the two.

Learners answer in raw scores, shaped (rows, outputs): a standardised number for each numeric target, one logit for
each yes-or-no target, and a logit a class for more classes. Scores add up, which makes a blend a weighted sum.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from fitwright.problem.kinks import Kinks


class Task(StrEnum):
    BINARY = "binary"
    MULTICLASS = "multiclass"
    ORDINAL = "ordinal"
    MULTILABEL = "multilabel"
    REGRESSION = "regression"
    MULTIOUTPUT = "multioutput"
    RANKING = "ranking"


ONE_CLASS = frozenset({Task.BINARY, Task.MULTICLASS, Task.ORDINAL})
NUMBERS = frozenset({Task.REGRESSION, Task.MULTIOUTPUT})


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # class indices or standardised numbers; (rows, targets) if there are several
    classes: int = 0  # of each target
    groups: np.ndarray | None = None  # rows that share a number here are never split apart
    weights: np.ndarray | None = None  # float32, about 1 on average
    queries: np.ndarray | None = None  # only the differences between rows that share a number here matter
    times: np.ndarray | None = None  # a model is judged only on rows later than those it learned from
    kinks: Kinks | None = None  # the loss of a number, if it is not the squared error
    is_ordered: bool = False  # whether the classes are steps on a scale
    known: np.ndarray | None = None  # which cells of several targets count, if not all

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_several(self) -> bool:
        return self.values.ndim == 2

    @property
    def outputs(self) -> int:
        return self.values.shape[1] if self.is_several else self.classes if self.classes > 2 else 1

    def take(self, rows: np.ndarray | slice) -> Target:
        taken: dict[str, Any] = {name: part[rows] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        return replace(self, **taken)

    def rows_with(self, output: int) -> np.ndarray | slice:
        return slice(None) if self.known is None else self.known[:, output]

    def part(self, output: int) -> Target:
        """One of several targets, for the `rows_with` it."""
        kinks = self.kinks and self.kinks.of_output(output)
        return replace(self, values=self.values[:, output].copy(), kinks=kinks, known=None).take(self.rows_with(output))

    def reweighted(self, factors: np.ndarray) -> Target:
        weights = factors if self.weights is None else factors * self.weights
        return replace(self, weights=(weights / weights.mean()).astype(np.float32))

    def leaders(self) -> tuple[np.ndarray, np.ndarray]:
        """The first row of each group, in order, and for each row the position of its group among those."""
        if self.groups is None:
            return np.arange(len(self)), np.arange(len(self))
        _, firsts, groups = np.unique(self.groups, return_index=True, return_inverse=True)
        leaders = np.sort(firsts)
        return leaders, np.searchsorted(leaders, firsts)[groups]

    def columns(self) -> np.ndarray:
        """What `expected` gives for a perfect model: the numbers, or 0 and 1 for each class or label."""
        if self.classes > 2:
            return (self.values[:, None] == np.arange(self.classes)).astype(np.float32)
        columns = self.values.astype(np.float32).reshape(len(self), self.outputs)
        if self.known is not None:  # a blank cell is taken to be average
            columns = np.where(self.known, columns, (columns * self.known).sum(0) / np.maximum(self.known.sum(0), 1))
        return columns.astype(np.float32, copy=False)

    def prior(self) -> np.ndarray:
        """The scores of the best constant answer. Half a row is added so that no class is impossible."""
        if self.classes > 2:
            logs = np.log(np.bincount(self.values, self.weights, self.classes) + 0.5).astype(np.float32)
            return logs - logs.mean()
        if self.known is not None:
            parts = map(self.part, range(self.outputs))
            return np.array([part.prior()[0] if len(part) else 0 for part in parts], np.float32)
        values = self.values.reshape(len(self), self.outputs)
        if self.kinks:
            best = [self.kinks.of_output(at).best_constants(column, self.weights) for at, column in enumerate(values.T)]
            return np.concatenate(best).astype(np.float32)
        means, half = np.average(values, axis=0, weights=self.weights), 0.5 / len(self)
        return (np.log((means + half) / (1 - means + half)) if self.classes else means).astype(np.float32)

    def expected(self, scores: np.ndarray) -> np.ndarray:
        if not self.classes:
            return scores
        return probabilities(scores) if self.classes > 2 else 0.5 + 0.5 * np.tanh(0.5 * scores)

    def losses(self, scores: np.ndarray) -> np.ndarray:
        """Each row's log loss, piecewise-linear loss or half squared error, times its weight."""
        if self.classes > 2:
            lowered = scores - scores.max(axis=1, keepdims=True)
            losses = np.log(np.exp(lowered).sum(axis=1)) - lowered[np.arange(len(self)), self.values]
        else:
            values = self.values.reshape(scores.shape)
            if self.classes:
                against = np.where(values, -scores, scores)
                cells = np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
            else:
                errors = self.within_queries(scores - values)
                cells = self.kinks.losses(errors) if self.kinks else 0.5 * errors**2
            cells = cells if self.known is None else cells * self.known
            losses = cells.sum(axis=1) if self.is_several else cells[:, 0]
        return losses if self.weights is None else losses * self.weights

    def near(self, scores: np.ndarray, columns: np.ndarray) -> Nearby:
        """The shape of the loss around these scores. The caller keeps `columns`, which is slow to make."""
        expected = self.expected(scores)
        slopes, bends = self.within_queries(expected - columns), None
        if self.kinks:
            slopes, bends = self.kinks.smoothed(slopes)
        elif self.classes:
            bends = expected * (1 - expected)
        if self.known is not None:
            slopes, bends = slopes * self.known, (np.float32(1) if bends is None else bends) * self.known
        return Nearby(self, expected, slopes if self.weights is None else slopes * self.weights[:, None], bends)

    def within_queries(self, cells: np.ndarray) -> np.ndarray:
        """`cells` (..., rows, 1), each less the mean of its query."""
        if self.queries is None:
            return cells
        sizes = np.maximum(np.bincount(self.queries, self.weights), 1e-30)
        lines = cells.reshape(-1, len(self)) * (1 if self.weights is None else self.weights)
        means = np.array([np.bincount(self.queries, line) / sizes for line in lines], cells.dtype)
        return cells - means[:, self.queries].reshape(cells.shape)


@dataclass(frozen=True)
class Nearby:
    target: Target
    expected: np.ndarray
    slopes: np.ndarray  # of each row's weighted loss, by each score
    bends: np.ndarray | None  # second derivatives before weighting; None where they are all 1

    def curvature(self, directions: np.ndarray) -> np.ndarray:
        """Second derivatives of the summed loss along `directions`, shaped (count, rows, outputs)."""
        directions = self.target.within_queries(directions)
        if self.target.classes > 2:
            along = np.einsum("drk,rk->dr", directions, self.expected)
            directions = (directions - along[:, :, None]) * np.sqrt(self.expected)
        elif self.bends is not None:
            directions = directions * np.sqrt(self.bends)
        if self.target.weights is not None:
            directions = directions * np.sqrt(self.target.weights)[:, None]
        flat = directions.reshape(len(directions), -1)
        return flat @ flat.T


def probabilities(scores: np.ndarray) -> np.ndarray:
    """Scores as one probability for each class."""
    if scores.shape[1] == 1:
        scores = scores * np.array([0, 1], scores.dtype)
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
