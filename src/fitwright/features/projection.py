"""Standardised columns as a few components: principal ones, or factors."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import Matrix, Transform, require, shaped
from fitwright.problem.target import Target

PCA, FACTORS = "pca", "factors"
MOST_COMPONENTS, MOST_ROWS = 50, 20_000


def principal_axes(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """(columns, count), and the variance along each."""
    from sklearn.decomposition import PCA

    if not np.ptp(points, axis=0).any():
        return np.eye(points.shape[1], count), np.zeros(count)
    found = PCA(count, random_state=0).fit(points.astype(np.float64))
    return found.components_.T, found.explained_variance_


def above_noise(points: np.ndarray, seed: int) -> int:
    """Horn's parallel analysis: how many components are stronger than those of columns that were shuffled apart."""
    points = points[:5000]
    most = min(MOST_COMPONENTS, *points.shape)
    real, shuffled = (
        principal_axes(each, most)[1] for each in (points, np.random.default_rng(seed).permuted(points, axis=0))
    )
    return int(np.argmin([*(real > 1.02 * shuffled), False]))


def projected(points: np.ndarray, method: str, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns, count) that give the scores of centred points, and the loadings that lead back from them."""
    if method == PCA:
        weights = loadings = principal_axes(points, count)[0]
    else:
        from sklearn.decomposition import FactorAnalysis

        found = FactorAnalysis(count, tol=0.1, max_iter=200, rotation="varimax" if count > 1 else None, random_state=0)
        loadings = found.fit(points.astype(np.float64)).components_.T
        loadings = loadings[:, np.argsort(-(loadings**2).sum(axis=0), kind="stable")]
        scaled = loadings / np.maximum(found.noise_variance_, 1e-4)[:, None]
        weights = scaled @ np.linalg.inv(np.eye(loadings.shape[1]) + loadings.T @ scaled)
    signs = np.where(loadings[np.abs(loadings).argmax(axis=0), np.arange(loadings.shape[1])] < 0, -1, 1)
    return weights * signs, loadings * signs


@dataclass(frozen=True)
class Projection:
    method: str = PCA
    count: int = 0  # 0: enough for 95% of the variance, or the factors that stand above noise

    def fit(self, matrix: Matrix, target: Target, seed: int) -> tuple[Transform, Matrix]:
        points = np.nan_to_num(matrix.values[:MOST_ROWS])
        most = min(*points.shape)
        if self.count or self.method == FACTORS:
            count = min(self.count or max(above_noise(points, seed), 1), most)
        else:
            variances = principal_axes(points, min(most, 4 * MOST_COMPONENTS))[1]
            count = min(int(np.searchsorted(variances.cumsum(), 0.95 * points.var(axis=0).sum())) + 1, len(variances))
        weights = projected(points, self.method, count)[0]
        fitted = Components(np.ascontiguousarray(weights, np.float32), points.mean(axis=0))
        return fitted, Matrix(fitted.apply(matrix.values), (0,) * weights.shape[1])


@dataclass(frozen=True, eq=False)
class Components:
    name: ClassVar[str] = "components"
    weights: np.ndarray  # (inputs, components)
    centre: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.zeros((len(values), self.weights.shape[1]), np.float32)
        _project(values, self.centre, self.weights, out)
        return out

    def width(self, inputs: int) -> int:
        require(shaped(self.weights, np.float32, inputs, -1), shaped(self.centre, np.float32, inputs))
        return self.weights.shape[1]

    def nanoseconds(self) -> float:
        return 0.5 * self.weights.size


@compiled
def _project(values: np.ndarray, centre: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """A gap lies at the centre."""
    for row in range(len(values)):
        for column in range(len(centre)):
            moved = values[row, column] - centre[column]
            if moved == moved:
                for at in range(weights.shape[1]):
                    out[row, at] += moved * weights[column, at]
