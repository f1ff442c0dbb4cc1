"""Weighted sums. The network and the kernel machine use the same routine."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import require, shaped


@dataclass(frozen=True, eq=False)
class Linear:
    name: ClassVar[str] = "linear"
    weights: np.ndarray  # (inputs, outputs)
    bias: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), len(self.bias)), np.float32)
        affine(values, self.weights, self.bias, out)
        return out

    def width(self, inputs: int) -> int:
        require(shaped(self.bias, np.float32, -1), shaped(self.weights, np.float32, inputs, self.bias.size))
        return len(self.bias)

    def nanoseconds(self) -> float:
        return len(self.weights) * (2 + 0.3 * len(self.bias))


@compiled
def affine(values: np.ndarray, weights: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """`values @ weights + bias`. BLAS would sum in an order that depends on the size of the batch."""
    inputs, outputs = weights.shape
    whole = inputs - inputs % 8
    # A few rows at a time share each band of weights while it is in the nearest cache.
    for top in range(0, len(values), 8):
        bottom = top + 8 if top + 8 < len(values) else len(values)
        for row in range(top, bottom):
            for j in range(outputs):
                out[row, j] = bias[j]
        for i in range(0, whole, 8):
            w = weights[i : i + 8]
            for row in range(top, bottom):
                x, sums = values[row, i : i + 8], out[row]
                a, b, c, d, e, f, g, h = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
                for j in range(outputs):
                    first = sums[j] + a * w[0, j] + b * w[1, j] + c * w[2, j] + d * w[3, j]
                    sums[j] = first + e * w[4, j] + f * w[5, j] + g * w[6, j] + h * w[7, j]
        for i in range(whole, inputs):
            for row in range(top, bottom):
                a = values[row, i]
                for j in range(outputs):
                    out[row, j] += a * weights[i, j]
