"""Labelled rows on which a model can be judged fairly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fitwright.data.describing import Speller
from fitwright.problem.cases import Answers, Cases


@dataclass(frozen=True)
class Sample:
    cells: np.ndarray  # as a `Probe` takes them
    cases: Cases
    answers: Answers  # from models that did not learn from the row, with decisions and intervals
    speller: Speller
    # The scores of such models for changed cells, given which of these rows each was changed from.
    rescore: Callable[[np.ndarray, np.ndarray], np.ndarray]
    nanoseconds: float  # to rescore one row
    folds: np.ndarray | None = None  # rows that share a number here were held out together

    def __len__(self) -> int:
        return len(self.cases)


def some_rows(count: int, most: float, queries: np.ndarray | None = None) -> np.ndarray:
    """A random part, in order. Queries stay whole."""
    if count <= most:
        return np.arange(count)
    random = np.random.default_rng(0)
    if queries is None:
        return np.sort(random.choice(count, int(most), replace=False))
    _, of_row, sizes = np.unique(queries, return_inverse=True, return_counts=True)
    order = random.permutation(len(sizes))
    return np.flatnonzero(np.isin(of_row, order[: max(np.searchsorted(np.cumsum(sizes[order]), most), 2)]))
