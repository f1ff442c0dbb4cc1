"""Powers and products of columns, which turn a linear model into a polynomial."""

import math
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.encoding import LARGEST
from fitwright.features.residuals import RANKING_ROWS, Residuals, target_directions
from fitwright.features.step import Matrix, require, shaped, within
from fitwright.problem.target import Target


@dataclass(frozen=True)
class Products:
    """Appends every product of 2 to `degree` columns. If those are too many, only the most telling columns join."""

    degree: int = 2
    most: int = 300

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[Monomials | None, Matrix]:
        parents = self._parents(matrix, target)
        apart = _never_together(matrix.values[:, parents])
        factors = [
            [parents[place] for place in places] + [-1] * (self.degree - degree)
            for degree in range(2, self.degree + 1)
            for places in combinations_with_replacement(range(len(parents)), degree)
            if not any(apart[pair] for pair in combinations(places, 2))
        ]
        if not factors:
            return None, matrix
        fitted = Monomials(np.array(factors, np.int32))
        return fitted, Matrix(fitted.apply(matrix.values), matrix.levels + (0,) * len(factors))

    def _parents(self, matrix: Matrix, target: Target) -> list[int]:
        columns = len(matrix.levels) if self.degree > 1 else 0
        count = max(n for n in range(columns + 1) if math.comb(n + self.degree, n) - n - 1 <= self.most)
        if count == columns:
            return list(range(count))
        rows = slice(RANKING_ROWS)
        left = Residuals.of(Matrix(matrix.values[rows], matrix.levels), target_directions(target.take(rows)))
        return sorted(left.ranking[:count].tolist())


def _never_together(values: np.ndarray) -> np.ndarray:
    """For each pair of columns, whether their product would only repeat them.

    That holds for a two-valued column with itself, and for two that are never high together, as levels are.
    """
    is_high = values > values.min(axis=0)
    is_switch = (~is_high | (values == values.max(axis=0))).all(axis=0)
    highs = is_high.astype(np.float32)
    return np.outer(is_switch, is_switch) & ((highs.T @ highs == 0) | np.eye(len(is_switch), dtype=bool))


@dataclass(frozen=True, eq=False)
class Monomials:
    name: ClassVar[str] = "products"
    factors: np.ndarray  # (count, degree): the columns to multiply, and -1 in the places left over

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), values.shape[1] + len(self.factors)), np.float32)
        _multiply(values, self.factors, out)
        return out

    def width(self, inputs: int) -> int:
        require(shaped(self.factors, np.int32, -1, -1), within(self.factors, -1, inputs))
        return inputs + len(self.factors)

    def nanoseconds(self) -> float:
        return 2.0 * self.factors.size


@compiled
def _multiply(values: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    inputs = values.shape[1]
    for row in range(len(values)):
        for column in range(inputs):
            out[row, column] = values[row, column]
        for index in range(len(factors)):
            product = 1.0
            for column in factors[index]:
                if column >= 0:
                    product *= values[row, column]
            out[row, inputs + index] = LARGEST if product > LARGEST else -LARGEST if product < -LARGEST else product
