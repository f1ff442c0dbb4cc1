"""Local kernel machines: a row goes to the region with the nearest anchor, and is compared with its centres."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import partitions, require, shaped
from fitwright.model.forms.linear import affine


@dataclass(frozen=True, eq=False)
class Kernel:
    name: ClassVar[str] = "kernel"
    projection: np.ndarray  # (inputs, rank): the learned metric
    anchors: np.ndarray  # (rank, regions)
    starts: np.ndarray  # of each region's centres
    centres: np.ndarray  # each region's (rank, centres), flattened
    sharpness: np.ndarray  # of each region's kernel
    weights: np.ndarray  # (centres, outputs)
    biases: np.ndarray  # (regions, outputs)

    def apply(self, values: np.ndarray) -> np.ndarray:
        points = np.empty((len(values), len(self.anchors)), np.float32)
        affine(values, self.projection, np.zeros(len(self.anchors), np.float32), points)
        out = np.empty((len(values), self.weights.shape[1]), np.float32)
        _answer(points, self.anchors, self.starts, self.centres, self.sharpness, self.weights, self.biases, out)
        return out

    def width(self, inputs: int) -> int:
        require(shaped(self.anchors, np.float32, -1, -1), shaped(self.weights, np.float32, -1, -1))
        (rank, regions), (count, outputs) = self.anchors.shape, self.weights.shape
        require(
            regions > 0,
            shaped(self.projection, np.float32, inputs, rank),
            partitions(self.starts, regions, count),
        )
        require(shaped(self.centres, np.float32, rank * count), shaped(self.sharpness, np.float32, regions))
        require(shaped(self.biases, np.float32, regions, outputs))
        return outputs

    def nanoseconds(self) -> float:
        rank, regions = self.anchors.shape
        each = 3 + 0.4 * (rank + self.weights.shape[1])
        return 0.3 * self.projection.size + len(self.weights) / regions * each


@compiled
def distances(points: np.ndarray, centres: np.ndarray, out: np.ndarray) -> None:
    """From each of `points` (rows, rank) to each of `centres` (rank, count)."""
    rank, count = centres.shape
    for row in range(len(points)):
        squares = out[row]
        for index in range(count):
            squares[index] = 0
        for axis in range(rank):
            value, line = points[row, axis], centres[axis]
            for index in range(count):
                squares[index] += (value - line[index]) * (value - line[index])
        for index in range(count):
            squares[index] = np.sqrt(squares[index])


@compiled
def decay(spans: np.ndarray, sharpness: float) -> None:
    """Distances to similarities, in place: close to `exp(-sharpness * span)`, in arithmetic that vectorises."""
    one = np.float32(1)
    for row in range(len(spans)):
        for index in range(spans.shape[1]):
            x = spans[row, index] * sharpness * np.float32(0.25)
            x = x if x < 40 else np.float32(40)
            root = one / (one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24)))))
            spans[row, index] = (root * root) * (root * root)


@compiled
def _answer(
    points: np.ndarray,
    anchors: np.ndarray,
    starts: np.ndarray,
    centres: np.ndarray,
    sharpness: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    out: np.ndarray,
) -> None:
    rank, regions = anchors.shape
    to_anchors = np.empty((1, regions), np.float32)
    for row in range(len(points)):
        point, region = points[row : row + 1], 0
        distances(point, anchors, to_anchors)
        for other in range(regions):
            if to_anchors[0, other] < to_anchors[0, region]:
                region = other
        first, stop = starts[region], starts[region + 1]
        similar = np.empty((1, stop - first), np.float32)
        distances(point, centres[first * rank : stop * rank].reshape(rank, stop - first), similar)
        decay(similar, sharpness[region])
        affine(similar, weights[first:stop], biases[region], out[row : row + 1])
