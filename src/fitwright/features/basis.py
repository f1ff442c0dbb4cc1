"""Standardised columns without gaps, for learners that weigh inputs or measure distances."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import Matrix, require, shaped, within
from fitwright.problem.target import Target

SAMPLE_CELLS = 400_000
FARTHEST = 10  # training ranges to which a straight line is followed; beyond that a value is likelier a slip
RAMP, LEVEL, GAP = 0, 1, 2
# The rows of `BasisColumns.recipe`. A ramp is `(bent(clip(x, LOW, HIGH)) - SHIFT) * SCALE`, and 0 in a gap.
LOW, HIGH, BEND, SHIFT, SCALE = range(5)


@dataclass(frozen=True)
class Basis:
    """Numbers standardised, and a 0/1 column for each common level and for gaps."""

    tame: bool = False  # straighten skewed numbers and clip far ones, at the price of not extrapolating
    ramps: int = 0  # extra pieces that let a linear model curve
    ramp_scale: float = 0.5
    most_levels: int = 32
    relevance: float = 0.0  # the power of its correlation with the target by which a column is scaled
    most_columns: int = 5000
    kept_scales: tuple[int, ...] = ()  # columns that are only centred, as the user scaled them; levels stay 0 or 1

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[BasisColumns, Matrix]:
        rows = slice(max(SAMPLE_CELLS // len(matrix.levels), 2000))
        sample = matrix.values[rows]
        basis = self._unscaled(sample, np.array(matrix.levels))
        basis = self._scaled(basis, sample, target.take(rows))
        return basis, Matrix(basis.apply(matrix.values), (0,) * len(basis.sources))

    def _unscaled(self, sample: np.ndarray, levels: np.ndarray) -> BasisColumns:
        present = (~np.isnan(sample)).sum(axis=0)
        numbers = np.flatnonzero((levels == 0) & (present > 0))
        ordered = np.sort(sample[:, numbers], axis=0)

        def quantile(share: float) -> np.ndarray:
            return ordered[((present[numbers] - 1) * share).astype(int), np.arange(len(numbers))]

        far = FARTHEST * (quantile(1) - quantile(0))
        pieces = [_piece(RAMP, numbers, quantile(0) - far, quantile(1) + far)]
        if self.tame:
            low, high, middle = quantile(0.02), quantile(0.98), quantile(0.5)
            reach = np.where(high > low, high - low, np.inf)
            lowest, highest = np.maximum(low - reach, quantile(0)), np.minimum(high + reach, quantile(1))
            is_skewed = (middle > low) & (high - middle > 3 * (middle - low))
            bend = np.where(is_skewed, 1 / np.maximum(middle - lowest, 1e-12), 0)
            pieces = [_piece(RAMP, numbers, lowest, highest, bend)]
        edges = [quantile(share) for share in np.linspace(0.005, 0.995, self.ramps + 1)]
        for low, high in pairwise(edges):
            useful = (high > low) & ((low > edges[0]) | (high < edges[-1]))
            pieces.append(_piece(RAMP, numbers[useful], low[useful], high[useful], scale=self.ramp_scale))
        for column in np.flatnonzero(levels):
            codes = np.arange(1 if levels[column] == 2 else min(levels[column], self.most_levels))
            pieces.append(_piece(LEVEL, np.full(len(codes), column), codes, codes))
        pieces.append(_piece(GAP, np.flatnonzero(present < len(sample)), 0, 0))
        kinds, sources, recipe = (np.concatenate(part, axis=-1) for part in zip(*pieces, strict=True))
        return BasisColumns(kinds, sources, recipe)

    def _scaled(self, basis: BasisColumns, sample: np.ndarray, target: Target) -> BasisColumns:
        recipe, wanted = basis.recipe.copy(), basis.recipe[SCALE]
        recipe[SCALE] = 1
        is_ramp = basis.kinds == RAMP
        counts = np.where(is_ramp, (~np.isnan(sample)).sum(axis=0)[basis.sources], len(sample))
        recipe[SHIFT] = replace(basis, recipe=recipe).apply(sample).sum(axis=0, dtype=np.float64) / counts
        centred = replace(basis, recipe=recipe).apply(sample)
        spread = np.sqrt(np.einsum("rc,rc->c", centred, centred, dtype=np.float64) / len(sample))
        varies = spread > 1e-6 * np.abs(recipe[SHIFT]) + 1e-30
        spread[~varies] = 1
        # A rare 0/1 column is not blown up to unit variance: its few rows would count for too much.
        standard = np.where(is_ramp, 1 / np.maximum(spread, _half_step(centred, spread)), 1.5)
        is_kept = np.isin(basis.sources, self.kept_scales) | (~is_ramp & bool(self.kept_scales))
        recipe[SCALE] = np.where(is_kept, wanted, wanted * standard)
        keep = np.flatnonzero(varies)
        if self.relevance or len(keep) > self.most_columns:
            answers = target.columns()
            answers -= answers.mean(axis=0)
            strength = np.linalg.norm(centred.T @ answers, axis=1) / spread * varies
            recipe[SCALE] *= (strength / (np.sqrt(np.mean(strength**2)) + 1e-30) + 0.05) ** self.relevance
            keep = np.sort(keep[np.argsort(-strength[keep], kind="stable")[: self.most_columns]])
        if not len(keep):
            keep, recipe[SCALE] = np.zeros(1, int), 0
        return BasisColumns(basis.kinds[keep], basis.sources[keep], np.ascontiguousarray(recipe[:, keep]))


def _half_step(centred: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Half the distance between the values of a column that has only two, and 0 for other columns."""
    low, high = centred.min(axis=0), centred.max(axis=0)
    return np.where(np.isclose(-low * high, spread**2, rtol=1e-3, atol=0), (high - low) / 2, 0)


def _piece(
    kind: int,
    sources: np.ndarray,
    low: np.ndarray | float,
    high: np.ndarray | float,
    bend: np.ndarray | float = 0.0,
    scale: float = 1.0,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    recipe = np.zeros((5, len(sources)), np.float32)
    recipe[LOW], recipe[HIGH], recipe[BEND], recipe[SCALE] = low, high, bend, scale
    return np.full(len(sources), kind, np.int32), sources.astype(np.int32), recipe


@dataclass(frozen=True, eq=False)
class BasisColumns:
    name: ClassVar[str] = "basis"
    kinds: np.ndarray
    sources: np.ndarray
    recipe: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), len(self.sources)), np.float32)
        _expand(values, self.kinds, self.sources, self.recipe, out)
        return out

    def width(self, inputs: int) -> int:
        count = self.sources.size
        require(shaped(self.kinds, np.int32, count), shaped(self.sources, np.int32, count))
        require(shaped(self.recipe, np.float32, 5, count), within(self.sources, 0, inputs))
        return count

    def nanoseconds(self) -> float:
        return 3.0 * len(self.sources)


@compiled
def _expand(values: np.ndarray, kinds: np.ndarray, sources: np.ndarray, recipe: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(values)):
        for column in range(len(sources)):
            value, low = values[row, np.uint32(sources[column])], recipe[LOW, column]
            if kinds[column] == LEVEL:
                value = np.float32(value == low)
            elif kinds[column] == GAP:
                value = np.float32(value != value)
            elif value != value:
                value = recipe[SHIFT, column]
            else:
                value = low if value < low else value
                value = recipe[HIGH, column] if value > recipe[HIGH, column] else value
                if recipe[BEND, column] > 0:
                    value = np.log(np.float32(1) + (value - low) * recipe[BEND, column])
            out[row, column] = (value - recipe[SHIFT, column]) * recipe[SCALE, column]
