"""Whether the rows thin out between two groups, whatever the shapes of the groups."""

from dataclasses import dataclass

import numpy as np

HIGH = 0.8  # the quantile that stands for the densest part of a group, or of a border


@dataclass(frozen=True)
class Terrain:
    """Each point's nearest neighbours, and the density along the way to each."""

    neighbours: np.ndarray  # (points, count)
    heights: np.ndarray  # likewise: the logarithm of the lower density of the two
    dimension: float  # of the points, close up
    least_depth: float

    @classmethod
    def of(cls, points: np.ndarray) -> Terrain:
        from sklearn.neighbors import NearestNeighbors

        count = int(np.clip(0.6 * np.sqrt(len(points)), 4, 25))
        spans, neighbours = NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
        spans = np.maximum(spans, 1e-6 * (spans.mean() or 1))
        # Levina and Bickel's estimate, from how quickly the distances grow.
        dimension = float(
            np.clip(1 / (np.median(np.log(spans[:, -1:] / spans[:, :-1]).mean(axis=1)) + 1e-9), 1, points.shape[1])
        )
        densities = -dimension * np.log(spans[:, count // 2 :].mean(axis=1))
        return cls(
            neighbours, np.minimum(densities[:, None], densities[neighbours]), dimension, 0.2 + 3.6 / np.sqrt(count)
        )

    def cut(self, labels: np.ndarray) -> float:
        """The share of neighbours that are in different groups."""
        return float(np.mean(labels[:, None] != labels[self.neighbours]))

    def joined(self, labels: np.ndarray) -> np.ndarray:
        """Joins groups that no valley parts, highest border first, so a sparse one never bridges two dense ones."""
        count, theirs = labels.max() + 1, labels[self.neighbours]
        pairs = (np.minimum(labels[:, None], theirs) * count + np.maximum(labels[:, None], theirs)).ravel()
        order = np.lexsort((self.heights.ravel(), pairs))
        found, starts, sizes = np.unique(pairs[order], return_index=True, return_counts=True)
        highs = self.heights.ravel()[order[starts + (HIGH * (sizes - 1)).round().astype(np.intp)]]
        firsts, seconds = np.divmod(found, count)
        peaks, leaders = np.full(count, -np.inf), np.arange(count)
        peaks[firsts[firsts == seconds]] = highs[firsts == seconds]
        for at in np.argsort(-highs, kind="stable"):
            lower, higher = sorted((leaders[firsts[at]], leaders[seconds[at]]), key=peaks.__getitem__)
            if peaks[lower] - highs[at] < self.least_depth:
                leaders[leaders == lower] = higher
        return np.unique(leaders[labels], return_inverse=True)[1]
