"""A feed-forward network over embeddings of `features.positions`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fitwright.compiling import compiled
from fitwright.features.step import partitions, require, shaped, within
from fitwright.model.forms.linear import affine

HALF, ONE = np.float32(0.5), np.float32(1)


@dataclass(frozen=True, eq=False)
class Network:
    name: ClassVar[str] = "network"
    table_starts: np.ndarray  # where each column's table begins: a row of its width for each position
    input_starts: np.ndarray  # where each column's embedding begins among the first layer's inputs
    tables: np.ndarray
    sizes: np.ndarray  # of the input, each hidden layer and the output
    weights: np.ndarray  # each layer's matrix, then its bias

    def apply(self, values: np.ndarray) -> np.ndarray:
        out = np.empty((len(values), self.sizes[-1]), np.float32)
        _forward(values, self.table_starts, self.input_starts, self.tables, self.sizes, self.weights, out)
        return out

    def width(self, inputs: int) -> int:
        sizes = self.sizes
        require(shaped(sizes, np.int64, -1), sizes.size > 1, within(sizes, 1, 1 << 20))
        require(shaped(self.tables, np.float32, -1), partitions(self.input_starts, inputs, sizes[0], least=1))
        require(partitions(self.table_starts, inputs, len(self.tables)))
        require((np.diff(self.table_starts) >= 2 * np.diff(self.input_starts)).all())
        require(shaped(self.weights, np.float32, int((sizes[:-1] + 1) @ sizes[1:])))
        return int(sizes[-1])

    def nanoseconds(self) -> float:
        return 0.3 * len(self.weights) + 4.0 * float(self.sizes.sum())


@compiled
def gate(value: float) -> float:
    """A smooth step from 0 to 1. The activation is `value * gate(value)`: like GELU, but with no exponential."""
    return HALF + HALF * value / np.sqrt(ONE + value * value)


@compiled
def embed(
    positions: np.ndarray,
    table_starts: np.ndarray,
    input_starts: np.ndarray,
    tables: np.ndarray,
    out: np.ndarray,
) -> None:
    for column in range(positions.shape[1]):
        first, width = (
            np.uint64(input_starts[column]),
            np.uint64(input_starts[column + 1] - input_starts[column]),
        )
        start = np.uint64(table_starts[column])
        last = np.float32((table_starts[column + 1] - table_starts[column]) // np.int64(width) - 2)
        for row in range(len(positions)):
            position = positions[row, column]
            position = (position if position < last else last) if position > 0 else np.float32(0)
            share = position - np.floor(position)
            at = start + np.uint64(position) * width
            for index in range(width):
                low = tables[at + index]
                out[row, first + index] = low + share * (tables[at + width + index] - low)


@compiled
def _forward(
    positions: np.ndarray,
    table_starts: np.ndarray,
    input_starts: np.ndarray,
    tables: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    for top in range(0, len(positions), 64):
        block = positions[top : top + 64]
        values = np.empty((len(block), sizes[0]), np.float32)
        embed(block, table_starts, input_starts, tables, values)
        at = 0
        for layer in range(1, len(sizes)):
            inputs, outputs = sizes[layer - 1], sizes[layer]
            is_last = layer == len(sizes) - 1
            sums = out[top : top + 64] if is_last else np.empty((len(block), outputs), np.float32)
            matrix = weights[at : at + inputs * outputs].reshape(inputs, outputs)
            at += (inputs + 1) * outputs
            affine(values, matrix, weights[at - outputs : at], sums)
            if not is_last:
                for row in range(len(block)):
                    for unit in range(outputs):
                        sums[row, unit] *= gate(sums[row, unit])
            values = sums
