"""What every feature step takes and gives."""

from dataclasses import dataclass
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from fitwright.problem.target import Target


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray  # float32 (rows, columns), C order, finite or NaN
    levels: tuple[int, ...]  # how many levels a category column has; 0 for a number


@runtime_checkable
class Transform(Protocol):
    """A fitted step or a predictor form: a frozen dataclass of arrays and plain values, stored under `name`."""

    name: ClassVar[str]

    def apply(self, values: np.ndarray) -> np.ndarray:
        """float32 (rows, inputs) to float32 (rows, width). A row's result never depends on the other rows."""

    def width(self, inputs: int) -> int:
        """The number of columns that come out, or a ValueError if the arrays are not safe to apply.

        Compiled routines do not check bounds, so every transform read from a file passes through this.
        """

    def nanoseconds(self) -> float:
        """A rough cost of one row, from the sizes of the arrays."""


class Step(Protocol):
    """A frozen plan. Equal steps are fitted once for each fold, and shared between learners."""

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[Transform | None, Matrix]:
        """The fitted step (None if it has nothing to do) and the training rows as a learner should see them."""


def require(*conditions: bool | np.bool_) -> None:
    if not all(conditions):
        raise ValueError("its arrays do not fit together")


def shaped(array: np.ndarray, dtype: type, *shape: int) -> bool:
    """Whether an array has this type and shape, where -1 is any length."""
    fits = array.ndim == len(shape) and all(want in (-1, got) for want, got in zip(shape, array.shape, strict=True))
    return fits and array.dtype == dtype


def within(array: np.ndarray, low: int, stop: int) -> bool:
    return bool(((array >= low) & (array < stop)).all())


def partitions(starts: np.ndarray, parts: int, total: int, least: int = 0) -> bool:
    """Whether `starts` cuts `total` items into `parts` runs of at least `least` items."""
    if not shaped(starts, np.int64, parts + 1):
        return False
    return (
        starts[0] == 0
        and starts[-1] == total
        and within(starts, 0, total + 1)
        and bool((np.diff(starts) >= least).all())
    )


def starts_of(lengths: list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
