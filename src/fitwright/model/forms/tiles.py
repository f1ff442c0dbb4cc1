"""Distances from new rows to many stored points, taken a piece at a time so that each piece stays in the cache."""

from dataclasses import dataclass

import numpy as np

from fitwright.compiling import compiled
from fitwright.model.forms.kernel import distances

TILE_POINTS = 256
BATCH_ROWS = 32


@dataclass(frozen=True, eq=False)
class Tiles:
    cells: np.ndarray  # (tiles, columns, points in a tile), padded with zeros
    count: int

    @classmethod
    def of(cls, points: np.ndarray) -> Tiles:
        (count, columns), size = points.shape, min(max(len(points), 1), TILE_POINTS)
        padded = np.pad(points, ((0, -count % size), (0, 0)))
        return cls(np.ascontiguousarray(padded.reshape(-1, size, columns).transpose(0, 2, 1)), count)

    def spans(self, values: np.ndarray) -> np.ndarray:
        """(rows, points)."""
        out = np.empty((len(values), self.count), np.float32)
        _measure(values, self.cells, out)
        return out


def batches(values: np.ndarray) -> list[np.ndarray]:
    """Few enough rows at a time for their distances to every point to take little memory. There is always one."""
    return [values[top : top + BATCH_ROWS] for top in range(0, max(len(values), 1), BATCH_ROWS)]


@compiled
def _measure(values: np.ndarray, cells: np.ndarray, out: np.ndarray) -> None:
    size = cells.shape[2]
    part = np.empty((len(values), size), np.float32)
    for tile in range(len(cells)):
        distances(values, cells[tile], part)
        for row in range(len(values)):
            line = out[row, tile * size : (tile + 1) * size]
            for index in range(len(line)):
                line[index] = part[row, index]
