"""Each cell as a position in its column's own table, for the network's embeddings."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import Matrix, partitions, require, shaped, starts_of
from fitwright.problem.target import Target

SAMPLE_ROWS = 20_000
MOST_LEVELS = 4000


@dataclass(frozen=True)
class Positions:
    """Position 0 is a gap or a rare level. Levels follow from 1; a number lies between its knots, from 1 on.

    In the matrix that comes out, a number column is one with `levels` 0, as ever.
    """

    knots: int = 16

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[Knots, Matrix]:
        knots = []
        for column, levels in enumerate(matrix.levels):
            if levels:
                knots.append(np.arange(min(levels, MOST_LEVELS), dtype=np.float32))
            else:
                knots.append(self._knots_of(matrix.values[:SAMPLE_ROWS, column]))
        is_category = np.array(matrix.levels) > 0
        fitted = Knots(is_category, starts_of([len(part) for part in knots]), np.concatenate(knots))
        levels_kept = tuple(min(levels, MOST_LEVELS) for levels in matrix.levels)
        return fitted, Matrix(fitted.apply(matrix.values), levels_kept)

    def _knots_of(self, column: np.ndarray) -> np.ndarray:
        ordered = np.sort(column)
        ordered = ordered[: np.searchsorted(ordered, np.nan)]
        if not len(ordered):
            return np.zeros(1, np.float32)
        return np.unique(ordered[np.linspace(0, len(ordered) - 1, self.knots + 1).astype(int)])


@dataclass(frozen=True, eq=False)
class Knots:
    name: ClassVar[str] = "positions"
    is_category: np.ndarray
    starts: np.ndarray
    knots: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty(values.shape, np.float32)
        _locate(values, self.is_category, self.starts, self.knots, out)
        return out

    def width(self, inputs: int) -> int:
        require(shaped(self.is_category, np.bool_, inputs), shaped(self.knots, np.float32, -1))
        require(partitions(self.starts, inputs, len(self.knots), least=1))
        return inputs

    def nanoseconds(self) -> float:
        return 25.0 * len(self.is_category)


@compiled
def _locate(
    values: np.ndarray, is_category: np.ndarray, starts: np.ndarray, knots: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value, first, stop = values[row, column], starts[column], starts[column + 1]
            if value != value:
                out[row, column] = 0
            elif is_category[column]:
                out[row, column] = value + 1 if value < stop - first else 0
            else:
                low, count = first, stop - first
                while count > 1:
                    half = count >> 1
                    low += half * (knots[low + half] <= value)
                    count -= half
                between = low + 1 < stop and value > knots[low]
                share = (value - knots[low]) / (knots[low + 1] - knots[low]) if between else 0.0
                out[row, column] = 1 + low - first + share
