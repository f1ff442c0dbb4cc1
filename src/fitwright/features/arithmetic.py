"""Sums, differences, products and ratios of numbers, and a number less the mean of its category.

Trees can only approach these in small steps.
"""

from dataclasses import dataclass
from itertools import combinations, product
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.encoding import LARGEST
from fitwright.features.residuals import Residuals, bin_means, explained, quantile_bins, target_directions
from fitwright.features.step import Matrix, require, shaped, within
from fitwright.problem.target import Target

SUM, DIFFERENCE, PRODUCT, RATIO, DEVIATION = range(5)
SCORING_ROWS = 4000
PARENTS = 10
SHORTLIST = 24
GROUPINGS = 4
MOST_GROUPS = 1000
FEWEST_IN_GROUP = 3
_NO_MEANS = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Arithmetic:
    """Greedily appends the formulas that best explain what is left of the target. One may build on another."""

    most: int = 12

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[Formulas | None, Matrix]:
        sample = Matrix(matrix.values[:SCORING_ROWS], matrix.levels)
        answers = target_directions(target.take(slice(SCORING_ROWS)))
        left = Residuals.of(sample, answers)
        numbers = [int(column) for column in left.ranking if not matrix.levels[column]]
        parents = [column for column in numbers if len(np.unique(sample.values[:, column])) > 3][:PARENTS]
        # Half of each column's own effect is put back, so that a formula which gathers effects scores too.
        groupings = [int(column) for column in left.ranking if matrix.levels[column] > 2][:GROUPINGS]
        chosen = _choose(sample.values, parents, groupings, 0.7 * left.values + 0.3 * answers, self.most)
        if not chosen:
            return None, matrix
        fitted = Formulas.of(chosen, matrix.values)
        return fitted, Matrix(fitted.apply(matrix.values), matrix.levels + (0,) * len(chosen))


def _choose(
    values: np.ndarray, parents: list[int], groupings: list[int], answers: np.ndarray, most: int
) -> list[tuple[int, int, int]]:
    count = int(np.clip(np.sqrt(len(values)) / 3, 4, 24))
    columns = {parent: np.ascontiguousarray(values[:, parent]) for parent in (*parents, *groupings)}
    spreads = {parent: _spread(column) for parent, column in columns.items()}
    shortlist: dict[tuple[int, int, int], np.ndarray] = {}
    chosen: list[tuple[int, int, int]] = []

    def computed(formula: tuple[int, int, int]) -> np.ndarray:
        pair = np.stack([columns[formula[1]], columns[formula[2]]], axis=1)
        return Formulas.of([(formula[0], 0, 1)], pair).apply(pair)[:, 2]

    def propose(first: int, second: int) -> None:
        comparable = spreads[first] < 8 * spreads[second] and spreads[second] < 8 * spreads[first]
        for operation in (SUM, DIFFERENCE, PRODUCT, RATIO) if comparable else (PRODUCT, RATIO):
            shortlist[operation, first, second] = quantile_bins(computed((operation, first, second)), count)

    for pair in combinations(parents, 2):
        propose(*pair)
    for number, grouping in product(parents[:6], groupings):
        deviations = computed((DEVIATION, number, grouping))
        if _spread(deviations) < 0.9 * spreads[number]:  # or it would only repeat the number
            shortlist[DEVIATION, number, grouping] = quantile_bins(deviations, count)
    while shortlist and len(chosen) < most:
        gains = {formula: explained(bins, answers) for formula, bins in shortlist.items()}
        best, *others = sorted(gains, key=gains.__getitem__, reverse=True)
        if gains[best] < 5:
            break
        answers = answers - 0.7 * bin_means(shortlist[best], answers)[shortlist[best]]
        shortlist = {formula: shortlist[formula] for formula in others[:SHORTLIST]}
        made = values.shape[1] + len(chosen)
        chosen.append(best)
        columns[made] = computed(best)
        spreads[made] = _spread(columns[made])
        for parent in parents if len(chosen) <= most // 2 else []:
            if parent not in best[1:]:
                propose(made, parent)
    return chosen


def _spread(column: np.ndarray) -> float:
    present = column[~np.isnan(column)]
    return float(present.std(dtype=np.float64)) if len(present) else 0.0


def _level_means(numbers: np.ndarray, levels: np.ndarray) -> np.ndarray:
    known = ~np.isnan(numbers) & (levels < MOST_GROUPS)
    codes = levels[known].astype(np.intp)
    counts = np.bincount(codes)
    return np.bincount(codes, numbers[known]) / np.where(counts >= FEWEST_IN_GROUP, counts, np.nan)


@dataclass(frozen=True, eq=False)
class Formulas:
    name: ClassVar[str] = "arithmetic"
    formulas: np.ndarray  # (count, 3): the operation, then its two columns, which may be earlier results
    means: np.ndarray | None = None  # (count, levels): for a deviation, the first column's mean at each level

    @classmethod
    def of(cls, chosen: list[tuple[int, int, int]], values: np.ndarray) -> Formulas:
        tables = {
            at: _level_means(values[:, a], values[:, b]) for at, (kind, a, b) in enumerate(chosen) if kind == DEVIATION
        }
        means = np.full((len(chosen), max(map(len, tables.values()), default=0)), np.nan, np.float32)
        for at, table in tables.items():
            means[at, : len(table)] = table
        return cls(np.array(chosen, np.int32), means if tables else None)

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), values.shape[1] + len(self.formulas)), np.float32)
        _compute(values, self.formulas, _NO_MEANS if self.means is None else self.means, out)
        return out

    def width(self, inputs: int) -> int:
        require(shaped(self.formulas, np.int32, -1, 3))
        require(*(within(formula[1:], 0, inputs + index) for index, formula in enumerate(self.formulas)))
        require(self.means is None or shaped(self.means, np.float32, len(self.formulas), -1))
        return inputs + len(self.formulas)

    def nanoseconds(self) -> float:
        return 5.0 * len(self.formulas)


@compiled
def _compute(values: np.ndarray, formulas: np.ndarray, means: np.ndarray, out: np.ndarray) -> None:
    inputs = values.shape[1]
    for row in range(len(values)):
        for column in range(inputs):
            out[row, column] = values[row, column]
        for index in range(len(formulas)):
            operation = formulas[index, 0]
            first, second = out[row, formulas[index, 1]], out[row, formulas[index, 2]]
            if operation == SUM:
                result = first + second
            elif operation == DIFFERENCE:
                result = first - second
            elif operation == DEVIATION:
                result = first - (means[index, int(second)] if 0 <= second < means.shape[1] else np.float32(np.nan))
            else:
                result = first * second if operation == PRODUCT else first / second
            out[row, inputs + index] = result if abs(result) <= LARGEST else np.nan
