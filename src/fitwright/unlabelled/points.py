"""Distances between points, in arithmetic that gives a row the same answer in any batch."""

from dataclasses import dataclass

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.learners.kernel_centres import centres_of, spans_between
from fitwright.model.forms.linear import Linear

BLOCK_CELLS = 250_000


def nearest(points: np.ndarray, centres: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """For each point, that many centres and their distances, nearest first."""
    count = min(count, len(centres))
    which, spans = np.empty((len(points), count), np.intp), np.empty((len(points), count), np.float32)
    block = max(BLOCK_CELLS // len(centres), 1)
    for top in range(0, len(points), block):
        between, rows = spans_between(points[top : top + block], centres), slice(top, top + block)
        lines = np.arange(len(between))
        for rank in range(count):
            which[rows, rank] = least = between.argmin(axis=1)
            spans[rows, rank], between[lines, least] = between[lines, least], np.inf
    return which, spans


def stand_ins(points: np.ndarray) -> np.ndarray:
    """Means of three near rows each, so that a model holds none. Where rows repeat, a common one stands for itself."""
    different, counts = np.unique(points, axis=0, return_counts=True)
    common, rare = different[counts >= 3], different[counts < 3]
    if len(rare) < 3:
        return common if len(common) else points.mean(axis=0, keepdims=True)
    # The most remote rows choose their company first, or the last of them would be joined across empty space.
    rare = rare[np.argsort(-nearest(rare, rare, 3)[1][:, -1], kind="stable")]
    return np.concatenate([common, centres_of(rare)])


@dataclass(frozen=True)
class Bells:
    """A mixture of Gaussians."""

    centres: np.ndarray  # (bells, columns)
    whitenings: np.ndarray  # (bells, columns, columns), or (bells, columns) if each column stands alone
    heights: np.ndarray  # the logarithm of the density at each centre

    @classmethod
    def of(cls, points: np.ndarray, count: int, floor: float, seed: int) -> Bells:
        """`floor` is added to each variance."""
        from sklearn.mixture import GaussianMixture

        shape = "full" if len(points) > 4 * count * points.shape[1] and points.shape[1] <= 64 else "diag"
        mixture = GaussianMixture(
            count, covariance_type=shape, reg_covar=floor, tol=3e-3, max_iter=40, random_state=seed
        )
        mixture.fit(points.astype(np.float64))
        whitenings = mixture.precisions_cholesky_
        scales = whitenings if shape == "diag" else np.diagonal(whitenings, axis1=1, axis2=2)
        heights = np.log(mixture.weights_) + np.log(scales).sum(axis=1)
        return cls(*(np.ascontiguousarray(each, np.float32) for each in (mixture.means_, whitenings, heights)))

    def logs(self, points: np.ndarray) -> np.ndarray:
        """(points, bells): the logarithm of each one's density, but for a constant."""
        columns, zeros = [], np.zeros((1, points.shape[1]), np.float32)
        for centre, whitening, height in zip(self.centres, self.whitenings, self.heights, strict=True):
            moved = points - centre
            white = moved * whitening if whitening.ndim == 1 else Linear(whitening, zeros[0]).apply(moved)
            columns.append(height - 0.5 * spans_between(zeros, white)[0].astype(np.float64) ** 2)
        return np.column_stack(columns)

    def check(self, width: int) -> None:
        count = len(self.heights)
        require(count > 0, shaped(self.centres, np.float32, count, width), shaped(self.heights, np.float32, count))
        require(any(shaped(self.whitenings, np.float32, count, *each) for each in ((width,), (width, width))))
