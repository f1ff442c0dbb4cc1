"""What scoring takes: labelled rows, a model's answers for them, and the terms on which they are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fitwright.problem.kinks import Kinks
from fitwright.problem.target import Task


class _ByRow:
    """For dataclasses in which every field is None or has an entry for each row."""

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(None if part is None else part[rows] for part in vars(self).values()))

    @classmethod
    def joined(cls, batches: Sequence[Any]) -> Self:
        fields = zip(*(vars(batch).values() for batch in batches), strict=True)
        return cls(*(None if parts[0] is None else np.concatenate(parts) for parts in fields))


@dataclass(frozen=True)
class Cases(_ByRow):
    truth: np.ndarray  # class indices (-1 for a stranger) or numbers; (rows, targets) if there are several
    weights: np.ndarray | None = None
    amounts: np.ndarray | None = None  # (rows, columns that costs depend on)
    queries: np.ndarray | None = None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    known: np.ndarray | None = None  # which cells of several targets were filled in; the others hold stand-ins

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def masses(self) -> np.ndarray:
        return np.ones(len(self)) if self.weights is None else self.weights

    def of_target(self, at: int) -> Cases:
        """One of several, in which the rows that lack it weigh nothing."""
        weights = self.weights if self.known is None else self.masses * self.known[:, at]
        return replace(self, truth=self.truth.reshape(len(self), -1)[:, at], weights=weights, known=None)

    def typed(self, has_classes: bool) -> Cases:
        """From a truth of floats, with NaN for the blank cells of several targets."""
        if self.truth.ndim == 1:
            return replace(self, truth=self.truth.astype(np.intp if has_classes else np.float64, copy=False))
        known, zeroed = ~np.isnan(self.truth), np.nan_to_num(self.truth)
        means = zeroed.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        return replace(
            self, truth=zeroed.astype(np.intp) if has_classes else np.where(known, zeroed, means), known=known
        )


@dataclass(frozen=True)
class Answers(_ByRow):
    values: np.ndarray  # a probability for each class or label, or numbers shaped like the truth or the quantiles
    bounds: np.ndarray | None = None  # of numbers, with a last axis of 2
    choices: np.ndarray | None = None  # the class, or yes or no for each label


@dataclass(frozen=True)
class Terms:
    task: Task
    positive: int | None = None  # of two classes
    costs: np.ndarray | None = None  # (1 + amounts, true, predicted): a fixed part, and one for each unit of an amount
    kinks: Kinks | None = None  # in the target's own units
    depth: int = 0  # how many of the leading answers count


@dataclass(frozen=True)
class Measure:
    """A value, and each row's first-order effect on it, from which its noise follows."""

    value: float
    influence: np.ndarray | None = None  # None: to be found by leaving rows out


def mean_of(values: np.ndarray, cases: Cases) -> Measure:
    """The weighted mean over the rows, and over the targets if there are several."""
    if values.ndim == 2 and cases.known is not None:
        counts = cases.known.sum(axis=1)
        values, cases = (values * cases.known).sum(axis=1) / counts, replace(cases, weights=cases.masses * counts)
    values = values.mean(axis=1) if values.ndim == 2 else values
    if cases.weights is None:
        mean = float(values.mean(dtype=np.float64))
        return Measure(mean, values - mean)
    shares = cases.weights / cases.weights.mean()
    mean = float(np.mean(values * shares))
    return Measure(mean, (values - mean) * shares)


def averaged(measures: Sequence[Measure], cases: Cases) -> Measure:
    """Of those that have a value."""
    known = [measure for measure in measures if np.isfinite(measure.value)]
    if not known:
        return Measure(np.nan, np.zeros(len(cases)))
    influences = [measure.influence for measure in known if measure.influence is not None]
    value = float(np.mean([measure.value for measure in known]))
    return Measure(value, np.mean(influences, axis=0) if influences else None)
