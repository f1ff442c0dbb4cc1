"""A weighted least-squares problem with its weights and its intercept taken out."""

from dataclasses import dataclass

import numpy as np

from fitwright.model.forms.linear import Linear
from fitwright.problem.target import Target

NEGLIGIBLE = 1e-7  # an effect on a standardised target that float32 inputs cannot tell from none


@dataclass(frozen=True)
class Centred:
    """Rows less their means, times the roots of their weights."""

    design: np.ndarray  # float64 (rows, columns)
    answers: np.ndarray  # float64 (rows, outputs)
    means: np.ndarray  # of the columns, then of the answers
    total: float  # of the weights

    @classmethod
    def of(cls, values: np.ndarray, target: Target) -> Centred:
        weights = row_weights(target)
        cells = np.concatenate([values, target.columns()], axis=1, dtype=np.float64)
        means = weights @ cells / weights.sum()
        cells -= means
        cells = target.within_queries(cells.T[:, :, None])[:, :, 0].T
        cells *= np.sqrt(weights)[:, None]
        return cls(cells[:, : values.shape[1]], cells[:, values.shape[1] :], means, float(weights.sum()))

    @property
    def is_wide(self) -> bool:
        return self.design.shape[1] > len(self.design)

    def form(self, slopes: np.ndarray) -> Linear:
        spreads = np.sqrt(np.einsum("rc,rc->c", self.design, self.design) / self.total)
        slopes = np.where(np.abs(slopes) * spreads[:, None] > NEGLIGIBLE, slopes, 0)
        bias = self.means[len(slopes) :] - self.means[: len(slopes)] @ slopes
        return Linear(np.ascontiguousarray(slopes, np.float32), bias.astype(np.float32))


def row_weights(target: Target) -> np.ndarray:
    return np.ones(len(target)) if target.weights is None else target.weights.astype(np.float64)
