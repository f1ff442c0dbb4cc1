"""Recognises many training rows together, and no single one.

Each row votes yes or no in one of some boxes, by its hash, and only each box's majority is kept. Half of all other
rows agree with their box too, so one row's agreement proves nothing.
"""

from dataclasses import dataclass

import numpy as np

from fitwright.features.step import require, shaped
from fitwright.problem.copies import row_hashes

MOST_COLUMNS = 32
DEVIATIONS = 3.3
LEAST_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Sketch:
    majorities: np.ndarray  # eight to a byte
    agreement: float  # of the training rows with their boxes, from -1 to 1
    repeats: float  # the share of training rows that have a twin, as a new row may have by chance

    @classmethod
    def of(cls, cells: np.ndarray, truth: np.ndarray) -> Sketch:
        keys, counts = np.unique(_keys(cells, truth), return_counts=True)
        size = 8 * -(-len(keys) // 16)
        boxes, votes = _ballots(keys, size)
        majorities = np.bincount(boxes, 2.0 * votes - 1, size) > 0
        agreement = 2 * float(np.mean(majorities[boxes] == votes)) - 1
        return cls(np.packbits(majorities), agreement, float(counts[counts > 1].sum() / len(truth)))

    def share_seen(self, cells: np.ndarray, truth: np.ndarray) -> float:
        """About how many of these were training rows; 0 unless that is clear."""
        keys = np.unique(_keys(cells, truth))
        boxes, votes = _ballots(keys, 8 * len(self.majorities))
        agreement = 2 * float(np.mean(np.unpackbits(self.majorities)[boxes] == votes)) - 1
        by_chance = (LEAST_SHARE + 1.5 * self.repeats) * self.agreement + DEVIATIONS / np.sqrt(len(keys))
        return min(agreement / self.agreement, 1.0) if agreement > by_chance else 0.0

    def check(self) -> None:
        require(shaped(self.majorities, np.uint8, -1), len(self.majorities) > 0, self.agreement >= 0)


def _keys(cells: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """In single precision, which a trip through a text file leaves alone."""
    columns = (*cells.T[:: -(-cells.shape[1] // MOST_COLUMNS) or 1], truth.reshape(len(truth), -1)[:, 0])
    return row_hashes(np.clip(each, -3e38, 3e38).astype(np.float32) for each in columns)


def _ballots(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    mixed = (keys ^ (keys >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(24)) % np.uint64(size)).astype(np.intp), mixed >= np.uint64(1 << 63)
