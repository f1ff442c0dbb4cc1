"""The ways to part points into groups, each with the settings that are worth a try."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fitwright.unlabelled.points import Bells, nearest

KMEANS, MIXTURE, AGGLOMERATIVE = "kmeans", "mixture", "agglomerative"
DBSCAN, HDBSCAN, MEAN_SHIFT = "dbscan", "hdbscan", "mean_shift"
TITLES = {
    KMEANS: "k-means",
    MIXTURE: "a Gaussian mixture",
    AGGLOMERATIVE: "agglomerative clustering",
    HDBSCAN: "HDBSCAN",
    DBSCAN: "DBSCAN",
    MEAN_SHIFT: "mean shift",
}
COUNTED = (KMEANS, MIXTURE, AGGLOMERATIVE)  # are told the number of groups
MOST_GROUPS = 50
COUNTS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 25, 32, 40, 50)
MOST_BELLS, MOST_SHIFTED = 10, 400


@dataclass(frozen=True)
class Way:
    method: str
    setting: float  # a count of groups; a least share of the rows; or a quantile of distances


def ways(methods: tuple[str, ...], rows: int, count: int | None) -> Iterator[Way]:
    """The likeliest first, in case time runs out."""
    counts = [count] if count else [each for each in COUNTS if each <= max(rows / 10, 2)]
    settings: dict[str, Any] = {
        KMEANS: counts,
        AGGLOMERATIVE: counts,
        HDBSCAN: (0.008, 0.025, 0.08),
        MIXTURE: [each for each in counts if each <= MOST_BELLS or count or methods == (MIXTURE,)],
        DBSCAN: (0.6, 0.85, 0.96),
        MEAN_SHIFT: (0.05, 0.15),
    }
    yield from (Way(method, each) for method, offered in settings.items() if method in methods for each in offered)


class Parter:
    """Parts one set of points in many ways, sharing what those have in common."""

    def __init__(self, points: np.ndarray, seed: int) -> None:
        self.points, self._seed = points, seed
        self._different = len(np.unique(points, axis=0))

    def labels(self, way: Way) -> np.ndarray:
        """From 0. A point that is noise, or in a group too small to matter, joins that of its nearest other point."""
        by: dict[str, Callable[[Any], np.ndarray]] = {
            KMEANS: lambda count: nearest(self.points, self.centres(count))[0][:, 0],
            MIXTURE: lambda count: self.bells(count).logs(self.points).argmax(axis=1),
            AGGLOMERATIVE: self._by_merging,
            HDBSCAN: self._by_hdbscan,
            DBSCAN: self._by_dbscan,
            MEAN_SHIFT: self._by_shifting,
        }
        labels = by[way.method](way.setting).astype(np.intp)
        is_placed = (labels >= 0) & (np.bincount(labels + 1)[labels + 1] >= max(3, 0.003 * len(labels)))
        if is_placed.mean() < 0.5:
            return np.zeros(len(labels), np.intp)
        labels[~is_placed] = labels[is_placed][nearest(self.points[~is_placed], self.points[is_placed])[0][:, 0]]
        return np.unique(labels, return_inverse=True)[1]

    def centres(self, count: int) -> np.ndarray:
        from sklearn.cluster import KMeans

        found = KMeans(min(count, self._different), n_init=3, max_iter=60, tol=1e-3, random_state=self._seed)
        return found.fit(self.points).cluster_centers_.astype(np.float32)

    def bells(self, count: int) -> Bells:
        floor = float(0.3 * np.median(self._reach) ** 2 / self.points.shape[1]) + 1e-3
        return Bells.of(self.points, min(count, self._different), floor, self._seed)

    @cached_property
    def _tree(self) -> np.ndarray:
        from scipy.cluster.hierarchy import linkage

        return linkage(self.points, "ward")

    def _by_merging(self, count: int) -> np.ndarray:
        from scipy.cluster.hierarchy import fcluster

        return fcluster(self._tree, count, "maxclust")

    @cached_property
    def _spans(self) -> np.ndarray:
        from sklearn.metrics import pairwise_distances

        return pairwise_distances(self.points.astype(np.float64))

    @property
    def _crowd(self) -> int:
        """How many neighbours make a place dense."""
        return int(np.clip(len(self.points) / 100, 3, 10))

    @cached_property
    def _reach(self) -> np.ndarray:
        return np.partition(self._spans, self._crowd, axis=1)[:, self._crowd]

    def _by_hdbscan(self, share: float) -> np.ndarray:
        from sklearn.cluster import HDBSCAN

        least = max(round(share * len(self.points)), 5)
        return HDBSCAN(least, self._crowd, metric="precomputed", copy=True).fit_predict(self._spans).clip(-1)

    def _by_dbscan(self, share: float) -> np.ndarray:
        from sklearn.cluster import DBSCAN

        reach = float(np.quantile(self._reach, share)) + 1e-6
        return DBSCAN(reach, min_samples=self._crowd + 1, metric="precomputed").fit_predict(self._spans)

    def _by_shifting(self, share: float) -> np.ndarray:
        from sklearn.cluster import MeanShift

        some, reach = self.points[:MOST_SHIFTED], float(np.quantile(self._spans[:MOST_SHIFTED], share)) + 1e-6
        modes = MeanShift(bandwidth=reach, seeds=some[:40], max_iter=20).fit(some).cluster_centers_
        return nearest(self.points, modes.astype(np.float32))[0][:, 0]
